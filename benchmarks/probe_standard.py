"""Probes every standard Gymnasium environment, and lists each fault that it is blamed for.

usage: python benchmarks/probe_standard.py [SEED ...]        (needs gymnasium[mujoco,box2d])

It exits with 1 if a fault is not among those that the environment is known to have.
"""

import sys
import time

from common import gammadoctor, scratch_home

ENVIRONMENTS = """
CartPole-v1 Acrobot-v1 MountainCar-v0 MountainCarContinuous-v0 Pendulum-v1
Blackjack-v1 FrozenLake-v1 FrozenLake8x8-v1 CliffWalking-v1 CliffWalkingSlippery-v1 Taxi-v4
LunarLander-v3 LunarLanderContinuous-v3 BipedalWalker-v3 BipedalWalkerHardcore-v3 CarRacing-v3
Ant-v5 HalfCheetah-v5 Hopper-v5 Humanoid-v5 HumanoidStandup-v5 InvertedDoublePendulum-v5
InvertedPendulum-v5 Pusher-v5 Reacher-v5 Swimmer-v5 Walker2d-v5
"""
# Random play never reaches MountainCar's flag. The others' returns run to hundreds or thousands.
KNOWN = {
    "MountainCar-v0": "no_signal",
    **dict.fromkeys(
        (
            "Pendulum-v1",
            "CliffWalking-v1",
            "CliffWalkingSlippery-v1",
            "Taxi-v4",
            "HumanoidStandup-v5",
        ),
        "reward_scale",
    ),
}


def is_blamed(name, seed):
    began = time.perf_counter()
    found = gammadoctor("probe", name, "--seed", seed, "--max-seconds", 20)
    faults = [each for each in found["findings"] if each["severity"] != "ok"]
    notes = [each["id"] for each in found["findings"] if each not in faults]
    seconds, ids = time.perf_counter() - began, [each["id"] for each in faults]
    print(f"{name}, seed {seed}, {seconds:.1f} s: {ids}; notes {notes}; γ {found['gamma_range']}")
    wrong = [each for each in faults if each["id"] != KNOWN.get(name)]
    for each in wrong:
        print(f"    WRONG: {each['evidence']}", flush=True)
    return bool(wrong or found["error"])


if __name__ == "__main__":
    with scratch_home():
        seeds = sys.argv[1:] or [0]
        blamed = [is_blamed(name, seed) for seed in seeds for name in ENVIRONMENTS.split()]
    print(f"{sum(blamed)} of {len(blamed)} probes blamed a fault that is not there.")
    sys.exit(any(blamed))

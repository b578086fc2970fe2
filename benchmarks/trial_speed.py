"""A trial beside stock Stable-Baselines3 running the same arms one after another.

usage: python benchmarks/trial_speed.py        (about four minutes; needs the `train` extra)
"""

import sys

from common import COMMAND, measure, scratch_home

from gammadoctor.folders import resource

STEPS = 100_000
STOCK = f"""
import sys, torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize
if sys.argv[1] != "default":
    torch.set_num_threads(int(sys.argv[1]))
for normalise in (False, True):
    for seed in range(3):
        env = make_vec_env("Pendulum-v1", 8, seed)
        env = VecNormalize(env, norm_obs=False) if normalise else env
        options = dict(n_steps=256, batch_size=256, device="cpu", tensorboard_log="logs")
        model = PPO("MlpPolicy", env, seed=seed, **options)
        model.learn({STEPS}).save("model")
        evaluate_policy(model, make_vec_env("Pendulum-v1", 8), 20, deterministic=False)
"""


def main(scratch):
    options = [
        "--from-run",
        resource("demo") / "pendulum-raw-rewards",
        "--fix",
        "normalise_rewards",
    ]
    measure([*COMMAND, "diagnose", resource("demo")], 1)  # Only the very first start compiles.
    ours, _ = measure(
        [*COMMAND, "cure", "Pendulum-v1", *options, "--steps", STEPS, "--device", "cpu", "--wait"],
        1,
    )
    print(f"two arms of three seeds, {STEPS:,} steps each: {ours:.1f} s")
    for threads in ("default", "1"):
        stock, _ = measure([sys.executable, "-c", STOCK, threads], 1, cwd=scratch)
        print(f"  stock SB3, {threads} threads: {stock:.1f} s ({stock / ours:.2f}x)")


if __name__ == "__main__":
    with scratch_home() as folder:
        main(folder)

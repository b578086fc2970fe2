"""A three-gamma probe beside a plain loop that plays the episodes again for each gamma.

usage: python benchmarks/probing.py        (one to three minutes; needs gymnasium[mujoco])
"""

import sys

from common import COMMAND, measure, scratch_home

ENV, EPISODES, GAMMAS = "HalfCheetah-v5", 400, (0.9, 0.95, 0.99)
PLAIN_LOOP = f"""
import gymnasium, numpy
env = gymnasium.make({ENV!r})
for gamma in {GAMMAS}:
    returns = []
    for episode in range({EPISODES}):
        env.reset(seed=episode)
        total, weight, over = 0.0, 1.0, False
        while not over:
            _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            total, weight, over = total + weight * reward, weight * gamma, terminated or truncated
        returns.append(total)
    print(gamma, numpy.mean(returns), numpy.std(returns))
"""


def main(scratch):
    print(f"default CartPole probe: {measure([*COMMAND, 'probe', 'CartPole-v1'], 5)[0]:.2f} s")
    options = [part for gamma in GAMMAS for part in ("--gamma", gamma)]
    ours, _ = measure([*COMMAND, "probe", ENV, "--episodes", EPISODES, *options], 2, cwd=scratch)
    plain, _ = measure([sys.executable, "-c", PLAIN_LOOP], 1, cwd=scratch)
    print(
        f"{ENV}, {EPISODES} episodes: {ours:.1f} s; plain loop {plain:.1f} s ({plain / ours:.1f}x)"
    )


if __name__ == "__main__":
    with scratch_home() as folder:
        main(folder)

"""Train Stable-Baselines3 runs, healthy or with one planted fault, to test the diagnosis on.

usage: python benchmarks/accuracy/plant.py OUT --set development|held-out

Needs the `train` extra and `gymnasium[mujoco,box2d]`. Finished runs are kept, so it can be
stopped and started again.
"""

import argparse
import copy
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from setups import SETS
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecNormalize


class FaultyReward(gym.RewardWrapper):
    """Multiplies rewards, and now and then adds a huge penalty or a NaN."""

    def __init__(self, env, multiplier=1.0, outlier_chance=0.0, nan_at=None):
        super().__init__(env)
        self.multiplier, self.outlier_chance, self.nan_at = multiplier, outlier_chance, nan_at
        self.steps = 0

    def reward(self, reward):
        self.steps += 1
        if self.steps == self.nan_at:
            return np.nan
        if self.outlier_chance and self.np_random.random() < self.outlier_chance:
            return -5000.0
        return reward * self.multiplier


def train(folder, setup):
    options = copy.deepcopy(setup)  # SAC writes into its policy_kwargs.
    env_id, algo, steps = options.pop("env"), options.pop("algo"), options.pop("steps")
    fault, seed = options.pop("reward", {}), options.pop("seed")
    env = make_vec_env(
        lambda: Monitor(FaultyReward(gym.make(env_id), **fault)), options.pop("n_envs"), seed
    )
    if options.pop("normalize"):
        env = VecNormalize(env, gamma=options["gamma"])
    model = getattr(sb3, algo.upper())("MlpPolicy", env, seed=seed, device="cpu", **options)
    model.set_logger(configure(str(folder), ["tensorboard"]))
    try:
        model.learn(steps)
    except ValueError as error:  # How torch's distributions refuse NaN weights.
        print(f"{folder.name} crashed: {str(error)[:60]}")
    model.logger.close()
    for log in folder.glob("*tfevents*"):  # The host name is nobody's business.
        log.rename(folder / f"events.out.tfevents.{log.name.split('.')[3]}.host")
    (folder.parent / f"{folder.name}.json").write_text(json.dumps(setup), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--set", choices=SETS, required=True)
    args = parser.parse_args()
    torch.set_num_threads(1)
    for case in SETS[args.set]:
        if not (args.out / f"{case.name}.json").exists():
            shutil.rmtree(args.out / case.name, ignore_errors=True)
            train(args.out / case.name, case.setup)
            print(case.name, flush=True)


if __name__ == "__main__":
    main()

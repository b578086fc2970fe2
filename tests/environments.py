"""Small environments with known answers, and ones that misbehave."""

import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

FILE = str(Path(__file__))


class Toy(gym.Env):
    """Pays `pay` a step and `prize` on the last of `length`; it can misbehave at one step."""

    def __init__(
        self,
        length=100,
        pay=1.0,
        prize=0.0,
        ends="truncated",
        fault="",
        at=5,
        from_seed=0,
        space="box",
    ):
        self.length, self.pay, self.prize, self.ends = length, pay, prize, ends
        self.fault, self.at, self.from_seed, self.steps_ever = fault, at, from_seed, 0
        box, image = gym.spaces.Box(-1, 1, (2,)), gym.spaces.Box(0, 255, (36, 36, 1), np.uint8)
        self.observation_space = {
            "box": box,
            "image": image,
            "dict": gym.spaces.Dict(a=box, b=gym.spaces.Discrete(3)),
        }[space]
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(1 << 30)))
        self.steps, self.armed = 0, seed is None or seed >= self.from_seed
        return self.observation_space.sample(), {}

    def step(self, action):
        self.steps += 1
        self.steps_ever += 1
        last = self.steps == self.length
        reward = self.pay + self.prize * last
        if self.armed and self.at == (self.steps if self.at < self.length else self.steps_ever):
            reward = self.misbehave() or reward
        return (
            self.observation_space.sample(),
            reward,
            last and self.ends == "terminated",
            last and self.ends == "truncated",
            {},
        )

    def misbehave(self):
        if self.fault == "raise":
            raise ZeroDivisionError("the arm broke")
        if self.fault == "oom":
            import torch

            raise torch.OutOfMemoryError("CUDA out of memory")
        actions = {
            "hang": lambda: time.sleep(600),
            "die": lambda: os._exit(9),
            "exit": lambda: os._exit(0),
            "nan": lambda: np.nan,
            "print": lambda: print("{noise"),
        }
        return actions.get(self.fault, lambda: None)()


class Patience(Toy):
    """Action 0 ends the episode for 1; waiting to the end pays `prize`."""

    def step(self, action):
        observation, reward, _, over, info = super().step(action)
        return observation, reward if action else 1.0, over or not action, False, info


def patience():
    return Patience(length=11, pay=0.0, prize=100.0)


def precise():
    space = gym.spaces.Box(-1, 1, (2,), np.float64)
    return gym.wrappers.TransformObservation(Toy(), np.float64, space)


def lacking():
    import a_simulator_that_nobody_has

    return a_simulator_that_nobody_has


def grab(_):
    return 0


def wait(_):
    return 1


def height(observation):
    return 10 * observation[0]

"""A task that is learned in a few hundred steps: name the zone that is lit."""

import gymnasium as gym
import numpy as np

PAY = 1.0


class Zones(gym.Env):
    def __init__(self, zones):
        self.observation_space = gym.spaces.Box(0, 1, (zones,))
        self.action_space = gym.spaces.Discrete(zones)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._light(), {}

    def step(self, action):
        reward, self.steps = PAY * (action == self.lit), self.steps + 1
        return self._light(), float(reward), self.steps == 10, False, {}

    def _light(self):
        self.lit = self.np_random.integers(self.action_space.n)
        return np.eye(self.action_space.n, dtype=np.float32)[self.lit]

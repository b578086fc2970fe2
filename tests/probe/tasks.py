"""Small tasks, each with a fault that its arguments can switch on."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

FILE = str(Path(__file__))
LEVELS = np.linspace(-0.9, 0.9, 7)
WIND = np.random.default_rng()


class Tank(gym.Env):
    """Keep a level near 0 for 40 steps. `fault` names what is wrong; several are harmless."""

    def __init__(self, fault="", low=-1.0, high=1.0, scale=1.0, bound=np.inf):
        self.fault, self.scale = fault, scale
        self.action_space = Box(low, high, (1,), np.float32)
        self.observation_space = Box(-bound, bound, (2,), np.float32)
        self.own, self.buffer = np.random.default_rng(), np.zeros(2, np.float32)
        self.steps = self.level = self.resets = self.flow = self.wear = 0
        self.was_praised = False

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        fault, self.resets = self.fault, self.resets + 1
        draws = {"own generator": self.own, "module's generator": WIND, "global": np.random}
        draws["new generator"] = np.random.default_rng()
        start = draws.get(fault, self.np_random).uniform(-1, 1)
        start = LEVELS[self.resets % 7] if fault == "levels in turn" else start
        self.level = self.level if fault == "keeps level" else start
        self.steps = self.steps if fault == "keeps clock" else 0
        self.flow = self.flow if fault == "keeps flow" else 0
        self.wear = self.wear if fault == "keeps wear" else 0
        self.was_praised = self.was_praised and fault == "keeps flag"
        self.target = self.np_random.uniform(-0.5, 0.5)
        return self.see(), {}

    def see(self):
        seen = np.array([self.level, self.target]) * self.scale * (self.fault != "blind")
        if self.fault == "one array":
            self.buffer[:] = seen
            return self.buffer[:]
        if self.fault == "wrong shape":
            return np.zeros(3, np.float32)
        return seen if self.fault == "float64" else seen.astype(np.float32)

    def step(self, action):
        low, high = self.action_space.low[0], self.action_space.high[0]
        push = 2 * (float(action[0]) - low) / (high - low) - 1
        if self.fault == "in place":
            action *= 0.5
        if self.fault == "bursts" and self.level > 1.99 and self.flow > 0.999:
            raise OverflowError("the tank burst")
        self.steps, self.wear = self.steps + 1, self.wear + 0.001
        self.flow = 0.5 * self.flow + 0.5 * push * (self.fault != "ignores action")
        noise = (
            np.random.default_rng().normal() if self.fault == "noisy" else self.np_random.normal()
        )
        self.level = float(np.clip(self.level + 0.3 * self.flow + 0.01 * noise, -2, 2))
        praise, self.was_praised = float(not self.was_praised), True
        terms = {"reward_near": 1 - abs(self.level - self.target), "wear_cost": self.wear}
        reward = terms["reward_near"] - self.wear + praise
        info = {**terms, "reward_praise": praise, "reward_goal": 0.0, "level": self.level}
        is_late = self.steps >= 40 and self.fault != "endless"
        if self.fault == "old step":
            return self.see(), reward, is_late, info
        return self.see(), reward, self.fault == "done at once", is_late, info


class Corridor(gym.Env):
    """Go right to a goal, or left into a pit. Action 1 stands still."""

    observation_space, action_space = Box(-1, 1, (1,), np.float32), Discrete(3)

    def __init__(self, step=-1.0, near=0.0, goal=0.0, pit=0.0, tells=False, far=8, has_pit=True):
        self.pay, self.near, self.goal, self.pit = step, near, goal, pit
        self.tells, self.far, self.has_pit = tells, far, has_pit

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.place, self.steps = max(-3, self.place + int(action) - 1), self.steps + 1
        won, fell = self.place == self.far, self.has_pit and self.place == -3
        reward = self.pay + self.near * self.place / self.far + self.goal * won + self.pit * fell
        seen = np.array([self.place / max(3, self.far)], np.float32)
        info = {"is_success": won} if self.tells else {}
        return seen, reward, won or fell, self.steps >= 100 and not (won or fell), info


class Bandit(gym.Env):
    observation_space, action_space = Box(0, 1, (1,), np.float32), Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side = int(self.np_random.integers(2))
        return np.array([self.side], np.float32), {}

    def step(self, action):
        return np.array([self.side], np.float32), float(action == self.side), True, False, {}


class Orchard(gym.Env):
    """For ten days, eat a seed for 1 or plant it for 3 on the sixtieth."""

    observation_space, action_space = Box(0, 1, (2,), np.float32), Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day = self.planted = 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.day += 1
        is_spring, is_harvest = self.day <= 10, self.day == 60
        self.planted += is_spring * int(action)
        reward = is_spring * (1 - int(action)) + is_harvest * 3 * self.planted
        seen = np.array([self.day / 60, self.planted / 10], np.float32)
        return seen, float(reward), is_harvest, False, {}


class Sides(gym.Env):
    """Name the side, which is shown as 99 or 101."""

    observation_space, action_space = Box(0, 200, (1,), np.float32), Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.see(), {}

    def see(self):
        self.side = int(self.np_random.integers(2))
        return np.array([99 + 2 * self.side], np.float32)

    def step(self, action):
        self.steps += 1
        reward = float(action == self.side)
        return self.see(), reward, False, self.steps >= 20, {}


class Maze(gym.Env):
    """From one corner of a grid to the other, past lava two steps down."""

    observation_space, action_space = Box(0, 1, (2,), np.float32), Discrete(4)

    def __init__(self, step, lava=False, goal=1):
        self.pay, self.lava, self.goal = step, lava, goal

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = np.zeros(2, int), 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.steps += 1
        self.place = (self.place + [(0, 1), (1, 0), (0, -1), (-1, 0)][action]).clip(0, 4)
        won, burned = bool((self.place == 4).all()), self.lava and self.place.tolist() == [2, 0]
        seen, reward = (self.place / 4).astype(np.float32), self.goal if won else self.pay
        return seen, float(reward), won or burned, self.steps >= 300, {"is_success": won}


class Masked(Sides):
    """Only the side that is shown is legal."""

    observation_space = Discrete(2)
    action_space = Discrete(4)

    def see(self):
        self.side = int(self.np_random.integers(2))
        return self.side

    def action_masks(self):
        return np.arange(4) % 2 == self.side

    def step(self, action):
        if not self.action_masks()[action]:
            raise ValueError("illegal move")
        return super().step(action)

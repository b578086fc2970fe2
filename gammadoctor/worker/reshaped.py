"""Scales and shapes the rewards of a script's own vector of environments."""

from __future__ import annotations

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from .environments import load
from .protocol import Settings


class Reshaped(VecEnvWrapper):
    """Multiplies the rewards, and adds γΦ(s') - Φ(s). Φ is 0 on termination.

    Attributes:
        raw: The last step's rewards as they came.
    """

    def __init__(self, venv: VecEnv, changes: Settings, gamma: float) -> None:
        super().__init__(venv)
        self._multiplier, self._gamma = changes.get("reward_multiplier", 1), gamma
        self._potential = load(changes["potential"]) if "potential" in changes else None

    def reset(self) -> Any:
        seen = self.venv.reset()
        self._now = self._potentials(seen)
        return seen

    def step_wait(self) -> Any:
        seen, self.raw, dones, infos = self.venv.step_wait()
        before, self._now = self._now, self._potentials(seen)
        after = self._now.copy()
        for index in np.flatnonzero(dones) if self._potential else ():
            is_cut = infos[index].get("TimeLimit.truncated")
            after[index] = self._of(infos[index]["terminal_observation"]) if is_cut else 0
        rewards = self._multiplier * self.raw + self._gamma * after - before
        return seen, rewards.astype(self.raw.dtype), dones, infos

    def _potentials(self, seen: Any) -> Any:
        if self._potential is None:
            return np.zeros(self.num_envs)
        if isinstance(seen, dict):
            seen = [dict(zip(seen, parts)) for parts in zip(*seen.values())]
        return np.array([self._of(each) for each in seen])

    def _of(self, observation: Any) -> float:
        return float(self._potential(observation)) if self._potential else 0.0

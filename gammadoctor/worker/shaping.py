"""Potential-based reward shaping, which keeps the best policy (Ng, Harada and Russell, 1999)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gymnasium as gym


class PotentialShaping(gym.Wrapper[Any, Any, Any, Any]):
    """Pays r + γΦ(s') - Φ(s). Φ is 0 on termination, and kept on truncation."""

    def __init__(
        self, env: gym.Env[Any, Any], potential: Callable[[Any], float], gamma: float
    ) -> None:
        super().__init__(env)
        self._potential, self._gamma, self._now = potential, gamma, 0.0

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        self._now = float(self._potential(observation))
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        before, self._now = self._now, 0.0 if terminated else float(self._potential(observation))
        return (
            observation,
            float(reward) + self._gamma * self._now - before,
            terminated,
            truncated,
            info,
        )

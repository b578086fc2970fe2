"""Keeps an episode's raw return where Gymnasium's NormalizeReward would hide it."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
from stable_baselines3.common.monitor import Monitor

RAW_RETURN = "raw_return"  # In `info`: the sum of the episode's rewards so far.


class RawReturn(gym.Wrapper[Any, Any, Any, Any]):
    """Goes just beneath a normaliser. Of several, the innermost counts."""

    _total = 0.0

    def reset(self, **options: Any) -> Any:
        self._total = 0.0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._total += float(reward)
        return observation, reward, terminated, truncated, {RAW_RETURN: self._total, **info}


class RawMonitor(Monitor[Any, Any]):
    """Logs raw returns, times the `multiplier` that the rewards were given on purpose."""

    def __init__(self, env: gym.Env[Any, Any], multiplier: float) -> None:
        super().__init__(env)
        self._multiplier = multiplier
        while isinstance(env, gym.Wrapper):
            if isinstance(env, gym.wrappers.NormalizeReward):
                env.env = RawReturn(env.env)
            env = env.env

    def step(self, action: Any) -> Any:
        result = super().step(action)
        if "episode" in (info := result[4]) and RAW_RETURN in info:
            info["episode"]["r"] = self._multiplier * info[RAW_RETURN]
        return result

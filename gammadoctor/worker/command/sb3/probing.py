"""Probes the environment that a script is about to learn in."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env.patch_gym import _patch_env

from ...probe.subject import Subject
from ...recorder import settings_of
from ..context import Context
from ..probing import take_over

# They leave rewards and observations as they are, once a normaliser is switched off.
_SEEN_THROUGH = (
    vec_env.VecNormalize,
    vec_env.VecMonitor,
    vec_env.VecCheckNan,
    vec_env.VecVideoRecorder,
    vec_env.VecTransposeImage,
)


class Probing:
    def __init__(self, context: Context) -> None:
        self._context, usual = context, vec_env.SubprocVecEnv.__init__

        @functools.wraps(usual)
        def init(envs: Any, env_fns: Any, *args: Any, **kwargs: Any) -> None:
            usual(envs, env_fns, *args, **kwargs)
            envs.make_first = env_fns[0]

        vec_env.SubprocVecEnv.__init__ = init  # type: ignore[method-assign, assignment]

    def learn(self, model: Any, _: dict[str, Any], __: Callable[[], Any]) -> None:
        take_over(self._context, functools.partial(_subject, model))


def _subject(model: Any) -> Subject:
    settings, envs, wrappers = settings_of(model), model.get_env(), []
    while isinstance(envs, vec_env.VecEnvWrapper):
        wrappers.append(envs)
        if isinstance(envs, vec_env.VecNormalize):
            envs.norm_obs = envs.norm_reward = envs.training = False
        envs = envs.venv
    single = envs.envs[0] if isinstance(envs, vec_env.DummyVecEnv) else None
    is_plain = all(type(each) in _SEEN_THROUGH for each in wrappers)
    if is_plain and hasattr(envs, "make_first"):
        envs.close()
        single = _patch_env(envs.make_first())
    return Subject(
        single if single and is_plain else _First(model.get_env()),
        single,
        settings,
        [type(each).__name__ for each in (*wrappers, envs)],
        copies=True,
        logs=str(model.tensorboard_log or ""),
    )


class _First(gym.Env[Any, Any]):
    """The first of a vector of environments. The rest are given the same actions."""

    def __init__(self, envs: vec_env.VecEnv) -> None:
        self._envs = envs
        self.observation_space, self.action_space = envs.observation_space, envs.action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:
            self._envs.seed(seed)
        return _first(self._envs.reset()), {}

    def step(self, action: Any) -> Any:
        seen, rewards, dones, infos = self._envs.step(np.array([action] * self._envs.num_envs))
        is_over, is_cut = bool(dones[0]), bool(infos[0].get("TimeLimit.truncated"))
        last = infos[0].get("terminal_observation", _first(seen)) if is_over else _first(seen)
        return last, float(rewards[0]), is_over and not is_cut, is_over and is_cut, infos[0]

    def close(self) -> None:
        self._envs.close()


def _first(seen: Any) -> Any:
    return {name: part[0] for name, part in seen.items()} if isinstance(seen, dict) else seen[0]

"""Adds normalising, shaping and scaling to a script's own environments."""

from __future__ import annotations

import functools
import inspect
from copy import deepcopy
from typing import Any

import gymnasium as gym
from stable_baselines3.common import callbacks, vec_env
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecNormalize

from ... import training
from ...protocol import Settings
from ...reshaped import Reshaped

NEEDS_NORMALISER = "needs_added_normaliser"  # Set on a model, and so saved with it.

_added: _Watched | None = None


class _Watched(VecEnvWrapper):
    """Lies on a normaliser that we added, and knows the observation that last came out of it."""

    venv: VecNormalize
    last: Any = None

    def reset(self) -> Any:
        self.last = self.venv.reset()
        return self.last

    def step_wait(self) -> Any:
        result = self.venv.step_wait()
        self.last = result[0]
        return result


def install(changes: Settings) -> None:
    """Have all of the script's own normalisers agree, those for evaluation too."""
    if changes:
        vec_env.sync_envs_normalization = callbacks.sync_envs_normalization = _share_statistics  # type: ignore[attr-defined]
    if "norm_obs" not in changes:
        return
    usual = VecNormalize.__init__

    @functools.wraps(usual)
    def init(*args: Any, **kwargs: Any) -> None:
        call = inspect.signature(usual).bind(*args, **kwargs)
        space = call.arguments["venv"].observation_space
        keys = training.normalisable(space)
        call.arguments["norm_obs"] = changes["norm_obs"] and bool(keys)
        if isinstance(space, gym.spaces.Dict) and not call.arguments.get("norm_obs_keys"):
            call.arguments["norm_obs_keys"] = keys
        usual(*call.args, **call.kwargs)

    VecNormalize.__init__ = init  # type: ignore[method-assign]


def change(model: Any, changes: Settings, gamma: float) -> None:
    """Change the environment that the model is about to learn in, unless that has been done."""
    envs, normaliser = model.get_env(), model.get_vec_normalize_env()
    is_reshaped = vec_env.is_vecenv_wrapped(envs, Reshaped)
    if ("potential" in changes or "reward_multiplier" in changes) and not is_reshaped:
        if normaliser:
            normaliser.venv = Reshaped(normaliser.venv, changes, model.gamma)
        else:
            envs = Reshaped(envs, changes, model.gamma)
        model.set_env(envs)
    if normaliser is None and (changes.get("norm_obs") or changes.get("norm_reward")):
        _add_normaliser(model, {"norm_obs": False, "norm_reward": False, "gamma": gamma, **changes})
    elif normaliser:
        if "gamma" in changes or changes.get("norm_reward") or "norm_gamma" in changes:
            normaliser.gamma = changes.get("norm_gamma", gamma)
        for name in changes.keys() & {"norm_reward", "clip_reward"}:
            setattr(normaliser, name, changes[name])
        if changes.get("norm_obs") is False:
            normaliser.norm_obs = False
    if "action_noise_std" in changes:
        model.action_noise = training.action_noise(envs, changes["action_noise_std"])


def as_in_training(observation: Any) -> Any:
    """Normalise an observation that the script took from an environment of its own."""
    if _added is None or observation is _added.last:
        return observation
    return _added.venv.normalize_obs(observation)


def _add_normaliser(model: Any, settings: Settings) -> None:
    global _added
    normaliser = training.normalised(model.get_env(), settings)
    if isinstance(normaliser, VecNormalize):
        if _added:  # The script has moved on to another environment.
            _copy_statistics(_added.venv, normaliser)
        _added = _Watched(normaliser)
        model.set_env(_added)
        if normaliser.norm_obs:
            setattr(model, NEEDS_NORMALISER, True)


def _share_statistics(env: VecEnv, eval_env: VecEnv) -> None:
    """Stand in for SB3's function, which wants the two wrapped alike."""
    ours, theirs = (vec_env.unwrap_vec_normalize(each) for each in (env, eval_env))
    if ours and theirs and not vec_env.is_vecenv_wrapped(env, _Watched):
        _copy_statistics(ours, theirs)


def _copy_statistics(source: VecNormalize, target: VecNormalize) -> None:
    target.ret_rms = deepcopy(source.ret_rms)
    if source.norm_obs and target.observation_space == source.observation_space:
        target.obs_rms = deepcopy(source.obs_rms)

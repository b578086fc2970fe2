"""Turns a run's spec into Stable-Baselines3 objects, and scores the result."""

from __future__ import annotations

import inspect
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from .dual_gamma import LongValueHead
from .entropy_schedule import EntropySchedule
from .environments import load, make_env
from .recorder import Recorder
from .shaping import PotentialShaping
from .warmup import ValueWarmup

EVALUATION_SEED = 1_000_000  # Far from every training seed, and the same for every arm.
LONGEST_EVALUATION = 20_000  # Steps, for environments that never end.


def raw_env(spec: dict[str, Any]) -> gym.Env[Any, Any]:
    """The task as it is scored."""
    env, multiplier = make_env(spec["env"]), spec["settings"].get("reward_multiplier", 1)
    if multiplier == 1:
        return env
    return gym.wrappers.TransformReward(env, lambda reward: multiplier * float(reward))


def training_envs(spec: dict[str, Any]) -> VecEnv:
    """Monitor lies innermost, so that the logged returns stay raw."""
    settings = spec["settings"]

    def one() -> gym.Env[Any, Any]:
        env: gym.Env[Any, Any] = Monitor(raw_env(spec))
        if "potential" in settings:
            gamma = settings.get("advantage_gamma", settings["gamma"])
            env = PotentialShaping(env, load(settings["potential"]), gamma)
        return env

    return DummyVecEnv([one] * settings["n_envs"])


def normalised(envs: VecEnv, settings: dict[str, Any]) -> VecEnv:
    """VecNormalize has a gamma of its own, which must be told the agent's."""
    space = envs.observation_space
    parts = space.spaces if isinstance(space, gym.spaces.Dict) else {"": space}
    keys = [
        k
        for k, part in parts.items()
        if isinstance(part, gym.spaces.Box) and not is_image_space(part)
    ]
    norm_obs = settings["norm_obs"] and bool(keys)
    if not (norm_obs or settings["norm_reward"]):
        return envs
    return VecNormalize(
        envs,
        norm_obs=norm_obs,
        norm_obs_keys=keys if isinstance(space, gym.spaces.Dict) else None,
        norm_reward=settings["norm_reward"],
        clip_reward=settings.get("clip_reward", 10.0),
        gamma=settings.get("norm_gamma", settings["gamma"]),
    )


def new_model(spec: dict[str, Any], envs: VecEnv, device: str) -> BaseAlgorithm:
    """Every setting that the algorithm has an argument for is passed under its own name."""
    settings, space = spec["settings"], envs.observation_space
    algorithm = getattr(sb3, settings["algo"].upper())
    arguments = {k: v for k, v in settings.items() if k in inspect.signature(algorithm).parameters}
    arguments["gamma"] = settings.get("advantage_gamma", settings["gamma"])
    by_space = "CnnPolicy" if is_image_space(space) else "MlpPolicy"
    arguments.setdefault(
        "policy", "MultiInputPolicy" if isinstance(space, gym.spaces.Dict) else by_space
    )
    if "net_arch" in settings:
        arguments["policy_kwargs"] = {"net_arch": settings["net_arch"]}
    if settings.get("action_noise_std"):
        sigma = np.full(envs.action_space.shape or (), settings["action_noise_std"])
        arguments["action_noise"] = NormalActionNoise(np.zeros_like(sigma), sigma)
    model: BaseAlgorithm = algorithm(env=envs, seed=spec["seed"], device=device, **arguments)
    return model


def callbacks(spec: dict[str, Any]) -> list[BaseCallback]:
    """The recorder first, then the remedies that the settings ask for."""
    settings = spec["settings"]
    limit = spec["env"]["max_episode_steps"]
    found: list[BaseCallback] = [
        Recorder(**settings, env=spec["env"]["name"], max_episode_steps=limit, seed=spec["seed"])
    ]
    if settings.get("value_warmup_steps"):
        found.append(ValueWarmup(settings["value_warmup_steps"]))
    if "ent_coef_final" in settings:
        found.append(
            EntropySchedule(
                settings.get("ent_coef", 0.0), settings["ent_coef_final"], spec["steps"]
            )
        )
    if "advantage_gamma" in settings:
        found.append(LongValueHead(settings["gamma"]))
    return found


def evaluate(model: BaseAlgorithm, spec: dict[str, Any]) -> list[float]:
    """Raw, undiscounted returns of fresh episodes, played by the policy that was learned.

    A stochastic policy samples its actions, as it does in the training curves.
    """
    episodes, normaliser = spec["evaluation_episodes"], model.get_vec_normalize_env()
    width = min(episodes, spec["settings"]["n_envs"])
    envs = DummyVecEnv(
        [lambda: Monitor(gym.wrappers.TimeLimit(raw_env(spec), LONGEST_EVALUATION))] * width
    )
    envs.seed(EVALUATION_SEED + 1000 * spec["seed"])
    # Each environment owes a fixed number, lest short episodes be counted more often.
    owed = [len(range(index, episodes, width)) for index in range(width)]
    greedy, returns = spec["settings"]["algo"] in ("dqn", "td3", "ddpg"), []
    seen: Any = envs.reset()
    while any(owed):
        actions, _ = model.predict(
            normaliser.normalize_obs(seen) if normaliser else seen, deterministic=greedy
        )
        seen, _, _, infos = envs.step(actions)
        for index, info in enumerate(infos):
            if "episode" in info and owed[index]:
                owed[index] -= 1
                returns.append(float(info["episode"]["r"]))
    envs.close()
    return returns

"""Turns a run's spec into Stable-Baselines3 objects, and scores the result."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from .dual_gamma import LongValueHead
from .entropy_schedule import EntropySchedule
from .environments import load, make_env
from .protocol import Spec
from .raw_return import RawMonitor
from .recorder import Recorder
from .shaping import PotentialShaping
from .warmup import ValueWarmup

EVALUATION_SEED = 1_000_000  # Far from every training seed, and the same for every arm.
LONGEST_EVALUATION = 20_000  # Steps, for environments with no episode limit.
MOST_CUT_EPISODES = 3
WITHOUT_FLOAT64 = "mps"


def monitored(spec: Spec, longest: int = 0) -> gym.Env[Any, Any]:
    """Make the task, with its raw returns logged. `longest` is for one with no episode limit."""
    env, multiplier = make_env(spec["env"]), spec["settings"].get("reward_multiplier", 1)
    if longest and not is_wrapped(env, gym.wrappers.TimeLimit):
        env = _Cut(env, longest)
    if spec.get("device") == WITHOUT_FLOAT64:
        env = _Single(env)
    if multiplier != 1:
        env = gym.wrappers.TransformReward(env, lambda reward: multiplier * float(reward))
    return RawMonitor(env, multiplier)


class _Single(gym.Wrapper[Any, Any, Any, Any]):
    """Declares float64 observations as float32, to which a vector environment then casts them."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.observation_space = self._narrowed(env.observation_space)

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return self._cast(observation), *rest  # An episode's last is not cast for it.

    def _narrowed(self, space: Any) -> Any:
        if isinstance(space, gym.spaces.Dict):
            return gym.spaces.Dict({name: self._narrowed(each) for name, each in space.items()})
        is_double = isinstance(space, gym.spaces.Box) and space.dtype == np.float64
        return gym.spaces.Box(self._cast(space.low), self._cast(space.high)) if is_double else space

    def _cast(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._cast(each) for name, each in value.items()}
        return value.astype(np.float32) if getattr(value, "dtype", None) == np.float64 else value


class _Cut(gym.wrappers.TimeLimit):
    """Marks the episodes that it may have ended."""

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = super().step(action)
        mark = {"cut": True} if truncated and not terminated else {}
        return observation, reward, terminated, truncated, {**info, **mark}


def training_envs(spec: Spec) -> VecEnv:
    """Monitor lies innermost, so that the logged returns stay raw."""
    settings = spec["settings"]

    def one() -> gym.Env[Any, Any]:
        env: gym.Env[Any, Any] = monitored(spec)
        if "potential" in settings:
            gamma: Any = settings.get("advantage_gamma", settings["gamma"])
            env = PotentialShaping(env, load(settings["potential"]), gamma)
        return env

    return DummyVecEnv([one] * settings["n_envs"])


def normalisable(space: gym.Space[Any]) -> list[str]:
    """List the parts of an observation that are real numbers and no images; "" is the whole."""
    parts = space.spaces if isinstance(space, gym.spaces.Dict) else {"": space}
    return [k for k, v in parts.items() if isinstance(v, gym.spaces.Box) and not is_image_space(v)]


def normalised(envs: VecEnv, settings: dict[str, Any]) -> VecEnv:
    """VecNormalize has a gamma of its own, which must be told the agent's."""
    space = envs.observation_space
    keys = normalisable(space)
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


def new_model(spec: Spec, envs: VecEnv, device: str) -> BaseAlgorithm:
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
        arguments["action_noise"] = action_noise(envs, settings["action_noise_std"])
    model: BaseAlgorithm = algorithm(env=envs, seed=spec["seed"], device=device, **arguments)
    return model


def action_noise(envs: VecEnv, std: float) -> NormalActionNoise:
    sigma = np.full(envs.action_space.shape or (), std)
    return NormalActionNoise(np.zeros_like(sigma), sigma)


def callbacks(spec: Spec) -> list[BaseCallback]:
    """The recorder first, then the remedies that the settings ask for."""
    settings, env = spec["settings"], spec["env"]
    more = {"env": env["name"], "max_episode_steps": env["max_episode_steps"], "seed": spec["seed"]}
    more |= {"env_kwargs": str(env["kwargs"])} if env["kwargs"] else {}
    return [Recorder(**settings, **more), *remedies(settings, spec["steps"])]


def remedies(settings: dict[str, Any], steps: int, uncounted: int = 0) -> list[BaseCallback]:
    """Make the callbacks that the settings ask for, in a training of so many steps."""
    found: list[BaseCallback] = []
    if settings.get("value_warmup_steps"):
        found.append(ValueWarmup(settings["value_warmup_steps"], uncounted))
    if "ent_coef_final" in settings:
        first = settings.get("ent_coef", 0.0)
        found.append(EntropySchedule(first, settings["ent_coef_final"], steps, uncounted))
    if "advantage_gamma" in settings:
        found.append(LongValueHead(settings["gamma"]))
    return found


def noise_period(model: Any) -> int:
    """Count the steps for which gSDE holds its noise in training: at most a rollout."""
    rollout = model.n_steps if hasattr(model, "rollout_buffer") else model.train_freq[0]
    return int(min(rollout, model.sde_sample_freq) if model.sde_sample_freq > 0 else rollout)


def evaluate(
    model: BaseAlgorithm, spec: Spec, on_step: Callable[[], None] = lambda: None
) -> tuple[list[float], int]:
    """Play fresh episodes with the policy that was learned, sampling its actions as in training.

    DQN keeps its last ε, without which it can stick in one state. TD3 gets no noise.

    Returns:
        Their raw, undiscounted returns, and how many were cut for want of an episode limit.
    """
    episodes, normaliser = spec["evaluation_episodes"], model.get_vec_normalize_env()
    width = min(episodes, spec["settings"]["n_envs"])
    envs = DummyVecEnv([lambda: monitored(spec, LONGEST_EVALUATION)] * width)
    envs.seed(EVALUATION_SEED + 1000 * spec["seed"])
    # Each environment owes a fixed number, lest short episodes be counted more often.
    owed = [len(range(index, episodes, width)) for index in range(width)]
    returns, cut = [], 0
    seen: Any = envs.reset()
    redraws = itertools.cycle([True] + [False] * (noise_period(model) - 1))
    while any(owed) and cut < MOST_CUT_EPISODES:
        if model.use_sde and next(redraws):
            model.policy.reset_noise(width)  # type: ignore[operator]
        actions, _ = model.predict(normaliser.normalize_obs(seen) if normaliser else seen)
        seen, _, _, infos = envs.step(actions)
        on_step()
        for index, info in enumerate(infos):
            if "episode" in info and owed[index]:
                owed[index] -= 1
                cut += info["episode"]["l"] == LONGEST_EVALUATION and "cut" in info
                returns.append(float(info["episode"]["r"]))
    envs.close()
    return returns, cut

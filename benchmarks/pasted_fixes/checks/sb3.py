"""Stable-Baselines3, and sb3-contrib if it is installed."""

import importlib
import re
from functools import partial
from importlib.util import find_spec

import gymnasium as gym
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from benchmarks.pasted_fixes.harness import Trainer

TAGS = {
    "PPO": "train/clip_range",
    "A2C": "train/policy_loss",
    "SAC": "train/ent_coef",
    "TD3": "train/critic_loss",
    "DDPG": "train/critic_loss",
    "DQN": "rollout/exploration_rate",
}
CONTRIB_TAGS = {
    "TRPO": "train/policy_objective",
    "RecurrentPPO": "train/clip_range",
    "MaskablePPO": "train/clip_range",
    "TQC": "train/ent_coef",
    "CrossQ": "train/ent_coef",
    "QRDQN": "rollout/exploration_rate",
}


def env_id(algorithm):
    return "CartPole-v1" if re.search("DQN|Maskable", algorithm) else "Pendulum-v1"


def normalizer(name):
    return lambda model: getattr(model.get_vec_normalize_env(), name, None)


def _temperature_or_bonus(model):
    if not hasattr(model, "ent_coef_optimizer"):
        return model.ent_coef
    return None if model.ent_coef_optimizer else float(model.ent_coef_tensor)


def _rate(model):
    """Read the rate that the next update would use."""
    model.set_logger(Logger(None, []))
    optimizer = getattr(model, "critic", model.policy).optimizer
    model._update_learning_rate(optimizer)
    return optimizer.param_groups[0]["lr"]


READERS = {
    "gamma": lambda model: getattr(model, "rollout_buffer", model).gamma,
    "gae_lambda": lambda model: model.rollout_buffer.gae_lambda,
    "learning_rate": _rate,
    "ent_coef": _temperature_or_bonus,
    "target_kl": lambda model: model.target_kl,
    "batch_size": lambda model: model.batch_size,
    "tau": lambda model: model.tau,
    "target_update_interval": lambda model: model.target_update_interval,
    "learning_starts": lambda model: model.learning_starts,
    "norm_reward": normalizer("norm_reward"),
    "norm_obs": normalizer("norm_obs"),
    "norm_gamma": normalizer("gamma"),
}


def build(kind, text):
    """Run a script that builds a model, and then the fix."""
    name = kind.__name__
    env = gym.make(env_id(name))
    if ").gamma =" in text:  # That fix is for a script with a normaliser.
        env = VecNormalize(DummyVecEnv([partial(gym.make, env_id(name))]))
    policy = "MlpLstmPolicy" if name == "RecurrentPPO" else "MlpPolicy"
    script = {name: kind, "env": env, "policy": policy}
    if not text.startswith("model = "):
        script["model"] = kind(policy, env)
    exec(text, script)
    return script["model"]


def trainers():
    packages = {"stable_baselines3": TAGS, "sb3_contrib": CONTRIB_TAGS}
    for package in filter(find_spec, packages):
        for name, tag in packages[package].items():
            kind = getattr(importlib.import_module(package), name)
            yield Trainer(name, ["time/fps", tag], partial(build, kind), READERS, {"algo": name})

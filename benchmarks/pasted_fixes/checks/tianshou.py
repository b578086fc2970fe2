"""Tianshou 1 or 2. The optimiser's `lr` and the trainer's `batch_size` are only passed on."""

import importlib
from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import tianshou
import torch
from tianshou.env import DummyVectorEnv, VectorEnvNormObs

from benchmarks.pasted_fixes.harness import Trainer, keywords

IS_2 = tianshou.__version__.startswith("2.")
TAGS = {
    "PPO": "update/vf_loss/mean",
    "SAC": "update/alpha",
    "TD3": "update/critic2_loss",
    "DDPG": "update/critic_loss",
    "DQN": "update/loss",
}
ACTIONS = gym.spaces.Box(-1, 1, (1,))


def network():
    layer = torch.nn.Linear(1, 1)
    layer.max_action = 1.0
    return layer


def _build_in_1(name, lr, arguments):
    actor, critic = network(), network()
    optimizer = partial(torch.optim.Adam, list(critic.parameters()), lr)
    parts = {"actor": actor, "critic": critic, "action_space": ACTIONS}
    if name == "DQN":
        parts = {"model": critic, "optim": optimizer(), "action_space": gym.spaces.Discrete(2)}
    elif name == "PPO":
        parts |= {"optim": optimizer(), "dist_fn": torch.distributions.Normal}
    else:
        parts |= {"actor_optim": optimizer(), "critic_optim": optimizer()}
    return getattr(tianshou.policy, f"{name}Policy")(**parts, **arguments)


def _build_in_2(name, lr, arguments):
    def load(module, kind):
        return getattr(importlib.import_module(f"tianshou.algorithm.{module}"), kind)

    optimizer = load("optim", "AdamOptimizerFactory")(lr=lr)
    acting = {"actor": network(), "action_space": ACTIONS}
    if name == "DQN":
        kind = load("modelfree.dqn", "DiscreteQLearningPolicy")
        parts = {
            "policy": kind(model=network(), action_space=gym.spaces.Discrete(2)),
            "optim": optimizer,
        }
    elif name == "PPO":
        kind = load("modelfree.reinforce", "ProbabilisticActorPolicy")
        policy = kind(**acting, dist_fn=torch.distributions.Normal)
        parts = {"policy": policy, "critic": network(), "optim": optimizer}
    else:
        kind = load("modelfree.ddpg", "ContinuousDeterministicPolicy")
        policy = (load("modelfree.sac", "SACPolicy") if name == "SAC" else kind)(**acting)
        parts = {
            "policy": policy,
            "critic": network(),
            "policy_optim": optimizer,
            "critic_optim": optimizer,
        }
    return getattr(tianshou.algorithm, name)(**parts, **arguments)


def build(name, text):
    settings, *recipe = text.split("# Before the collectors are built:")
    envs = {
        k: DummyVectorEnv([partial(gym.make, "Pendulum-v1")]) for k in ("train_envs", "test_envs")
    }
    exec("".join(recipe), envs)
    arguments = keywords(settings)
    lr, batch_size = arguments.pop("lr", 1e-3), arguments.pop("batch_size", 64)
    algorithm = (_build_in_2 if IS_2 else _build_in_1)(name, lr, arguments)
    return SimpleNamespace(algorithm=algorithm, lr=lr, batch_size=batch_size, envs=envs)


def attribute(*names):
    return lambda made: next(
        getattr(made.algorithm, k) for k in names if hasattr(made.algorithm, k)
    )


def _temperature_or_bonus(made):
    value = attribute("ent_coef", "alpha")(made)
    return getattr(value, "value", value)


def _shares_statistics(made):
    train, test = made.envs["train_envs"], made.envs["test_envs"]
    return isinstance(train, VectorEnvNormObs) and train.obs_rms is test.obs_rms


READERS = {
    "gamma": attribute("gamma"),
    "gae_lambda": attribute("gae_lambda"),
    "learning_rate": lambda made: made.lr,
    "ent_coef": _temperature_or_bonus,
    "batch_size": lambda made: made.batch_size,
    "tau": attribute("tau"),
    "target_update_interval": attribute("target_update_freq", "freq"),
    "norm_reward": attribute("return_scaling", "rew_norm"),
    "norm_obs": _shares_statistics,
}


def trainers():
    for name, tag in TAGS.items():
        tags = ["training/env_step" if IS_2 else "train/env_step", tag]
        yield Trainer(name, tags, partial(build, name), READERS)

"""skrl 1.4 or 2, through the runner that Isaac Lab uses."""

import json
from functools import partial

import gymnasium as gym
import skrl
import torch
import yaml
from skrl.envs.wrappers.torch import wrap_env
from skrl.utils.runner.torch import Runner

from benchmarks.pasted_fixes.harness import Trainer, merged, rate

IS_2 = not skrl.__version__.startswith("1.")
ENVS = 4
ADAPTIVE = {
    "learning_rate_scheduler": "KLAdaptiveLR",
    "learning_rate_scheduler_kwargs": {"kl_threshold": 0.008},
}


def network(kind, output):
    body = {"name": "net", "input": "OBSERVATIONS", "layers": [8], "activations": "elu"}
    return {"class": kind, "network": [body], "output": output}


def models(algorithm):
    value = network("DeterministicMixin", "ONE")
    acting = network("DeterministicMixin", "ACTIONS")
    sampling = network("GaussianMixin", "ACTIONS")
    critics = dict.fromkeys(("critic_1", "critic_2", "target_critic_1", "target_critic_2"), value)
    return {
        "SAC": {"policy": sampling, **critics},
        "TD3": {"policy": acting, "target_policy": acting, **critics},
        "DDPG": {
            "policy": acting,
            "target_policy": acting,
            "critic": value,
            "target_critic": value,
        },
        "DQN": {"q_network": acting, "target_q_network": acting},
    }.get(algorithm, {"policy": sampling, "value": value})


def build(config, text):
    task = "CartPole-v1" if config["agent"]["class"] == "DQN" else "Pendulum-v1"
    env = wrap_env(gym.make_vec(task, ENVS, vectorization_mode="sync"), verbose=False)
    unshared = json.loads(json.dumps(config))  # The runner edits each model's entry.
    return Runner(env, merged(unshared, yaml.safe_load(text))).agent


def used(agent, name):
    """Read a setting where the update does: from the config in 2, from an attribute in 1."""
    return getattr(agent.cfg, name, None) if IS_2 else getattr(agent, f"_{name}", None)


def _temperature_or_bonus(agent):
    if used(agent, "learn_entropy") is None:
        return used(agent, "entropy_loss_scale")
    return None if used(agent, "learn_entropy") else agent._entropy_coefficient


def _kl(agent):
    if scheduler := getattr(agent, "scheduler", None):
        return scheduler.kl_threshold
    return used(agent, "max_kl_divergence") or used(agent, "kl_threshold")


def _scales_rewards(agent):
    if shaper := used(agent, "rewards_shaper"):
        return shaper(1.0, 0, 1) == 0.01
    return isinstance(getattr(agent, "_value_preprocessor", None), torch.nn.Module)


def _scales_observations(agent):
    scaler = agent._observation_preprocessor if IS_2 else agent._state_preprocessor
    return isinstance(scaler, torch.nn.Module)


READERS = {
    "gamma": lambda agent: used(agent, "discount_factor"),
    "gae_lambda": lambda agent: used(agent, "gae_lambda" if IS_2 else "lambda"),
    "learning_rate": lambda agent: rate(
        getattr(agent, "critic_optimizer", None) or agent.optimizer
    ),
    "ent_coef": _temperature_or_bonus,
    "target_kl": _kl,
    "batch_size": lambda agent: used(agent, "batch_size"),
    "tau": lambda agent: used(agent, "polyak"),
    "target_update_interval": lambda agent: used(agent, "target_update_interval"),
    "learning_starts": lambda agent: used(agent, "learning_starts") * ENVS,
    "norm_reward": _scales_rewards,
    "norm_obs": _scales_observations,
}


def trainers():
    skrl.logger.setLevel("ERROR")
    noise = "Exploration / Exploration noise (mean)"
    for name, tag, agent in (
        ("PPO", "Loss / Value loss", {}),
        ("PPO, adaptive, with lambda", "Loss / Value loss", {**ADAPTIVE, "lambda": 0.9}),
        ("A2C", "Loss / Value loss", {}),
        ("TRPO", "Loss / Value loss", {}),
        ("SAC", "Coefficient / Entropy coefficient", {}),
        ("TD3", noise, {}),
        ("DDPG", noise, {}),
        ("DQN", "Loss / Q-network loss", {}),
    ):
        algorithm = name.split(",")[0]
        config = {
            "models": {"separate": True, **models(algorithm)},
            "memory": {"class": "RandomMemory", "memory_size": 16},
            "agent": {"class": algorithm, "experiment": {"write_interval": 0}, **agent},
            "trainer": {
                "class": "SequentialTrainer",
                "timesteps": 1,
                "close_environment_at_exit": False,
            },
            "scene": {"num_envs": ENVS},
        }
        tags = ["Loss / Policy loss", tag, *(["Stats / Inference time (ms)"] if IS_2 else [])]
        yield Trainer(name, tags, partial(build, config), READERS, config)

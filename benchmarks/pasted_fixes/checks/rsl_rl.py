"""rsl_rl 3 or 6."""

from functools import partial
from importlib.metadata import version

import torch
import yaml
from rsl_rl import runners
from rsl_rl.env import VecEnv
from tensordict import TensorDict

from benchmarks.pasted_fixes.harness import Trainer, merged, rate

IS_3 = version("rsl-rl-lib").startswith("3.")


class Still(VecEnv):
    num_envs, num_actions, max_episode_length, device, cfg = 4, 1, 10, "cpu", {}

    def get_observations(self):
        return TensorDict({"policy": torch.zeros(self.num_envs, 3)}, [self.num_envs])

    def step(self, actions):
        raise NotImplementedError


def configuration(algorithm):
    config = {"num_steps_per_env": 8, "save_interval": 10, "algorithm": algorithm}
    if IS_3:
        policy = {"class_name": "ActorCritic", "actor_obs_normalization": False}
        return config | {
            "obs_groups": {"policy": ["policy"], "critic": ["policy"]},
            "policy": policy,
        }
    is_sac = algorithm["class_name"] == "SAC"
    distribution = {"class_name": ("Squashed" if is_sac else "") + "GaussianDistribution"}
    return config | {
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "actor": {"class_name": "MLPModel", "distribution_cfg": distribution},
        "critic": {"class_name": "QMLPModel" if is_sac else "MLPModel"},
    }


def build(config, text):
    is_sac = config["algorithm"]["class_name"] == "SAC"
    runner = runners.OffPolicyRunner if is_sac else runners.OnPolicyRunner
    return runner(Still(), merged(config, yaml.safe_load(text))).alg


def _normalizes_observations(ppo):
    if IS_3:
        return ppo.policy.actor_obs_normalization and ppo.policy.critic_obs_normalization
    return ppo.actor.obs_normalization and ppo.critic.obs_normalization


PPO = {
    "gamma": lambda ppo: ppo.gamma,
    "gae_lambda": lambda ppo: ppo.lam,
    "learning_rate": lambda ppo: rate(ppo.optimizer) if ppo.schedule == "fixed" else None,
    "ent_coef": lambda ppo: ppo.entropy_coef,
    "target_kl": lambda ppo: ppo.desired_kl if ppo.schedule == "adaptive" else None,
    "norm_obs": _normalizes_observations,
}
SAC = {
    "gamma": lambda sac: sac.gamma,
    "learning_rate": lambda sac: rate(sac.critic_optimizer),
    "ent_coef": lambda sac: None if rate(sac.alpha_optimizer) else sac.log_alpha.exp().item(),
    "batch_size": lambda sac: sac.batch_size,
    "tau": lambda sac: sac.tau,
    "learning_starts": lambda sac: sac.num_warmup_transitions,
    "norm_reward": lambda sac: sac.reward_normalization,
    "norm_obs": lambda sac: all(each.obs_normalization for each in (sac.actor, *sac.critics)),
}


def trainers():
    tags = (
        ["Perf/total_fps"]
        if IS_3
        else ["Performance/steps_per_second", "Performance/collection_time"]
    )
    for name, schedule in (("PPO", {}), ("PPO, fixed rate", {"schedule": "fixed"})):
        config = configuration({"class_name": "PPO", **schedule})
        build_it = partial(build, config)
        yield Trainer(
            name, [*tags, "Loss/surrogate"], build_it, PPO, config, advice=("norm_reward",)
        )
    if not IS_3:
        config = configuration(
            {"class_name": "SAC", "replay_buffer_capacity": 200_000, "reward_normalization": False}
        )
        yield Trainer("SAC", [*tags, "Model/alpha"], partial(build, config), SAC, config)

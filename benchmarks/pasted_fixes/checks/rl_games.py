"""rl_games."""

from functools import partial

import gymnasium as gym
import yaml
from rl_games.common import env_configurations, vecenv
from rl_games.common.ivecenv import IVecEnv
from rl_games.torch_runner import Runner

from benchmarks.pasted_fixes.harness import Trainer, merged, rate

COMMON = yaml.safe_load("""
params:
  seed: 1
  torch_threads: 1
  network:
    separate: true
    space: {continuous: {mu_activation: None, sigma_activation: None, fixed_sigma: true,
                         mu_init: {name: default}, sigma_init: {name: const_initializer, val: 0}}}
    mlp: {units: [8], activation: tanh, initializer: {name: default}}
  config: {name: check, env_name: pendulums, device: cpu, num_actors: 8, gamma: 0.99,
           torch_compile: false, mixed_precision: false, normalize_input: false,
           reward_shaper: {scale_value: 0.5}}
""")
PPO = yaml.safe_load("""
params:
  algo: {name: a2c_continuous}
  model: {name: continuous_a2c_logstd}
  network: {name: actor_critic}
  config: {normalize_advantage: true, normalize_value: false, tau: 0.95, learning_rate: 0.001,
           lr_schedule: None, kl_threshold: 0.008, entropy_coef: 0.0, critic_coef: 1, e_clip: 0.2,
           clip_value: false, grad_norm: 1.0, horizon_length: 128, minibatch_size: 128,
           mini_epochs: 4}
""")
SAC = yaml.safe_load("""
params:
  algo: {name: sac}
  model: {name: soft_actor_critic}
  network: {name: soft_actor_critic, log_std_bounds: [-5, 2]}
  config: {batch_size: 64, init_alpha: 1.0, learnable_temperature: true, replay_buffer_size: 1000,
           actor_lr: 0.0005, critic_lr: 0.001, alpha_lr: 0.005}
""")


class Pendulums(IVecEnv):
    def __init__(self, *_, **__):
        self.env = gym.make("Pendulum-v1")

    def get_env_info(self):
        return {
            "observation_space": self.env.observation_space,
            "action_space": self.env.action_space,
        }


def build(config, text):
    runner = Runner()
    runner.load(merged(config, yaml.safe_load(text)))
    return runner.algo_factory.create(runner.algo_name, base_name="run", params=runner.params)


BOTH = {"gamma": lambda agent: agent.gamma, "norm_obs": lambda agent: agent.model.normalize_input}
PPO_READERS = BOTH | {
    "gae_lambda": lambda ppo: ppo.tau,
    "learning_rate": lambda ppo: None if ppo.is_adaptive_lr else rate(ppo.optimizer),
    "ent_coef": lambda ppo: ppo.entropy_coef,
    "target_kl": lambda ppo: ppo.scheduler.kl_threshold,
    "batch_size": lambda ppo: ppo.dataset.minibatch_size,
    "norm_reward": lambda ppo: ppo.model.normalize_value,
}
SAC_READERS = BOTH | {
    "learning_rate": lambda sac: rate(sac.critic_optimizer),
    "ent_coef": lambda sac: None if sac.learnable_temperature else sac.alpha.item(),
    "batch_size": lambda sac: sac.batch_size,
    "tau": lambda sac: sac.critic_tau,
    "norm_reward": lambda sac: sac.rewards_shaper.scale_value == 0.5 * 0.01,
}


def trainers():
    vecenv.register("PENDULUMS", Pendulums)
    env_configurations.register("pendulums", {"vecenv_type": "PENDULUMS"})
    adaptive = merged(PPO, {"params": {"config": {"lr_schedule": "adaptive"}}})
    for name, own, tags, readers in (
        ("PPO", PPO, [], PPO_READERS),
        ("PPO, adaptive", adaptive, [], PPO_READERS),
        ("SAC", SAC, ["losses/c1_loss"], SAC_READERS),
    ):
        config = merged(COMMON, own)
        yield Trainer(name, ["losses/a_loss", *tags], partial(build, config), readers, config)

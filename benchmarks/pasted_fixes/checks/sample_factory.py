"""Sample Factory: its own parser, and its own check of the configuration."""

from functools import partial

import gymnasium as gym
from sample_factory.algo.learning.learner import get_lr_scheduler
from sample_factory.algo.utils.env_info import EnvInfo
from sample_factory.cfg.arguments import parse_full_cfg, parse_sf_args, preprocess_cfg

from benchmarks.pasted_fixes.harness import Trainer

BASE = (
    "--env=check --use_rnn=False --async_rl=False --num_workers=2 --num_envs_per_worker=2 "
    "--batch_size=128 --normalize_returns=False --normalize_input=False"
)
SPACE = gym.spaces.Box(-1, 1, (1,))


def build(options, text):
    flags = f"{BASE} {options} {text}".split()
    parser, _ = parse_sf_args(flags)
    config = parse_full_cfg(parser, flags)
    if not preprocess_cfg(config, EnvInfo(SPACE, SPACE, 1, False, False, None, None, 1)):
        raise ValueError("Sample Factory rejects the configuration")
    return config


READERS = {
    "gamma": lambda config: config.gamma,
    "gae_lambda": lambda config: None if config.with_vtrace else config.gae_lambda,
    "learning_rate": lambda config: (
        config.learning_rate if config.lr_schedule == "constant" else None
    ),
    "ent_coef": lambda config: config.exploration_loss_coeff,
    "target_kl": lambda config: get_lr_scheduler(config).lr_schedule_kl_threshold,
    "batch_size": lambda config: config.batch_size,
    "norm_reward": lambda config: config.normalize_returns or config.reward_scale == 0.01,
    "norm_obs": lambda config: config.normalize_input,
}


def trainers():
    for name, options in (
        ("APPO", ""),
        ("APPO, adaptive", "--lr_schedule=kl_adaptive_epoch"),
        ("APPO, V-trace", "--with_vtrace=True"),
    ):
        yield Trainer(
            name, ["perf/_fps"], partial(build, options), READERS, vars(build(options, ""))
        )

"""ML-Agents: its own parser reads the YAML, and its trainer builds the optimiser."""

from functools import partial

import yaml
from mlagents.plugins.trainer_type import register_trainer_plugins
from mlagents.trainers.behavior_id_utils import BehaviorIdentifiers
from mlagents.trainers.settings import RunOptions
from mlagents_envs import base_env as api

from benchmarks.pasted_fixes.harness import Trainer, merged, rate

OBSERVATION = api.ObservationSpec(
    (4,), (api.DimensionProperty.NONE,), api.ObservationType.DEFAULT, "state"
)
SPEC = api.BehaviorSpec([OBSERVATION], api.ActionSpec.create_continuous(1))
TAGS = {"ppo": "Policy/Epsilon", "poca": "Losses/Baseline Loss", "sac": "Losses/Q1 Loss"}


def build(kind, config, text):
    options = RunOptions.from_dict({"behaviors": {"Agent": merged(config, yaml.safe_load(text))}})
    trainer = kind("Agent", 10, options.behaviors["Agent"], True, False, 0, "results")
    behavior = BehaviorIdentifiers.from_name_behavior_id("Agent?team=0")
    trainer.add_policy(behavior, trainer.create_policy(behavior, SPEC))
    return trainer


def _rate(trainer):
    return rate(getattr(trainer.optimizer, "value_optimizer", None) or trainer.optimizer.optimizer)


READERS = {
    "gamma": lambda trainer: trainer.optimizer.reward_signals["extrinsic"].gamma,
    "gae_lambda": lambda trainer: trainer.hyperparameters.lambd,
    "learning_rate": _rate,
    "ent_coef": lambda trainer: trainer.optimizer.decay_beta.get_value(0),
    "batch_size": lambda trainer: trainer.hyperparameters.batch_size,
    "tau": lambda trainer: trainer.optimizer.tau,
    "learning_starts": lambda trainer: trainer.hyperparameters.buffer_init_steps,
    "norm_reward": lambda trainer: trainer.optimizer.reward_signals["extrinsic"].strength == 0.01,
    "norm_obs": lambda trainer: trainer.policy.actor.network_body.normalize,
}


def trainers():
    kinds, _ = register_trainer_plugins()
    for name, tag in TAGS.items():
        config = {"trainer_type": name}
        build_it = partial(build, kinds[name], config)
        yield Trainer(name.upper(), ["Policy/Entropy", tag], build_it, READERS, config)

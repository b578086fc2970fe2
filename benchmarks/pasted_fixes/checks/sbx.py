"""SBX."""

from functools import partial

import sbx

from benchmarks.pasted_fixes.checks import sb3
from benchmarks.pasted_fixes.harness import Trainer

TAGS = {
    "PPO": ["train/pg_loss", "train/clip_range"],
    "SAC": ["train/learning_rate_critic", "train/ent_coef"],
    "DQN": ["train/qf_mean_value", "rollout/exploration_rate"],
}


def _temperature_or_bonus(model):
    return getattr(model.ent_coef, "ent_coef_init", model.ent_coef)


READERS = {
    **sb3.READERS,
    "learning_rate": lambda model: getattr(model, "qf_learning_rate", model.lr_schedule(1)),
    "ent_coef": _temperature_or_bonus,
}


def trainers():
    for name, tags in TAGS.items():
        yield Trainer(name, ["time/fps", *tags], partial(sb3.build, getattr(sbx, name)), READERS)

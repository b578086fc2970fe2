"""Spells every fix for a run that is described by its tags and its saved configuration."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from gammadoctor.dialects.spell import SetUp, spell, takes_effect
from gammadoctor.dialects.translate import translate
from gammadoctor.model.run import Run, Series
from gammadoctor.settings.documents import flatten
from gammadoctor.settings.surroundings import Surroundings

SCALE = 0.01
# None of these is a library's default.
VALUES = {
    "gamma": 0.96,
    "gae_lambda": 0.83,
    "learning_rate": 1.2e-4,
    "ent_coef": 0.037,
    "target_kl": 0.023,
    "batch_size": 512,
    "norm_reward": True,
    "norm_obs": True,
    "norm_gamma": 0.96,
    "tau": 0.02,
    "target_update_interval": 250,
    "learning_starts": 400,
}


def read(tags, saved=None, files=()):
    """Read a made-up run with these tags and this configuration, in the named files if any."""
    steps = np.arange(1, 11) * 100
    series = Series(steps, np.linspace(1, 2, 10), steps.astype(float))
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root, "project/logs/run")
        folder.mkdir(parents=True)
        for name in files:
            (folder / name).write_text(json.dumps(saved))
        hparams = {} if files else flatten(saved or {})
        run = Run(folder, dict.fromkeys(tags, series), hparams=hparams)
        return translate(run, {}, Surroundings())


def set_up_of(reading):
    return SetUp(reading.spelling, reading.algorithm, reading.settings, reading.saved)


def offered(set_up):
    """List the settings that a fix may change for a run."""
    return [k for k in VALUES if k in set_up.algorithm.settings and takes_effect(set_up, k)]


def fixes(tags, saved, files):
    """Spell each setting that is offered by itself, and then all of them in one fix."""
    set_up = set_up_of(read(tags, saved, files))
    values = {name: VALUES[name] for name in offered(set_up)}
    # The normaliser's gamma is only ever set to the agent's.
    each = [{k: v} if k != "norm_gamma" else {"gamma": v, k: v} for k, v in values.items()]
    return [(changes, spell(set_up, changes, SCALE)) for changes in (*each, values)]


if __name__ == "__main__":
    json.dump(fixes(**json.load(sys.stdin)), sys.stdout)

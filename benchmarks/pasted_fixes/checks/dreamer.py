"""DreamerV3 1.5: its own parser and configuration. The agent, which needs JAX, is not built."""

import importlib
import sys
from importlib.util import find_spec
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.pasted_fixes.harness import Trainer

READERS = {
    "gamma": lambda config: 1 - 1 / config.horizon,
    "gae_lambda": lambda config: config.return_lambda,
    "learning_rate": lambda config: config.model_opt.lr,
    "ent_coef": lambda config: config.actent,
    "batch_size": lambda config: config.batch_size,
}


def trainers():
    package = Path(find_spec("dreamerv3").origin).parent
    sys.path.append(str(package))
    embodied = importlib.import_module("embodied")
    defaults = YAML(typ="safe").load(package / "configs.yaml")["defaults"]

    def build(text):
        return embodied.Flags(embodied.Config(defaults)).parse(text.split())

    yield Trainer("DreamerV3", ["train/extr_critic_critic_opt_loss"], build, READERS, defaults)

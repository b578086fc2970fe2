"""The RL Zoo: its own parser reads the fix, and its experiment manager builds the model."""

import argparse
import shlex
from functools import partial

from rl_zoo3.exp_manager import ExperimentManager
from rl_zoo3.utils import StoreDict

from benchmarks.pasted_fixes.checks.sb3 import CONTRIB_TAGS, READERS, TAGS
from benchmarks.pasted_fixes.harness import Trainer

TASKS = {"PPO": "CartPole-v1", "A2C": "CartPole-v1", "DQN": "CartPole-v1"}


def build(algorithm, text):
    parser = argparse.ArgumentParser()
    parser.add_argument("--hyperparams", nargs="+", action=StoreDict)
    arguments = parser.parse_args(shlex.split(text))
    task = TASKS.get(algorithm, "Pendulum-v1")
    manager = ExperimentManager(
        arguments, algorithm.lower(), task, "logs", hyperparams=arguments.hyperparams, verbose=0
    )
    model, _ = manager.setup_experiment()
    return model


def trainers():
    for name in (*TAGS, "TQC"):
        tags = ["time/fps", {**TAGS, **CONTRIB_TAGS}[name]]
        files = ("config.yml", "args.yml")
        yield Trainer(name, tags, partial(build, name), READERS, {"algo": name.lower()}, files)

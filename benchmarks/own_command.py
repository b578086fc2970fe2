"""What it costs to run a script under gammadoctor, against running it alone.

usage: python benchmarks/own_command.py        (about ten minutes)

A run is timed from its worker's start to its end, so its workspace, the guard, the Recorder and
the checkpoints all count. Both have one thread. The launch, which a job pays once, is given apart.
"""

import os
import subprocess
import sys
import time

from common import scratch_home

import gammadoctor
from gammadoctor.jobs import progress

SCRIPTS = {
    "PPO, CartPole-v1, 60,000 steps": 'PPO("MlpPolicy", "CartPole-v1", **LOG).learn(60_000)',
    "A2C, 8 of CartPole-v1, 250,000 steps": (
        'A2C("MlpPolicy", make_vec_env("CartPole-v1", 8), **LOG).learn(250_000)'
    ),
    "SAC, Pendulum-v1, 3,000 steps": 'SAC("MlpPolicy", "Pendulum-v1", **LOG).learn(3000)',
}
HEAD = """from stable_baselines3 import *
from stable_baselines3.common.env_util import make_vec_env
LOG = dict(seed=0, tensorboard_log="runs")
"""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
ROUNDS = 3


def alone(project):
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "train.py"], cwd=project, env=os.environ | ONE_THREAD, check=True
    )
    return time.perf_counter() - began


def as_a_job(project):
    began = time.perf_counter()
    request = gammadoctor.Request("train", [sys.executable, "train.py"], project)
    job = gammadoctor.launch(request)
    launched = time.perf_counter()
    while (now := progress.of_id(job)).active:
        time.sleep(0.1)
    assert now.state == "finished", now.error
    return time.perf_counter() - launched, launched - began


if __name__ == "__main__":
    with scratch_home() as folder:
        (project := folder / "project").mkdir()
        for name, line in SCRIPTS.items():
            (project / "train.py").write_text(f"{HEAD}{line}.save('model')\n")
            rounds = [(alone(project), *as_a_job(project)) for _ in range(ROUNDS)]
            own, ours, launch = map(min, zip(*rounds, strict=True))
            print(
                f"{name}: {own:.1f} s alone, {ours:.1f} s as a job ({ours / own - 1:+.1%}); "
                f"launch {launch:.1f} s"
            )

"""What it costs to run a script under gammadoctor, against running it alone.

usage: python benchmarks/own_command.py        (Linux, two cores, about ten minutes)

A run is timed from its worker's start to its end, so its workspace, the guard, the Recorder and
the checkpoints all count. The launch, which a job pays once, is given apart. The two run at the
same time, on a core each, and swap cores each round, so that a busy machine slows both alike.
"""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from common import scratch_home

import gammadoctor
from gammadoctor.jobs import progress
from gammadoctor.worker.protocol import read_status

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
ROUNDS = 4
CORES = sorted(os.sched_getaffinity(0))[:2]


def alone(project, core):
    os.sched_setaffinity(0, [core])  # Of this thread, and so of its child.
    began = time.time()
    subprocess.run(
        [sys.executable, "train.py"], cwd=project, env=os.environ | ONE_THREAD, check=True
    )
    return time.time() - began


def side_by_side(project, cores):
    """Return the seconds of the script alone, of the job's run, and of the job's launch."""
    os.sched_setaffinity(0, cores[:1])
    began = time.time()
    job = gammadoctor.launch(gammadoctor.Request("train", [sys.executable, "train.py"], project))
    launched = time.time()
    with ThreadPoolExecutor() as pool:
        own = pool.submit(alone, project, cores[1]).result()
    while (now := progress.of_id(job)).active:
        time.sleep(0.5)
    assert now.state == "finished", now.error
    return own, read_status(now.runs[0].folder)["updated"] - launched, launched - began


if __name__ == "__main__":
    with scratch_home() as folder:
        (project := folder / "project").mkdir()
        for name, line in SCRIPTS.items():
            (project / "train.py").write_text(f"{HEAD}{line}.save('model')\n")
            rounds = [side_by_side(project, CORES[:: (-1) ** n]) for n in range(ROUNDS)]
            own, ours, launch = map(statistics.mean, zip(*rounds, strict=True))
            each = ", ".join(f"{b / a - 1:+.1%}" for a, b, _ in rounds)
            print(
                f"{name}: {own:.1f} s alone, {ours:.1f} s as a job ({ours / own - 1:+.1%}; "
                f"rounds {each}); launch {launch:.1f} s",
                flush=True,
            )

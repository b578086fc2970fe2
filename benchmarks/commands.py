"""The remaining commands and the Python API, on small and large inputs, cold and warm.

usage: python benchmarks/commands.py        (about a minute)
"""

import shutil
import sys

import logs
import numpy as np
from common import COMMAND, fastest, measure, scratch_home

import gammadoctor


def main(scratch):
    one, many = logs.many(scratch / "one", 1), logs.many(scratch / "many", 1000)
    for seed in (0, 1):
        rewards = np.random.default_rng(seed).normal(size=100_000)
        np.savetxt(scratch / f"{seed}.csv", rewards, "%.4f", header="reward", comments="")
    api = "import sys, gammadoctor; gammadoctor.diagnose(sys.argv[1])"
    for title, command in {
        "--help": [*COMMAND, "--help"],
        "horizon": [*COMMAND, "horizon", 0.99],
        "compare, typed": [*COMMAND, "compare", "10", "0*5,20"],
        "compare, two files of 100,000 steps": [
            *COMMAND,
            "compare",
            scratch / "0.csv",
            scratch / "1.csv",
        ],
        "probe CartPole-v1": [*COMMAND, "probe", "CartPole-v1"],
        "probe, 1M steps of Pendulum-v1": [*COMMAND, "probe", "Pendulum-v1", "--episodes", 5000],
        "jobs": [*COMMAND, "jobs"],
        "export, one run": [*COMMAND, "export", one],
        "HTML report, one run": [*COMMAND, "diagnose", one, "--format", "html"],
        "HTML report, 1,000 runs": [*COMMAND, "diagnose", many, "--format", "html"],
        "Python, import and diagnose one run": [sys.executable, "-c", api, one],
    }.items():
        shutil.rmtree(scratch / "home", ignore_errors=True)
        cold = measure(command, 1)[0]
        print(
            f"{title}: {cold:.2f} s with nothing compiled, then "
            f"{measure(command, 1 if cold > 4 else 3)[0]:.2f} s"
        )
    print(f"Python, a further call: {1000 * fastest(lambda: gammadoctor.diagnose(one)):.1f} ms")


if __name__ == "__main__":
    with scratch_home() as folder:
        main(folder)

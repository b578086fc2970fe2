"""How far `cure --search` gets from the baseline to the tuned return, and how soon.

usage: python benchmarks/search.py [CASE ...]        (over an hour; needs gymnasium[mujoco])

The baseline, the winner and the tuned settings are all scored on the same three fresh seeds.
"""

import sys
import time

from common import gammadoctor, scratch_home
from search_cases import CASES


def options(case, more=""):
    settings = (f"--set={each}" for each in f"{case.baseline} {more}".split())
    return case.environment, "--steps", case.steps, *settings, "--wait"


def measure(name):
    case, began = CASES[name], time.perf_counter()
    job = gammadoctor("cure", *options(case), "--search")
    minutes, runs = (time.perf_counter() - began) / 60, job["search"]["steps_used"] / case.steps
    for each in job["search"]["tried"]:
        print("   ", *(each[key] for key in ("name", "steps", "score", "result", "changes")))
    print(f"{name}: {job['summary']} It took {runs:.1f} runs' steps, and {minutes:.1f} min in all.")
    base, found = job["arms"][0], job["arms"][-1]
    print(f"    baseline {base['returns']}, winner {found['returns']}", flush=True)
    seeds = "--seed", job["seeds"][0], "--seeds", 3
    tuned = gammadoctor("train", *options(case, case.tuned), *seeds)["arms"][0]
    share = (found["mean"] - base["mean"]) / (tuned["mean"] - base["mean"])
    print(
        f"    tuned {tuned['returns']}: {share:.0%} of the way to {tuned['mean']:.4g}", flush=True
    )


if __name__ == "__main__":
    with scratch_home():
        for name in sys.argv[1:] or CASES:
            measure(name)

"""Put the first prescription for each broken demo run to a trial, and one run against itself.

usage: python benchmarks/cures.py

It takes about a quarter of an hour on two cores, and needs the `train` extra.
"""

import json

from common import gammadoctor, scratch_home

from gammadoctor.folders import resource
from gammadoctor.trials import statistics

BROKEN = (
    "pendulum-raw-rewards",
    "pendulum-gamma-0.9999",
    "pendulum-gamma-0.3",
    "cartpole-learning-rate",
    "cartpole-reward-x1000",
    "pendulum-entropy-bonus",
)


def main():
    for name in BROKEN:
        run = resource("demo") / name
        env = json.loads((run / "settings.json").read_text())["env"]
        first = gammadoctor("diagnose", run)["runs"][0]["fixes"][0]
        trial = gammadoctor("cure", env, "--from-run", run, "--wait")
        baseline, fix = trial["arms"][:2]
        assert fix["name"] == first["id"]
        print(
            f"{name}: {fix['changes']}: {baseline['mean']:.4g} -> {fix['mean']:.4g}, "
            f"{fix['gain']['verdict']} (bound {fix['gain']['lower']:.4g}, "
            f"{len(trial['arms']) - 1} arms)",
            flush=True,
        )
    run = resource("demo") / "cartpole-healthy"
    options = ("--from-run", run, "--steps", 20_000, "--seeds", 6, "--wait")
    scores = gammadoctor("train", "CartPole-v1", *options)["arms"][0]["returns"]
    for one, other in ((scores[:3], scores[3:]), (scores[3:], scores[:3])):
        gain = statistics.gain(one, other, 1, statistics.least_gain(one))
        print(f"against itself: {one} and {other}: {gain.verdict}")


if __name__ == "__main__":
    with scratch_home():
        main()

"""Summaries of runs made by hand, to join and to compare."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gammadoctor.diagnosis import siblings, trainings
from gammadoctor.diagnosis.summary import Course, Ends, Summary
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.signals import SignalName


def part(number, first=1000, std=(1.0, 0.5), returns=None, pause=1):
    """The folder PPO_<number>, with 100 points that are 1,000 steps apart."""
    begun = (number - 1) * (100 + pause)
    return Summary(
        (Path(f"/logs/PPO_{number}"), 1, ""),
        f"PPO_{number}",
        ("Stable-Baselines3", "PPO"),
        "steps",
        Outcome.LEARNED,
        (begun, begun + 100),
        (int(first), int(first) + 99_000, 1000),
        Ends(SignalName.STD, *((0.5, 0.4) if first > 1000 and std == (1.0, 0.5) else std)),
        Ends(SignalName.RETURN, *(returns or (100 * number - 80, 100 * number + 20))),
        {},
        "",
        {},
    )


def one_point(number, mean):
    return replace(part(number, returns=(mean, mean)), carried=None, steps=(2048, 2048, 2048))


def are_one(*parts):
    return trainings.chains(parts) == [list(parts)]


def course(start, end, noise=0):
    """A measure that reaches its end halfway, and zigzags by `noise` about its path."""
    rows = np.arange(32)
    means = start + (end - start) * np.minimum(rows / 16, 1) + noise * (-1) ** rows
    return Course(start, 1000.0 * (rows + 1), means)


def trails(own, other, task="Hopper-v5"):
    runs = [
        replace(part(number), courses={SignalName.RETURN: each}, environment=task)
        for number, each in enumerate((own, other), 1)
    ]
    return runs[0] in siblings.trailing(runs)

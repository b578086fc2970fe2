"""Checks, in the logs of a trainer other than SB3, that every change and seed took effect."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from gammadoctor.dialects.keys import COMMON_KEYS
from gammadoctor.dialects.translate import Reading
from gammadoctor.jobs.job import Arm, Edit, Job, Way
from gammadoctor.model.run import Value
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, literal
from gammadoctor.settings.embedded import embedded
from gammadoctor.trials import edits, watching

Readings = Mapping[tuple[str, int], Reading]  # By arm and seed.

_MAY_RESCALE = {"norm_reward", "clip_reward", "gamma", "norm_gamma"}
_SCALE_RATIO = 2  # Before they have learned, two arms' returns differ by less.
_EARLY_SHARE = 0.01
_NOT_OF_LEARNING = (SignalName.LEARNING_RATE, SignalName.EXPLORATION_RATE)


def fault(job: Job, readings: Readings) -> str:
    """Say why the runs cannot be compared; nothing if they can."""
    assert job.command
    for arm in job.arms:
        own = [readings[arm.name, seed] for seed in job.seeds if (arm.name, seed) in readings]
        made = {(e.way, e.name): e for e in (*job.command.base.edits, *arm.edits)}.values()
        for edit in made if own else ():
            if (logged := _logged(edit, own[0])) is not None and _differs(logged, edit.value):
                return (
                    f"{edit.name} = {literal(edit.value)} did not reach the runs of {arm.name}: "
                    f"their log has {literal(logged)}."
                )
        if any(_are_the_same(a, b) for a, b in combinations(own, 2)):
            return (
                f"Two seeds of {arm.name} logged the very same numbers, so the seed did not reach "
                "the script. Put {seed} where it takes one."
            )
    for arm in job.arms[1:]:
        keys = [((job.arms[0].name, seed), (arm.name, seed)) for seed in job.seeds]
        pairs = [(readings[a], readings[b]) for a, b in keys if a in readings and b in readings]
        if pairs and all(_are_the_same(a, b) for a, b in pairs):
            names = ", ".join(name for name in arm.changes if name != "norm_gamma")
            return (
                f"{names} did not reach the runs of {arm.name}, or had no effect "
                f"in these steps: they logged the very numbers of {job.arms[0].name}."
            )
        if said := _rescaled(arm, pairs):
            return said
    return ""


def unconfirmed(job: Job, readings: Readings) -> list[str]:
    """List the changes that no log records, and that only the curves can vouch for."""
    found = (
        edit.name
        for (name, _), reading in readings.items()
        for arm in job.arms
        for edit in arm.edits
        if arm.name == name and edit.way != Way.SWITCH and _logged(edit, reading) is None
    )
    return list(dict.fromkeys(found))


def _logged(edit: Edit, reading: Reading) -> Value:
    """Find what a run wrote into its log for an edit's name. A file beside it proves nothing."""
    names = (
        COMMON_KEYS.get(edit.name, ()) if edit.way == Way.PLACEHOLDER else [edits.plain(edit.name)]
    )
    values = (each for document in embedded(reading.run) for each in document.values.items())
    found = (value for path, value in values if edits.plain(path) in names)
    return None if edit.way == Way.SWITCH else next(found, None)


def _differs(logged: Value, wanted: Value) -> bool:
    try:
        return not math.isclose(float(str(logged)), float(str(wanted)), rel_tol=1e-5)
    except ValueError:
        return str(logged).lower() != str(wanted).lower()


def _are_the_same(one: Reading, other: Reading) -> bool:
    """Whether all that they learned from is equal, and is more than constants."""
    names = [name for name in one.signals if name not in _NOT_OF_LEARNING]
    pairs = [
        (one.signals[n].series.values, other.signals[n].series.values)
        for n in names
        if n in other.signals
    ]
    varies = any(len(np.unique(values)) > 2 for values, _ in pairs)
    return varies and all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def _rescaled(arm: Arm, pairs: Sequence[tuple[Reading, Reading]]) -> str:
    """A trainer may log its return after normalising or discounting it."""
    if _MAY_RESCALE.isdisjoint(arm.changes) or not pairs:
        return ""
    is_gamma_alone = {"norm_reward", "clip_reward"}.isdisjoint(arm.changes)
    if is_gamma_alone and not all(_opens_early(each) for pair in pairs for each in pair):
        return ""
    low, high = sorted(([_opening(pair[side]) for pair in pairs] for side in (0, 1)), key=max)
    if not min(high) > _SCALE_RATIO * max(low) > 0:
        return ""
    first, own = (
        figure(float(np.mean([_opening(pair[side]) for pair in pairs]))) for side in (0, 1)
    )
    return (
        f"The returns of {arm.name} are on another scale: before any learning their size is {own}, "
        f"against {first}. The script must log the raw return."
    )


def _opening(reading: Reading) -> float:
    name = watching.return_of(reading)
    values = reading.signals[name].series.values if name else np.zeros(1)
    return float(np.mean(np.abs(values[: _opening_points(len(values))])))


def _opens_early(reading: Reading) -> bool:
    """Whether its first returns were logged before much can have been learned."""
    name = watching.return_of(reading)
    steps = reading.signals[name].series.steps if name else np.zeros(1)
    return bool(steps[_opening_points(len(steps)) - 1] <= _EARLY_SHARE * steps[-1])


def _opening_points(points: int) -> int:
    return min(10, max(1, points // 100))

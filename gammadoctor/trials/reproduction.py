"""Whether a trial's baseline behaved like the run that it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gammadoctor.jobs.job import Origin
from gammadoctor.model.diagnosis import Diagnosis, Outcome
from gammadoctor.model.run import Floats, Series
from gammadoctor.model.signals import SignalName

_POINTS, _STRETCHES = 200, 4
# How far the run may lie outside the baseline's seeds: the greatest of these.
SEED_SPREADS = 3  # A fourth seed often lies this far from three.
SHARE_OF_RANGE = 0.25  # Of all the curves, from their lowest to their highest.
SHARE_OF_LEVEL = 0.1


@dataclass(frozen=True)
class Reproduction:
    """The run's mean and the baseline's, over the last stretch that decided it."""

    holds: bool
    begin: int
    end: int
    theirs: float
    ours: float


def origin_of(diagnosis: Diagnosis) -> Origin:
    """Keep what a job needs of the run that it begins from, which may later be deleted."""
    run, signals = diagnosis.run, diagnosis.signals
    name = next((n for n in (SignalName.RETURN, SignalName.EVAL_RETURN) if n in signals), None)
    steps, values = _thinned(signals[name].series) if name else (np.empty(0), np.empty(0))
    diverged = diagnosis.outcome == Outcome.NON_FINITE
    return Origin(
        str(run.path.resolve()),
        run.name,
        run.attempt,
        name or "",
        steps.tolist(),
        values.tolist(),
        diverged,
    )


def counted_from(origin: Origin, step: int) -> Origin:
    """Count a run's steps from where a loaded model takes up the training."""
    kept = [
        (at - step, value)
        for at, value in zip(origin.steps, origin.values, strict=True)
        if at > step
    ]
    return replace(origin, steps=[at for at, _ in kept], values=[value for _, value in kept])


def compare(origin: Origin, seeds: Sequence[Series], any_diverged: bool) -> Reproduction | None:
    """Compare them over the steps that they share; None if they share too few."""
    own = np.array(origin.steps), np.array(origin.values)
    curves = [each for each in map(_thinned, seeds) if len(each[0])]
    if not curves or not len(own[0]):
        return None
    begin = max(steps[0] for steps, _ in (own, *curves))
    end = min(own[0][-1], float(np.median([steps[-1] for steps, _ in curves])))
    if end < begin:
        return None
    edges = np.linspace(begin, end, _STRETCHES + 1)
    grid = np.array([np.linspace(a, b, 25) for a, b in pairwise(edges)])
    points = np.array([np.interp(grid, *each) for each in (own, *curves)])
    theirs, ours = points[0].mean(axis=1), points[1:].mean(axis=2)
    spread = ours.std(axis=0, ddof=1) if len(ours) > 1 else np.ptp(points.mean(axis=2)) / 6
    allowed = np.max(
        np.broadcast_arrays(
            SEED_SPREADS * spread,
            SHARE_OF_RANGE * np.ptp(points.mean(axis=2)),
            SHARE_OF_LEVEL * np.abs(theirs),
            np.median(points.std(axis=2), axis=0) * 2,  # A curve's own noise.
        ),
        axis=0,
    )
    apart = np.maximum(theirs - ours.max(axis=0), ours.min(axis=0) - theirs) > allowed
    outlived = min(steps[-1] for steps, _ in curves) > 1.5 * own[0][-1]
    fails = apart[-1] or apart.sum() > 1 or (origin.diverged and outlived and not any_diverged)
    at = int(np.flatnonzero(apart)[-1]) if fails and apart.any() else _STRETCHES - 1
    return Reproduction(
        not fails, int(edges[at]), int(edges[at + 1]), float(theirs[at]), float(ours[:, at].mean())
    )


def _thinned(series: Series) -> tuple[Floats, Floats]:
    series = series[np.isfinite(series.values)]
    parts = np.array_split(np.arange(len(series)), min(len(series), _POINTS)) if len(series) else []
    steps, values = (
        [each[part].mean() for part in parts] for each in (series.steps, series.values)
    )
    return np.array(steps), np.array(values)

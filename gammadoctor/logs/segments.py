"""Cuts a file where its steps start over, as when one writer outlives a training."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gammadoctor.model.run import Ints, Series

# Parallel environments report episodes a little out of order, all the time. A restart is rare,
# goes back a long way, and stays back.
_MOST_BACKWARD_SHARE = 0.1
_LEAST_JUMP_IN_SPACINGS = 8
_LEAST_POINTS_REPLAYED = 4
_MOST_CUTS = 1000

SPACING_SAMPLE = 10_000


@dataclass(frozen=True)
class Segment:
    """Points that one writer logged without starting over, in the order written."""

    scalars: Mapping[str, Series]

    @cached_property
    def first_time(self) -> float:
        return min(float(series.wall_times[0]) for series in self.scalars.values())

    @cached_property
    def last_time(self) -> float:
        return max(float(series.wall_times[-1]) for series in self.scalars.values())


def spacing(steps: Ints) -> float:
    """The usual distance between one step and the next higher one."""
    gaps = np.diff(steps[:SPACING_SAMPLE].astype(float))
    return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 0.0


def jitter(steps: Ints) -> float:
    """How far steps fall behind the highest before them without that being a restart."""
    if (steps[1:] >= steps[:-1]).all():
        return 0.0
    return float((np.maximum.accumulate(steps).astype(float) - steps).max())


def cut(scalars: Mapping[str, Series]) -> list[Segment]:
    """Split one file's points wherever most of its tags start over."""
    cuts = {tag: _restarts(series.steps) for tag, series in scalars.items()}
    votes = Counter(len(cuts[tag]) for tag, series in scalars.items() if len(series) > 2)
    count = max(sorted(votes), key=votes.__getitem__, default=0)
    if not 0 < count <= _MOST_CUTS:
        return [Segment(scalars)] if scalars else []
    # Tags that are logged too seldom to show every restart are cut by the clock.
    times = np.min([scalars[tag].wall_times[at] for tag, at in cuts.items() if len(at) == count], 0)
    pieces: list[dict[str, Series]] = [{} for _ in range(count + 1)]
    for tag, series in scalars.items():
        at = cuts[tag]
        if len(at) != count:
            at = sorted(np.searchsorted(np.fmax.accumulate(series.wall_times), times).tolist())
        for piece, (start, end) in zip(pieces, pairwise([0, *at, len(series)]), strict=True):
            if end > start:
                piece[tag] = series[start:end]
    return [Segment(piece) for piece in pieces]


def _restarts(steps: Ints) -> list[int]:
    backward = steps[1:] < steps[:-1]
    if not 0 < np.count_nonzero(backward) <= _MOST_BACKWARD_SHARE * len(steps):
        return []
    at = np.flatnonzero(backward) + 1
    far = steps[at - 1].astype(float) - steps[at] >= _LEAST_JUMP_IN_SPACINGS * spacing(steps)
    later = at + _LEAST_POINTS_REPLAYED - 1
    stays = (later < len(steps)) & (steps[np.minimum(later, len(steps) - 1)] < steps[at - 1])
    # A single point far ahead of its neighbours is followed by a fall, too.
    was_there = steps[np.maximum(at - 2, 0)] > steps[at]
    return [int(index) for index in at[far & stays & was_there]]

"""Finds the tables that record the same training as a given run, without trying every pair."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gammadoctor.logs.tables import monitor
from gammadoctor.logs.tables.filling import agreement, distinct_points, ended, fits
from gammadoctor.logs.tables.kinds import Kind
from gammadoctor.logs.tables.sources import Source
from gammadoctor.model.run import Ints, Run, Series

EVENT_LOG = 0  # Ranks before every `Kind`.

_SAMPLES, _CURVES_SAMPLED = 8, 3
_MOST_TABLES_WITH_A_POINT = 64  # A point that more tables share tells nothing.
_END_WITHIN_SECONDS = 30
_MOST_ENDING_TOGETHER = 64
_LEVELS_UP, _LEVELS_DOWN = 2, 3
_NAMES_NO_RUN = re.compile(
    r"([-_]?(eval\w*|results?|logs?|monitors?|best|models?|checkpoints?|train(ing)?))+",
    re.IGNORECASE,
)
_TELLS_TRAININGS_APART = re.compile(r"loss|rew|return|score", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A run read from tables, which may yet turn out to repeat another."""

    source: Source
    run: Run


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some points of one of a candidate's curves."""

    of: Candidate
    size: int


class Matcher:
    """Hands out each candidate once, to the first run that it proves to belong to."""

    def __init__(self, candidates: Sequence[Candidate], event_folders: Collection[Path]) -> None:
        self.unclaimed = set(candidates)
        self._by_sample: dict[int, list[_Sample]] = {}
        for each in candidates if len(candidates) + len(event_folders) > 1 else ():
            for keys in _samples(each.run):
                sample = _Sample(each, len(keys))
                for key in keys:
                    self._by_sample.setdefault(key, []).append(sample)
        self._samples = np.array(sorted(self._by_sample), np.uint64)
        monitors = (c for c in candidates if c.source.kind is Kind.MONITOR and c.run.launches)
        self._monitors = sorted(monitors, key=lambda each: ended(each.run))
        self._ends = [ended(each.run) for each in self._monitors]
        self._neighbours = _neighbours(candidates, event_folders)

    def claim(self, run: Run, rank: int) -> list[Candidate]:
        """Take the unclaimed candidates of a later kind than `rank` that are of this training."""
        claimed = []
        for each in self._evident(run):
            if each in self.unclaimed and each.source.kind > rank:
                self.unclaimed.remove(each)
                claimed.append(each)
        return claimed

    def _evident(self, run: Run) -> Iterator[Candidate]:
        yield from self._with_equal_points(run)
        yield from (each for each in self._with_its_means(run) if agreement(run, each.run))
        if run.launches:
            first = bisect_left(self._ends, ended(run) - _END_WITHIN_SECONDS)
            last = bisect_right(self._ends, ended(run) + _END_WITHIN_SECONDS)
            for each in self._monitors[first : min(last, first + _MOST_ENDING_TOGETHER)]:
                if each.run is not run and fits(run, each.run):
                    yield each
        for each, is_plainly_its_folder in self._neighbours.get(run.path, ()):
            if each.run is run or each not in self.unclaimed:
                continue
            if is_plainly_its_folder:
                if fits(run, each.run):
                    yield each
            elif agreement(run, each.run):
                yield each

    def _with_its_means(self, run: Run) -> Iterator[Candidate]:
        """Find the Monitors whose running mean takes the values that SB3 logged at other steps."""
        if monitor.RETURN not in run.scalars or not self._monitors:
            return
        means, owners = self._means
        wanted = _single(distinct_points(run.scalars[monitor.RETURN], _SAMPLES))
        votes: Counter[int] = Counter()
        for left, right in zip(
            means.searchsorted(wanted), means.searchsorted(wanted, "right"), strict=True
        ):
            votes.update(owners[left:right][:_MOST_TABLES_WITH_A_POINT].tolist())
        found = (self._monitors[n] for n, count in votes.items() if 2 * count > _SAMPLES)
        yield from (each for each in found if each in self.unclaimed and each.run is not run)

    @cached_property
    def _means(self) -> tuple[NDArray[np.float32], Ints]:
        """Every value of each Monitor's mean return, sorted, and the number of that Monitor."""
        each = [np.unique(_single(c.run.scalars[monitor.RETURN])) for c in self._monitors]
        means, owners = np.concatenate(each), np.repeat(np.arange(len(each)), list(map(len, each)))
        order = means.argsort()
        return means[order], owners[order]

    def _with_equal_points(self, run: Run) -> Iterator[Candidate]:
        if not len(self._samples):
            return
        hits: set[int] = set()
        for series in run.scalars.values():
            keys = _keys(series)
            nearest = np.minimum(self._samples.searchsorted(keys), len(self._samples) - 1)
            hits.update(keys[self._samples[nearest] == keys].tolist())
        votes: Counter[_Sample] = Counter()
        for key in hits:
            sharing = self._by_sample[key]
            while sharing and sharing[-1].of not in self.unclaimed:
                sharing.pop()
            votes.update(sharing[-_MOST_TABLES_WITH_A_POINT:])
        yield from (sample.of for sample, count in votes.items() if 2 * count > sample.size)


def _samples(run: Run) -> list[set[int]]:
    """Choose a few points from each of the curves that best tell the run from others."""

    def how_telling(tag: str) -> tuple[bool, int]:
        variety = len(np.unique(run.scalars[tag].values[:100]))
        return variety > 1 and bool(_TELLS_TRAININGS_APART.search(tag)), variety

    best, *others = sorted(run.scalars, key=how_telling, reverse=True)[:_CURVES_SAMPLED]
    tags = [best, *(tag for tag in others if how_telling(tag) > (True, _SAMPLES))]
    return [set(_keys(distinct_points(run.scalars[tag], _SAMPLES)).tolist()) for tag in tags]


def _keys(series: Series) -> NDArray[np.uint64]:
    """Pack each step with its value in single precision, which is how event files store it."""
    bits = _single(series).view(np.uint32)
    return np.asarray(series.steps.astype(np.uint64) << np.uint64(32) | bits.astype(np.uint64))


def _single(series: Series) -> NDArray[np.float32]:
    with np.errstate(all="ignore"):
        return series.values.astype(np.float32)


def _neighbours(
    candidates: Sequence[Candidate], event_folders: Collection[Path]
) -> dict[Path, list[tuple[Candidate, bool]]]:
    """List, for each run path, the candidates that have no other run as near.

    With each goes whether it lies in or above that folder, or in one such as `eval` beside it.
    """
    beneath: dict[Path, dict[int, set[Path]]] = {}
    ranked = [(path, EVENT_LOG) for path in event_folders]
    for path, rank in ranked + [(each.run.path, each.source.kind) for each in candidates]:
        for folder in (path, *path.parents[:_LEVELS_DOWN]):
            beneath.setdefault(folder, {}).setdefault(rank, set()).add(path)
    neighbours: dict[Path, list[tuple[Candidate, bool]]] = {}
    for each in candidates:
        path, kind = each.run.path, each.source.kind
        for folder in (path, *path.parents[:_LEVELS_UP]) if kind is not Kind.EXPORT else ():
            best = min(beneath[folder])
            if best >= kind:
                continue
            if len(beneath[folder][best]) == len(beneath[folder][kind]) == 1:
                (host,) = beneath[folder][best]
                is_plain = all(map(_NAMES_NO_RUN.fullmatch, path.relative_to(folder).parts))
                neighbours.setdefault(host, []).append((each, is_plain))
            break
    return neighbours

"""Sorts a folder's files into attempts, and joins each attempt's files into one run.

Tags are compared one by one, because a file can count steps, epochs and seconds side by side.
"""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

import numpy as np

from gammadoctor.logs.file_order import FileData, in_training_order
from gammadoctor.logs.segments import SPACING_SAMPLE, Segment, cut, jitter, spacing
from gammadoctor.model.run import Ints, Run, Series

_NEAR_START_SPACINGS, _NEAR_START_SHARE = 1.5, 0.02
_SPARSER = 1.5
_FIRST_POINT_SPACINGS = 2  # Stable-Baselines3 logs its first losses after the second rollout.
_MOST_FALSE_STARTS = 100
_MOST_RESTARTS_NAMED = 5


class _Relation(Enum):
    """Where a tag's new points begin, against those that it has."""

    CONTINUES = auto()
    REWINDS = auto()
    STARTS_OVER = auto()


class _Curve:
    """One tag's points within an attempt. Adding to it takes time only for the points it moves.

    Attributes:
        parts: Each in step order, and none empty.
    """

    def __init__(self, series: Series) -> None:
        self.parts: list[Series] = []
        self.abandoned: list[Series] = []
        self.restarts: list[int] = []
        self._highest: list[int] = []  # The highest step up to and including each part.
        self._early_steps = [series.steps]
        self._early_count = len(series)
        self._spacing, self._spacing_count = 0.0, 0
        ordered = series.in_step_order()
        self._jitter = 0.0 if ordered is series else jitter(series.steps)
        self._start = int(ordered.steps[0])
        self._append(ordered)

    @property
    def last(self) -> int:
        return self._highest[-1]

    def relation(self, new: Series) -> _Relation:
        first = int(new.steps[0])
        if self._is_sparser_fresh_start(new.steps):
            return _Relation.STARTS_OVER
        if first >= self.last:
            return _Relation.CONTINUES
        span = self.last - self._start
        near = max(_NEAR_START_SPACINGS * self._usual_spacing(), _NEAR_START_SHARE * span)
        disorder = 2 * max(self._jitter, jitter(new.steps))
        if first - self._start <= min(near, span / 2):
            return _Relation.STARTS_OVER
        return _Relation.CONTINUES if self.last - first <= disorder else _Relation.REWINDS

    def extend(self, new: Series, supersede: bool) -> None:
        first = int(new.steps.min())
        if supersede:
            self._abandon_from(first)
        else:
            self._jitter = max(self._jitter, self.last - first)
        self._jitter = max(self._jitter, jitter(new.steps))
        self._start = min(self._start, first)
        if self._early_count < SPACING_SAMPLE:
            self._early_steps.append(new.steps)
            self._early_count += len(new)
        self._append(new.in_step_order())

    def _is_sparser_fresh_start(self, steps: Ints) -> bool:
        """Whether the steps count from zero, and begin late only because they are far apart."""
        first = int(steps[0])
        if first <= self._start or first * (len(steps) - 1) > 4 * (int(steps.max()) - first):
            return False  # It is not late, or is many spacings from zero: spare working them out.
        gap, usual = spacing(steps), self._usual_spacing()
        if not (0 < _SPARSER * usual <= gap and first <= _FIRST_POINT_SPACINGS * gap):
            return False
        # Beyond the old end, only steps that are whole multiples show where the count began.
        return first < self.last or (first % gap == 0 and first - self.last not in (0, gap))

    def _usual_spacing(self) -> float:
        if self._early_count >= 2 * self._spacing_count:
            self._spacing = spacing(np.concatenate(self._early_steps))
            self._spacing_count = self._early_count
        return self._spacing

    def whole(self) -> Series:
        """Return all its points, in step order."""
        return self.parts[0] if len(self.parts) == 1 else Series.joined(self.parts).in_step_order()

    def _abandon_from(self, step: int) -> None:
        count = bisect_left(self._highest, step)
        if touched := self.parts[count:]:
            del self.parts[count:], self._highest[count:]
            tail = touched.pop()
            if touched:
                at = int(touched[0].steps.searchsorted(step))
                if at and all(each.steps[0] >= step for each in (*touched[1:], tail)):
                    self._append(touched[0][:at])  # A long first part is not copied.
                    touched[0] = touched[0][at:]
                tail = Series.joined([*touched, tail]).in_step_order()
            at = int(tail.steps.searchsorted(step))
            if at:
                self._append(tail[:at])
            self.abandoned.append(tail[at:])
        self.restarts.append(step)

    def _append(self, part: Series) -> None:
        self.parts.append(part)
        self._highest.append(max([*self._highest[-1:], int(part.steps[-1])]))


@dataclass
class _Attempt:
    first_time: float
    last_time: float
    curves: dict[str, _Curve] = field(default_factory=dict)
    files: deque[FileData] = field(default_factory=deque)
    notices: list[str] = field(default_factory=list)

    def relations(self, segment: Segment) -> dict[str, _Relation]:
        shared = (tag for tag in segment.scalars if tag in self.curves)
        return {tag: self.curves[tag].relation(segment.scalars[tag]) for tag in shared}

    def reaches(self, segment: Segment) -> bool:
        """Whether it got about as far as the segment's beginning."""
        close = [
            self.curves[tag].last + 2 * spacing(series.steps) >= int(series.steps[0])
            for tag, series in segment.scalars.items()
            if tag in self.curves
        ]
        return 2 * sum(close) > len(close)

    def add(self, file: FileData, segment: Segment) -> None:
        relations = self.relations(segment)
        back = [tag for tag, relation in relations.items() if relation != _Relation.CONTINUES]
        # A writer that carries on after this one began was not replaced by it.
        rewinds = 2 * len(back) > len(relations) and not self._alongside(segment)
        if rewinds:
            tag = max(back, key=lambda tag: len(segment.scalars[tag]))
            self.notices.append(
                f"Restarted from step {segment.scalars[tag].steps.min():,} after reaching "
                f"{self.curves[tag].last:,}. The newer points are used."
            )
        for tag, series in segment.scalars.items():
            if tag in self.curves:
                self.curves[tag].extend(series, rewinds and relations[tag] != _Relation.CONTINUES)
            else:
                self.curves[tag] = _Curve(series)
        self.last_time = max(self.last_time, segment.last_time)
        if not self.files or self.files[-1] is not file:
            self.files.append(file)

    def _alongside(self, segment: Segment) -> bool:
        overlap = min(self.last_time, segment.last_time) - max(self.first_time, segment.first_time)
        return overlap > 0.5 * (segment.last_time - segment.first_time) > 0


def assemble(folder: Path, files: Sequence[FileData]) -> list[Run]:
    """The folder's runs, oldest first. There are none if no file holds a scalar."""
    attempts: list[_Attempt] = []
    ordered = in_training_order(files)
    for file in ordered:
        for segment in cut(file.scalars):
            attempt = _resumed_by(segment, attempts)
            if attempt is None:
                attempts.append(attempt := _Attempt(segment.first_time, segment.last_time))
            attempt.add(file, segment)
    if attempts:
        _add_files_without_scalars([file for file in ordered if not file.scalars], attempts)
    return [_run(folder, each, number, len(attempts)) for number, each in enumerate(attempts, 1)]


def _add_files_without_scalars(files: Sequence[FileData], attempts: Sequence[_Attempt]) -> None:
    """Give each file to the attempt that is nearest in time.

    It may be what is left of an aborted launch, so its settings count least.
    """
    by_time = sorted(attempts, key=lambda each: each.first_time)
    starts = [each.first_time for each in by_time]
    for file in files:
        after = bisect_left(starts, file.begun)
        nearest = min(
            by_time[max(after - 1, 0) : after + 1],
            key=lambda each: max(each.first_time - file.begun, file.begun - each.last_time),
        )
        nearest.files.appendleft(file)


def _resumed_by(segment: Segment, attempts: Sequence[_Attempt]) -> _Attempt | None:
    if not attempts:
        return None
    votes = Counter(attempts[-1].relations(segment).values())
    if 2 * votes[_Relation.STARTS_OVER] > votes.total():
        return None
    if len(attempts) == 1 or not votes:
        return attempts[-1]
    # The last launch may have been a false start, after which an older one was taken up again.
    recent = reversed(attempts[-_MOST_FALSE_STARTS:])
    attempt = next((each for each in recent if each.reaches(segment)), attempts[-1])
    votes = Counter(attempt.relations(segment).values())
    return None if 2 * votes[_Relation.STARTS_OVER] > votes.total() else attempt


def _run(folder: Path, attempt: _Attempt, number: int, count: int) -> Run:
    curves, files = attempt.curves, attempt.files
    notices = [notice for file in files for notice in file.notices]
    notices += attempt.notices[:_MOST_RESTARTS_NAMED]
    if len(attempt.notices) > _MOST_RESTARTS_NAMED:
        notices.append(f"Restarted from an earlier step {len(attempt.notices):,} times in all.")
    if count > 1:
        notices.append(f"Training began {count} times in this folder; this is attempt {number}.")
    return Run(
        path=folder,
        scalars={tag: each.whole() for tag, each in curves.items()},
        abandoned={tag: each.abandoned for tag, each in curves.items() if each.abandoned},
        restarts={tag: each.restarts for tag, each in curves.items() if each.restarts},
        texts={tag: text for file in files for tag, text in file.texts.items()},
        hparams={name: value for file in files for name, value in file.hparams.items()},
        launches=tuple(sorted(file.begun for file in files)),
        notices=tuple(notices),
        attempt=number,
        attempts=count,
    )

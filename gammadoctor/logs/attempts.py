"""Sorts a folder's files into attempts, and joins each attempt's files into one run.

Tags are compared one by one, because a file can count steps, epochs and seconds side by side.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from gammadoctor.logs.segments import Segment, cut, jitter, spacing
from gammadoctor.model.run import Run, Series, Value
from gammadoctor.model.words import natural_order

_NEAR_START_SPACINGS, _NEAR_START_SHARE = 1.5, 0.02


@dataclass(frozen=True)
class FileData:
    """One event file, as read."""

    name: str
    begun: float
    scalars: Mapping[str, Series]
    texts: Mapping[str, str]
    hparams: Mapping[str, Value]
    notices: Sequence[str]


class _Relation(Enum):
    """Where a tag's new points begin, against those that it has."""

    CONTINUES = auto()
    REWINDS = auto()
    STARTS_OVER = auto()


class _Curve:
    """One tag's points within an attempt."""

    def __init__(self, series: Series) -> None:
        self.parts = [series]
        self.last = int(series.steps.max())
        self.abandoned: list[Series] = []
        self.restarts: list[int] = []

    def relation(self, new: Series) -> _Relation:
        first = int(new.steps[0])
        if first >= self.last:
            return _Relation.CONTINUES
        old = Series.joined(self.parts).steps
        start = int(old.min())
        span = self.last - start
        near = max(_NEAR_START_SPACINGS * spacing(old), _NEAR_START_SHARE * span)
        disorder = 2 * max(jitter(old), jitter(new.steps))
        if first - start <= min(near, span / 2):
            return _Relation.STARTS_OVER
        return _Relation.CONTINUES if self.last - first <= disorder else _Relation.REWINDS

    def extend(self, new: Series, supersede: bool) -> None:
        if supersede:
            old, first = Series.joined(self.parts), int(new.steps.min())
            self.abandoned.append(old[old.steps >= first].in_step_order())
            self.parts, self.last = [old[old.steps < first]], first
            self.restarts.append(first)
        self.parts.append(new)
        self.last = max(self.last, int(new.steps.max()))


@dataclass
class _Attempt:
    first_time: float
    last_time: float
    curves: dict[str, _Curve] = field(default_factory=dict)
    files: list[FileData] = field(default_factory=list)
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
        overlap = min(self.last_time, segment.last_time) - segment.first_time
        return overlap > 0.5 * (segment.last_time - segment.first_time) > 0


def assemble(folder: Path, files: Sequence[FileData]) -> list[Run]:
    """The folder's runs, oldest first. There are none if no file holds a scalar."""
    attempts: list[_Attempt] = []
    ordered = sorted(files, key=lambda file: (file.begun, natural_order(file.name)))
    for file in ordered:
        for segment in cut(file.scalars):
            attempt = _resumed_by(segment, attempts)
            if attempt is None:
                attempts.append(attempt := _Attempt(segment.first_time, segment.last_time))
            attempt.add(file, segment)
    for file in ordered:
        if attempts and not file.scalars:
            # It may be what is left of an aborted launch, so its settings count least.
            nearest = min(
                attempts, key=lambda a: max(a.first_time - file.begun, file.begun - a.last_time)
            )
            nearest.files.insert(0, file)
    return [_run(folder, each, number, len(attempts)) for number, each in enumerate(attempts, 1)]


def _resumed_by(segment: Segment, attempts: Sequence[_Attempt]) -> _Attempt | None:
    if not attempts:
        return None
    votes = Counter(attempts[-1].relations(segment).values())
    if 2 * votes[_Relation.STARTS_OVER] > votes.total():
        return None
    if len(attempts) == 1 or not votes:
        return attempts[-1]
    # The last launch may have been a false start, after which an older one was taken up again.
    attempt = next((each for each in reversed(attempts) if each.reaches(segment)), attempts[-1])
    votes = Counter(attempt.relations(segment).values())
    return None if 2 * votes[_Relation.STARTS_OVER] > votes.total() else attempt


def _run(folder: Path, attempt: _Attempt, number: int, count: int) -> Run:
    curves, files = attempt.curves, attempt.files
    notices = [notice for file in files for notice in file.notices] + attempt.notices
    if count > 1:
        notices.append(f"Training began {count} times in this folder; this is attempt {number}.")
    return Run(
        path=folder,
        scalars={tag: Series.joined(each.parts).in_step_order() for tag, each in curves.items()},
        abandoned={tag: each.abandoned for tag, each in curves.items() if each.abandoned},
        restarts={tag: each.restarts for tag, each in curves.items() if each.restarts},
        texts={tag: text for file in files for tag, text in file.texts.items()},
        hparams={name: value for file in files for name, value in file.hparams.items()},
        launches=tuple(sorted(file.begun for file in files)),
        notices=tuple(notices),
        attempt=number,
        attempts=count,
    )

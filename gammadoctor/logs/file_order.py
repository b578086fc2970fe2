"""Puts a folder's files in the order in which training wrote them, each of them once."""

import re
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gammadoctor.logs.segments import spacing
from gammadoctor.model.run import Series, Value
from gammadoctor.model.words import natural_order

_MOST_CLOCK_ERROR_SECONDS = 26 * 3600  # A clock set to the wrong time zone is off by no more.
_MOST_FILES_OVERTAKEN = 50
_GAP_SPACINGS = 3
_HOST = re.compile(r"tfevents\.\d+\.(.*?)(\.\d+)*(\.v2)?$")


@dataclass(frozen=True)
class FileData:
    """One file, as read."""

    name: str
    begun: float
    scalars: Mapping[str, Series]
    texts: Mapping[str, str]
    hparams: Mapping[str, Value]
    notices: Sequence[str]


@dataclass(frozen=True)
class _Span:
    """The steps that a file covers, and the highest step at which it can be said to take over."""

    file: FileData
    first: int
    last: int
    takes_over_from: float
    ended: float


def in_training_order(files: Sequence[FileData]) -> list[FileData]:
    """Sort files by their clocks, less copies, and allow for a machine whose clock is behind."""
    if len(files) < 2:
        return list(files)
    by_clock = sorted(files, key=lambda file: (file.begun, natural_order(file.name)))
    return _with_resumes_last(_without_copies(by_clock))


def _without_copies(files: Sequence[FileData]) -> list[FileData]:
    """Drop each file that another holds whole, as a log downloaded twice does."""
    fullest: dict[object, FileData] = {}
    for file in files:
        rival = fullest.setdefault(_opening(file), file)
        if _points(file) > _points(rival):
            fullest[_opening(file)] = file
    return [file for file in files if not _is_copy(file, fullest[_opening(file)])]


def _opening(file: FileData) -> object:
    tag, series = next(iter(file.scalars.items()), (None, None))
    return file.begun, tag, series and (series.wall_times[:1].tobytes(), int(series.steps[0]))


def _points(file: FileData) -> int:
    return sum(map(len, file.scalars.values()))


def _is_copy(file: FileData, of: FileData) -> bool:
    if file is of or not file.scalars or not file.scalars.keys() <= of.scalars.keys():
        return False
    pairs = ((series, of.scalars[tag][: len(series)]) for tag, series in file.scalars.items())
    return all(
        np.array_equal(ours.steps, theirs.steps)
        and np.array_equal(ours.values, theirs.values, equal_nan=True)
        and np.array_equal(ours.wall_times, theirs.wall_times, equal_nan=True)
        for ours, theirs in pairs
    )


def _with_resumes_last(files: Sequence[FileData]) -> list[FileData]:
    """Hold back a file that begins at a step which only a later-dated file leads up to."""
    counts: Counter[str] = Counter()
    for file in files:
        counts.update({tag: len(series) for tag, series in file.scalars.items()})
    tag = max(counts, key=counts.__getitem__, default="")
    spans = [_span(file, tag) for file in files]
    ordered: list[FileData] = []
    held: deque[_Span] = deque()
    reached = 0
    for index, (file, span) in enumerate(zip(files, spans, strict=True)):
        if span and span.takes_over_from > reached:
            later = filter(None, spans[index + 1 : index + 1 + _MOST_FILES_OVERTAKEN])
            follows_held = bool(held) and held[-1].first < span.first
            if follows_held or any(_leads_up_to(each, span) for each in later):
                held.append(span)
                continue
        ordered.append(file)
        reached = max(reached, span.last if span else 0)
        while held and held[0].takes_over_from <= reached:
            resume = held.popleft()
            ordered.append(resume.file)
            reached = max(reached, resume.last)
    return ordered + [each.file for each in held]


def _span(file: FileData, tag: str) -> _Span | None:
    series = file.scalars.get(tag)
    if series is None:
        return None
    first, last = int(series.steps[0]), int(series.steps[-1])
    takes_over_from = first - _GAP_SPACINGS * spacing(series.steps)
    return _Span(file, first, last, takes_over_from, float(series.wall_times[-1]))


def _leads_up_to(earlier: _Span, resume: _Span) -> bool:
    """Whether the steps say that one file came first, and its later date can be a clock's fault."""
    if not earlier.first < resume.takes_over_from <= earlier.last < resume.last:
        return False
    if earlier.file.begun - resume.file.begun > _MOST_CLOCK_ERROR_SECONDS:
        return False
    return _host(earlier.file) != _host(resume.file) or earlier.file.begun < resume.ended


def _host(file: FileData) -> str:
    named = _HOST.search(file.name)
    return named[1] if named else ""

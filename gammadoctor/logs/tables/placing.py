"""Decides for each table whether it is a run, or belongs to a run that is recorded better."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gammadoctor.logs.tables.filling import fill
from gammadoctor.logs.tables.kinds import Kind
from gammadoctor.logs.tables.matching import EVENT_LOG, Candidate, Matcher
from gammadoctor.logs.tables.sources import Contents, Source
from gammadoctor.model.run import Run

_LAUNCH = re.compile(r"tfevents\.(\d{1,18})")
_NAMED_FOR_EVALUATION = re.compile(r"(^|[_.-])eval(uation)?s?([_.-]|$)", re.IGNORECASE)
_TEST_MONITOR = re.compile(r"(test|val|valid|validation)[_.-]", re.IGNORECASE)
_MOST_LAUNCHED_TOGETHER = 256


@dataclass(frozen=True)
class TableRuns:
    """The attempts at one run path, and what they were read from."""

    runs: list[Run]
    sources: tuple[Source, ...]


@dataclass
class Placed:
    """Where the tables went. Any that is in neither mapping repeats a run, and is left out.

    Attributes:
        companions: For an event folder, the tables that may fill in what its log lacks.
        runs: The runs that only tables record.
    """

    companions: dict[Path, list[Source]] = field(default_factory=dict)
    runs: dict[Path, TableRuns] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def place(
    sources: Sequence[Source],
    event_files: Mapping[Path, Sequence[Path]],
    read_table: Callable[[Source], Contents],
    read_log: Callable[[Path], Iterable[Run]],
) -> Placed:
    """Place the tables. Files are read only for those whose folder or start does not decide it."""
    placed, candidates = Placed(), []
    sources = _without_evaluation_monitors(sources, event_files)
    for source in _undecided(sources, event_files, placed.companions):
        contents = read_table(source)
        placed.problems += contents.problems
        candidates += [Candidate(source, run) for run in contents.runs]
    matcher = Matcher(candidates, event_files)
    for folder in event_files:
        for run in read_log(folder) if matcher.unclaimed else ():
            for each in matcher.claim(run, EVENT_LOG):
                placed.companions.setdefault(folder, []).append(each.source)
    rest = [c for c in candidates if c in matcher.unclaimed and c.run.path not in event_files]
    placed.runs = joined(rest, matcher)
    return placed


def joined(candidates: Sequence[Candidate], matcher: Matcher) -> dict[Path, TableRuns]:
    """Make runs of the candidates, each filled in by the lesser tables of its training."""
    runs: dict[Path, list[Run]] = {}
    used: dict[Path, dict[Source, None]] = {}
    kinds: dict[Path, Kind] = {}
    # The latest come first, since a table that each training overwrites is the last one's.
    latest_first = candidates[::-1]
    for each in sorted(latest_first, key=lambda each: each.source.kind):
        path, kind = each.run.path, each.source.kind
        if each in matcher.unclaimed and kinds.setdefault(path, kind) is kind:
            lesser = matcher.claim(each.run, kind)
            runs.setdefault(path, []).append(fill(each.run, [(c.source, c.run) for c in lesser]))
            used.setdefault(path, {}).update(dict.fromkeys(c.source for c in (each, *lesser)))
    return {path: TableRuns(_numbered(runs[path][::-1]), tuple(used[path])) for path in runs}


def _numbered(runs: Sequence[Run]) -> list[Run]:
    ordered = sorted(runs, key=lambda run: run.launches[:1]) if runs[0].launches else runs
    return [replace(run, attempt=n, attempts=len(runs)) for n, run in enumerate(ordered, 1)]


def _without_evaluation_monitors(
    sources: Sequence[Source], event_folders: Iterable[Path]
) -> list[Source]:
    """Drop the Monitor files of an evaluation environment, if a training lies near them."""

    def evaluates(source: Source) -> bool:
        names = (source.path.name, source.tables[0].path.name)
        is_named = any(map(_NAMED_FOR_EVALUATION.search, names)) or _TEST_MONITOR.match(names[1])
        return source.kind is Kind.MONITOR and bool(is_named)

    if not any(map(evaluates, sources)):
        return list(sources)
    trainings = [*event_folders, *(each.path for each in sources if not evaluates(each))]
    near = {folder for path in trainings for folder in (path, *path.parents[:3])}
    return [
        each
        for each in sources
        if not evaluates(each) or near.isdisjoint((each.path, *each.path.parents[:2]))
    ]


def _undecided(
    sources: Sequence[Source],
    event_files: Mapping[Path, Sequence[Path]],
    companions: dict[Path, list[Source]],
) -> list[Source]:
    """Add to `companions` the tables that lie with a log or began with it, and return the rest."""
    launches = sorted(
        (int(named[1]), str(folder))
        for folder, files in event_files.items()
        for file in files
        if (named := _LAUNCH.search(file.name))
    )
    by_path: dict[Path, list[Source]] = {}
    for source in sources:
        by_path.setdefault(source.path, []).append(source)
    rest = []
    for path, group in by_path.items():
        if path in event_files:
            companions.setdefault(path, []).extend(group)
            continue
        logs = {s: _launched_with(s, launches) for s in group if s.kind is Kind.MONITOR}
        # The folder's other tables are overwritten by each training, so they are the last one's.
        last = logs[max(logs, key=lambda each: each.tables[0].started or 0)] if logs else []
        for source in group:
            owners = logs.get(source, last if source.kind is not Kind.DOWNLOAD else [])
            if not owners:
                rest.append(source)
            elif owner := _nearest(path, owners):
                companions.setdefault(owner, []).append(source)
    return rest


def _launched_with(monitors: Source, launches: Sequence[tuple[int, str]]) -> list[str]:
    """List the folders of event files that were begun between a Monitor's start and first row.

    That is when `learn` begins one. A file's name gives its time, rounded down to a second.
    """
    timed = [(each.started, each.first_episode_seconds) for each in monitors.tables if each.started]
    if not timed:
        return []
    earliest = min(start for start, _ in timed) - 1
    latest = max(start + seconds for start, seconds in timed)
    first = bisect_right(launches, earliest, key=lambda each: each[0])
    last = bisect_left(launches, latest, key=lambda each: each[0])
    return [folder for _, folder in launches[first : min(last, first + _MOST_LAUNCHED_TOGETHER)]]


def _nearest(path: Path, folders: Sequence[str]) -> Path | None:
    """Return the one folder that shares the most of its path, if there is just one."""
    for above in (path, *path.parents):
        start = os.path.join(above, "")
        if beneath := {folder for folder in folders if (folder + os.sep).startswith(start)}:
            return Path(beneath.pop()) if len(beneath) == 1 else None
    return None

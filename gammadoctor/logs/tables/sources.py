"""Groups the tables that are read together, and reads each group as runs."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from gammadoctor.logs.attempts import assemble
from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.tables import (
    downloads,
    evaluations,
    exported,
    monitor,
    progress,
    trainer_state,
)
from gammadoctor.logs.tables.kinds import Kind, Table
from gammadoctor.logs.tables.rows import Unreadable
from gammadoctor.model.run import Run
from gammadoctor.model.words import natural_order

Result = TypeVar("Result")

_CHECKPOINT = re.compile(r"(tmp-)?checkpoint-(\d+)|last-checkpoint")
_USUAL_NAMES = ("progress.csv", "evaluations.npz", "trainer_state.json")
_ROLE = re.compile("train|eval|test|val|^monitor", re.IGNORECASE)  # Of a Monitor within one run.
_MONITORS_START_WITHIN_SECONDS = 60  # Of the one before: a simulator can be slow to start.


@dataclass(frozen=True)
class Source:
    """Tables of one kind that are read together, and the path of the run that they make."""

    path: Path
    tables: tuple[Table, ...]

    @property
    def kind(self) -> Kind:
        return self.tables[0].kind

    @property
    def name(self) -> str:
        """What a notice calls it."""
        others = len(self.tables) - 1
        return self.tables[0].path.name + (f" and {others:,} more" if others else "")


@dataclass(frozen=True)
class Contents:
    """A source's runs, and why any of its files could not be read."""

    runs: list[Run]
    problems: list[str]


def sources(tables: Iterable[Table]) -> Iterator[Source]:
    """Group tables by the run that they belong to, as far as their names and headers tell."""
    groups: dict[tuple[Path, Kind, str], list[Table]] = {}
    for table in sorted(tables, key=lambda each: natural_order(str(each.path))):
        groups.setdefault(_group(table), []).append(table)
    named = Counter(path for path, _, family in groups if family and not _ROLE.search(family))
    for (path, kind, family), group in groups.items():
        if kind is Kind.MONITOR:
            if named[path] > 1 and not _ROLE.search(family):
                path = path / re.sub(r"([._-]\d+)?[._-]?monitor\.csv$", "", group[0].path.name)
            yield from (Source(path, each) for each in _started_together(group))
        elif kind is Kind.DOWNLOAD:
            yield Source(path, tuple(group))
        elif kind is Kind.TRAINER_STATE:  # Each checkpoint repeats the history before it.
            yield Source(path, (max(group, key=lambda each: each.stamp[0]),))
        else:
            for table in group:
                owns_folder = len(group) == 1 or table.path.name in _USUAL_NAMES
                yield Source(path if owns_folder else path / table.path.stem, (table,))


def _group(table: Table) -> tuple[Path, Kind, str]:
    path, family = table.path.parent, ""
    if table.kind is Kind.EXPORT:
        path = table.path
    elif table.kind is Kind.DOWNLOAD:
        path = downloads.run_path(table.path)
    elif table.kind is Kind.TRAINER_STATE and _CHECKPOINT.fullmatch(path.name):
        path = path.parent
    elif table.kind is Kind.MONITOR:
        family = re.sub(r"[\d._-]", "", table.path.name)
    return path, table.kind, family


def _started_together(monitors: Sequence[Table]) -> Iterator[tuple[Table, ...]]:
    """Split one folder's Monitor files where their starts lie far apart, keeping their order."""
    starts = sorted({table.started or 0.0 for table in monitors})
    group_of = {starts[0]: 0}
    for before, start in pairwise(starts):
        group_of[start] = group_of[before] + (start - before > _MONITORS_START_WITHIN_SECONDS)
    groups: dict[int, list[Table]] = {}
    for table in monitors:
        groups.setdefault(group_of[table.started or 0.0], []).append(table)
    return (tuple(groups[number]) for number in sorted(groups))


def read(source: Source) -> Contents:
    """Read a source. A run has `launches` only if the table says when training began."""
    problems: list[str] = []

    def each_table(reader: Callable[[Table], Result | None]) -> list[Result]:
        results = []
        for table in source.tables:
            try:
                results.append(reader(table))
            except Unreadable as error:
                problems.append(f"{table.path}: {error}.")
            except OSError as error:
                problems.append(f"{table.path}: could not be read ({error.strerror}).")
        return [each for each in results if each is not None]

    files: Iterable[tuple[Path, FileData]]
    if source.kind is Kind.EXPORT:
        return Contents([run for runs in each_table(exported.read) for run in runs], problems)
    if source.kind is Kind.MONITOR:
        files = ((source.path, each) for each in monitor.trainings(each_table(monitor.episodes)))
    elif source.kind is Kind.DOWNLOAD:
        files = downloads.runs(source.path, each_table(downloads.read))
    else:
        readers = {Kind.EVALUATIONS: evaluations.read, Kind.TRAINER_STATE: trainer_state.read}
        files = (
            (source.path, each) for each in each_table(readers.get(source.kind, progress.read))
        )
    runs = [
        run if file.begun else replace(run, launches=())
        for path, file in files
        for run in assemble(path, [file])
    ]
    return Contents(runs, problems)

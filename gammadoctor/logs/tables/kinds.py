"""Tells which kind of table a file is, from its name and its first lines."""

import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TextIO

from gammadoctor.logs.tables.rows import Header, finite, headers, number_reader, open_text

SB3_STEPS = ("time/total_timesteps", "time/total timesteps")
DOWNLOAD_COLUMNS = ("wall_time", "step", "value")
EXPORT_COLUMNS = ("run", "tag", "step", "wall_time", "value")

_T_START = re.compile(r't_start"*\s*:\s*([-+.\deE]+)')
Stamp = tuple[int, int, int]


class Kind(IntEnum):
    """Where two tables record one training, the earlier kind makes the run."""

    SB3_PROGRESS = 1
    RLLIB_PROGRESS = 2
    TRAINER_STATE = 3
    DOWNLOAD = 4
    MONITOR = 5
    EVALUATIONS = 6
    EXPORT = 7


@dataclass(frozen=True)
class Table:
    """A file that holds a table we can read.

    Attributes:
        stamp: Changes when the file does.
        started: A Monitor's `t_start`.
        first_episode_seconds: When a Monitor's first episode ended, counted from `started`.
    """

    path: Path
    kind: Kind
    stamp: Stamp
    header: Header = Header((), ",", ())  # noqa: RUF009
    started: float | None = None
    first_episode_seconds: float = 0.0


def stamp(file: Path) -> Stamp:
    """Return the file's size and times, or zeros if it cannot be reached."""
    try:
        status = file.stat()
    except OSError:
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def may_be_table(name: str) -> bool:
    """Whether a search should look into a file of this name."""
    name = name.lower()
    is_evaluations = name.endswith(".npz") and "evaluations" in name
    is_state = name.endswith(".json") and name.startswith("trainer_state")
    return (name.endswith(".csv") or is_evaluations or is_state) and not name.startswith(".")


def recognise(path: Path) -> Table | None:
    """Return the file as a table, if it is one of a kind that holds a run.

    Raises:
        OSError: It cannot be read.
    """
    if kind := {".npz": Kind.EVALUATIONS, ".json": Kind.TRAINER_STATE}.get(path.suffix.lower()):
        return Table(path, kind, stamp(path))
    before = stamp(path)
    with open_text(path) as file:
        if (found := find_header(file)) is None:
            return None
        kind, header = found
        if kind is not Kind.MONITOR:
            return Table(path, kind, before, header)
        start = _T_START.search("".join(header.above))
        started = finite(start[1]) if start else None
        return Table(path, kind, before, header, started, _first_seconds(file, header))


def find_header(file: TextIO) -> tuple[Kind, Header] | None:
    """Find the header of a known kind among the first lines."""
    for header in headers(file):
        lower = tuple(name.lower() for name in header.names)
        # Tags keep their case, unless the library's own columns show that it was changed.
        if set(header.names).isdisjoint((*SB3_STEPS, "training_iteration")):
            header = Header(lower, header.delimiter, header.above)
        if any(name in header.names for name in SB3_STEPS):
            return Kind.SB3_PROGRESS, header
        if {"training_iteration", "time_total_s", "timestamp"} <= set(lower):
            # Tune's summary of all trials has these columns too, and each trial's settings.
            is_summary = "logdir" in lower or "trial_name" in lower
            return None if is_summary else (Kind.RLLIB_PROGRESS, header)
        plain = tuple(name.replace(" ", "_") for name in lower)
        for kind, needed in (
            (Kind.EXPORT, EXPORT_COLUMNS),
            (Kind.DOWNLOAD, DOWNLOAD_COLUMNS),
            (Kind.MONITOR, ("r", "l", "t")),
        ):
            if set(needed) <= set(plain):
                # A download has one curve; more columns may tell several apart.
                is_mixed = kind is Kind.DOWNLOAD and not {"run", "tag"}.isdisjoint(plain)
                return None if is_mixed else (kind, Header(plain, header.delimiter, header.above))
    return None


def _first_seconds(file: TextIO, header: Header) -> float:
    cells = file.readline(4096).split(header.delimiter)
    try:
        return finite(number_reader(header)(cells[header.names.index("t")])) or 0.0
    except (IndexError, ValueError):
        return 0.0

"""The files of Stable-Baselines3's Monitor: a row for each episode, a file for each environment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.tables.kinds import Table
from gammadoctor.logs.tables.rows import (
    Unreadable,
    as_steps,
    carried_forward,
    columns,
    never_backwards,
)
from gammadoctor.model.run import Floats, Ints, Series

RETURN, LENGTH, SUCCESS = "rollout/ep_rew_mean", "rollout/ep_len_mean", "rollout/success_rate"
WINDOW = 100  # Episodes, as in SB3's own means.

_TAGS = {"r": RETURN, "l": LENGTH, "is_success": SUCCESS}


@dataclass(frozen=True)
class Episodes:
    """One file's episodes. `steps` counts its own environment's."""

    table: Table
    steps: Ints
    times: Floats
    values: dict[str, Floats]
    notices: list[str]

    @property
    def started(self) -> float:
        return self.table.started or 0.0


def episodes(table: Table) -> Episodes | None:
    """Read one file, if an episode has ended."""
    notices: list[str] = []
    found, count = columns(table.path, table.header, ("r", "l", "t"), notices)
    if not count:
        return None
    if any(name not in found or len(found[name].rows) < count for name in ("r", "l")):
        raise Unreadable("has a row with no return (r) or no length (l)")
    lengths = as_steps(found["l"].values, "l")
    if lengths.min() < 0 or found["l"].values.sum() > 2.0**50:
        raise Unreadable("has a value under l that is not an episode's length")
    seconds = carried_forward(found["t"], count) if "t" in found else np.zeros(count)
    values = {
        tag: found[name].values
        for name, tag in _TAGS.items()
        if name in found and len(found[name].rows) == count
    }
    times = (table.started or 0.0) + never_backwards(seconds)
    return Episodes(table, np.cumsum(lengths), times, values, notices)


def trainings(files: Sequence[Episodes]) -> list[FileData]:
    """Merge the files that were written side by side. Others are of separate trainings."""
    groups: list[list[Episodes]] = []
    ended = -np.inf
    for file in sorted(files, key=lambda each: each.started):
        if file.started > ended or not groups:
            groups.append([])
        groups[-1].append(file)
        ended = max(ended, file.times[-1])
    return [_merged(group) for group in groups]


def _merged(files: Sequence[Episodes]) -> FileData:
    times = np.concatenate([file.times for file in files])
    totals = [int(file.steps[-1]) for file in files]
    if 2 * min(totals) >= max(totals):  # The environments of a VecEnv step together.
        steps = np.concatenate([file.steps for file in files]) * len(files)
        order = np.argsort(steps, kind="stable")
        steps = steps[order]
    else:
        order = np.argsort(times, kind="stable")
        steps = np.cumsum(np.concatenate([np.diff(file.steps, prepend=0) for file in files])[order])
    scalars = {}
    for tag in _TAGS.values():
        if all(tag in file.values for file in files):
            values = np.concatenate([file.values[tag] for file in files])[order]
            scalars[tag] = Series(steps, _running_mean(values), times[order])
    notices = [notice for file in files for notice in file.notices]
    return FileData(files[0].table.path.name, files[0].started, scalars, {}, {}, notices)


def _running_mean(values: Floats) -> Floats:
    """Sum each window by itself, so that a NaN leaves the mean when it leaves the window."""
    sums = np.convolve(values, np.ones(WINDOW))[: len(values)]
    return np.asarray(sums / np.minimum(np.arange(1, len(values) + 1), WINDOW))

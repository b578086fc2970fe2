"""The CSV file that `gammadoctor export` writes: every point of any number of runs."""

import re
from array import array
from collections import Counter
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path

import numpy as np

from gammadoctor.logs.tables.kinds import EXPORT_COLUMNS, Table
from gammadoctor.logs.tables.rows import Unreadable, as_steps, not_a_number, number_reader, rows
from gammadoctor.model.run import Run, Series

_Key = tuple[str, str, str, str]  # The run, tag, attempt and superseded cells.


def read(table: Table) -> list[Run]:
    """Read its runs. Each one's path is the file's, followed by the end of its original path."""
    kept: dict[tuple[str, str], dict[str, Series]] = {}
    lost: dict[tuple[str, str], dict[str, list[Series]]] = {}
    for (run, tag, attempt, superseded), numbers in _points(table).items():
        steps, values, times = np.array(numbers).reshape(-1, 3).T.copy()
        series = Series(as_steps(steps, "step"), values, times)
        key, name = (_text(run), attempt), _text(tag)
        if superseded.strip().lower() in ("1", "1.0", "true"):
            lost.setdefault(key, {})[name] = _branches(series)
        else:
            kept.setdefault(key, {})[name] = series.in_step_order()
    paths = _paths(table.path, {run for run, _ in kept})
    attempts, numbered = Counter(run for run, _ in kept), Counter[str]()
    runs = []
    for key, scalars in kept.items():
        numbered[key[0]] += 1
        abandoned = {tag: each for tag, each in lost.get(key, {}).items() if tag in scalars}
        restarts = {
            tag: [int(branch.steps[0]) for branch in each] for tag, each in abandoned.items()
        }
        runs.append(
            Run(
                paths[key[0]],
                scalars,
                abandoned,
                restarts,
                attempt=numbered[key[0]],
                attempts=attempts[key[0]],
            )
        )
    return runs


def _points(table: Table) -> dict[_Key, "array[float]"]:
    """Collect step, value and wall time, in turn, for each curve."""
    names, number = table.header.names, number_reader(table.header)
    run, tag, step, time, value = map(names.index, EXPORT_COLUMNS)
    attempt, superseded = (
        names.index(name) if name in names else None for name in ("attempt", "superseded")
    )
    points: dict[_Key, array[float]] = {}
    for line, row in rows(table.path, table.header):
        if len(row) < len(names):
            row += [""] * (len(names) - len(row))
        key = (
            row[run],
            row[tag],
            "" if attempt is None else row[attempt],
            "" if superseded is None else row[superseded],
        )
        if key not in points:
            if not row[tag]:
                raise Unreadable(f"line {line} has no tag")
            points[key] = array("d")
        for column in (step, value, time):
            try:
                # pandas writes NaN as an empty cell.
                points[key].append(number(row[column] or ("" if column == step else "nan")))
            except ValueError:
                raise Unreadable(not_a_number(line, names[column], row[column])) from None
    return points


def _text(cell: str) -> str:
    """Remove the quote that keeps a spreadsheet from taking the text for a formula."""
    return cell[1:] if re.match(r"'\s*[-=+@]", cell) else cell


def _branches(series: Series) -> list[Series]:
    ends = [*(np.flatnonzero(series.steps[1:] < series.steps[:-1]) + 1).tolist(), len(series)]
    return [series[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _paths(file: Path, runs: Collection[str]) -> dict[str, Path]:
    parts = {
        run: [part for part in re.split(r"[/\\:\0]", run) if part.strip(".")] or ["run"]
        for run in runs
    }
    levels = zip(*(each[:-1] for each in parts.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {run: file.joinpath(*each[shared:]) for run, each in parts.items()}

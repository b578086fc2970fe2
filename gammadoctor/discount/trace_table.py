"""Reward sequences in a table, as a spreadsheet or a script saves it."""

import csv
import math
import re
from collections.abc import Sequence

import numpy as np

from gammadoctor.discount.traces import Trace
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Floats

MOST_STEPS, LARGEST_REWARD = 2_000_000, 1e100

_COUNTER = re.compile(
    r"(time|step|timestep|index|idx|t|n|episode|unnamed: 0|wall.?time)s?\b.*", re.I
)
_NUMBER = re.compile(r"[-+−]?[\d.,'\s]{0,40}\d[.]?([eE][-+]?\d+)?")
_NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity|n/?a|null|none|#[A-Z/0]+[!?]?)", re.I)
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'\s]\d{3})+")
_REMARK = re.compile(r"\s*(#(?![A-Z/0]+[!?]?\s*$)|sep=|```)")

Rows = list[tuple[int, list[str]]]  # Each with its line number.
Cells = list[tuple[int, str]]


def is_value(cell: str) -> bool:
    """Whether a cell is data, if only a missing number, rather than a heading."""
    return bool(_NUMBER.fullmatch(cell) or _NO_NUMBER.fullmatch(cell))


def reward(text: str, where: str = "") -> float:
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST_REWARD:
        raise InputError(
            f"{text[:30]!r}{where} is not a reward; use numbers of size {LARGEST_REWARD:g} or less."
        )
    return value


def from_table(text: str, name: str) -> list[Trace]:
    """A row or a column of rewards. Of several columns, any that are headed `reward`."""
    headings, body, separator = _split(text)
    if len(body) == 1 and all(len(cells) == 1 for cells in headings):  # Perhaps after its name.
        line, cells = body[0]
        return [Trace(name, _numbers([(line, cell) for cell in cells[not is_value(cells[0]) :]]))]
    width = max(len(cells) for _, cells in body)
    if separator == "," and width == 2 and all(len(cells) == 1 for cells in headings):
        if headings and all(len(cells) == 1 or cells[1].isdecimal() for _, cells in body):
            body, width = [(line, [",".join(cells)]) for line, cells in body], 1  # Decimal commas.
        elif not _counts([cells[0] for _, cells in body]):
            raise InputError("its commas may be decimal ones; add a line that names each column.")
    if width == 1:
        _refuse_holes(text.splitlines(), [line for line, _ in body])
    # A line of units may follow the names, and a title may come before them.
    named = [cells for cells in headings if len(cells) > 1] or headings[-1:] * (width == 1)
    header = [
        " ".join(filter(None, (_at(cells, n) for cells in named)))
        for n in range(max([width, *map(len, named)]))
    ]
    columns = [[(line, _at(cells, n)) for line, cells in body] for n in range(len(header))]
    chosen = _reward_columns(header, columns)
    return [
        Trace(f"{name} {header[n]}".strip() if len(chosen) > 1 else name, _numbers(columns[n]))
        for n in chosen
    ]


def _split(text: str) -> tuple[list[list[str]], Rows, str]:
    """The rows of headings, the rows of data, and the separator."""
    lines = ["" if _REMARK.match(line) else line for line in text.splitlines()]
    sample = "\n".join([line for line in lines if line.strip()][-50:])
    spaced = any(
        len(parts := line.split()) > 1 and all(map(is_value, parts)) for line in sample.split("\n")
    )
    separator = next((each for each in ";\t," if each in sample), " " if spaced else ",")
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), []
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        rows += [(reader.line_num, cells)] if cells else []
    start = next((n for n, (_, cells) in enumerate(rows) if any(map(is_value, cells))), None)
    if start is None:
        raise InputError("it holds no numbers; give one reward a line, or all on one line.")
    return [cells for _, cells in rows[:start]], rows[start:], separator


def _at(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _refuse_holes(lines: Sequence[str], used: Sequence[int]) -> None:
    """In a single column, an empty line may be a step without reward, or no step at all."""
    holes = [n for n in range(used[0], used[-1]) if not lines[n].strip(' \t,;"')]
    holes = [n for n in range(used[-1]) if lines[n].strip() == '""'] or holes * (
        len(set(np.diff(used))) > 1
    )
    if holes:
        raise InputError(f"line {holes[0] + 1} is empty; write 0 for no reward, or delete it.")


def _reward_columns(header: Sequence[str], columns: Sequence[Cells]) -> list[int]:
    used = [n for n, cells in enumerate(columns) if any(is_value(cell) for _, cell in cells)]
    counting = {n for n in used if _counts([cell for _, cell in columns[n]])}
    chosen = [n for n, name in enumerate(header) if re.search("rew|^r$", name, re.I)]
    chosen = chosen or [
        n
        for n in used
        if not (
            _COUNTER.fullmatch(header[n]) or (len(used) > 1 and not header[n] and n in counting)
        )
    ]
    if (
        not chosen
        or not set(chosen) <= set(used)
        or (len(chosen) > 1 and not all(header[n] for n in chosen))
    ):
        raise InputError("it is unclear which column holds the rewards; head it `reward`.")
    for n in set(used) - set(chosen) - counting:
        if re.match(r"(time)?steps?\b", header[n], re.I):
            raise InputError(
                f"its {header[n]} column skips or repeats; give one row for every step, in order."
            )
    return chosen


def _counts(cells: Sequence[str]) -> bool:
    """Whether these number the rows, from 0 or 1."""
    numbers = [re.sub(r"[.,]0{1,2}$|[,.'\s](?=\d{3})", "", cell).lstrip("+") for cell in cells]
    return all(map(str.isdecimal, numbers)) and any(
        all(len(number) < 12 and int(number) == n for n, number in enumerate(numbers, first))
        for first in (0, 1)
    )


def _numbers(cells: Cells) -> Floats:
    while cells and not cells[-1][1]:
        cells.pop()
    if len(cells) > MOST_STEPS:
        raise InputError(f"a trace may have at most {MOST_STEPS:,} steps.")
    # 1,234 is a thousand to some and one to others: only the column's other cells can tell.
    telling = {
        marks[-1]
        for _, c in cells
        if (marks := re.findall("[.,]", c)) and not _GROUPED.fullmatch(c)
    }
    if not telling and (
        cell := next(((n, c) for n, c in cells if re.fullmatch(r"[^.,]*,[^.,]*", c)), None)
    ):
        raise InputError(
            f"{cell[1]!r} on line {cell[0]} may be a decimal or thousands; save numbers without "
            "grouping."
        )
    grouping = "." if telling == {","} else ","
    plain = (
        (line, re.sub(rf"[{grouping}'\s](?=\d{{3}}(\D|$))", "", cell).replace(",", "."))
        for line, cell in cells
    )
    return np.array([reward(cell, f" on line {line}") for line, cell in plain])

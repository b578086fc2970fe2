"""Reads the rows and the numbers of a CSV file."""

import csv
import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from gammadoctor.model.run import Floats, Ints

MOST_BYTES = 256 << 20
MOST_COLUMNS = 10_000
LONGEST_HEADER = 1 << 20

_LONGEST_CELL = 16 << 20  # RLlib writes every episode of an iteration into one.
_MOST_LINES_ABOVE_HEADER = 5
# A number as a spreadsheet formats it: (1.5), 1,024, 12 s. An IP address or a version is none.
_FORMATTED = re.compile(r"(?![\d.]+$)[^\w\[]?\d[\d.,\s]*(e[-+\u2212]?\d+)?(\W|\s\w{1,8})?", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")  # As 4 or as 4,000, it would pass for a step.
_NO_VALUE = frozenset({"", "none", "null", "na", "n/a", "#n/a"})


class Unreadable(Exception):
    """A table that cannot be used. The message completes "FILE: "."""


@dataclass(frozen=True)
class Header:
    """A table's column names in the file's own spelling, and what stands above them."""

    names: tuple[str, ...]
    delimiter: str
    above: tuple[str, ...]


@dataclass(frozen=True)
class Column:
    """The numbers in a column, and the row that each is in."""

    rows: Ints
    values: Floats


def open_text(path: Path) -> TextIO:
    """Open a table for reading."""
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def check_size(path: Path, most: int) -> None:
    """Refuse a file of more than this many bytes."""
    if path.stat().st_size > most:
        raise Unreadable(f"is larger than {most >> 20} MB, the limit for this kind of table")


def headers(file: TextIO) -> Iterator[Header]:
    """Yield each of the first lines as if it were the header."""
    above: list[str] = []
    while len(above) <= _MOST_LINES_ABOVE_HEADER and (line := file.readline(LONGEST_HEADER)):
        delimiter = max(",;\t|", key=line.count)
        names = tuple(name.strip().strip('"').strip() for name in line.split(delimiter))
        if '"' in line and not line.lstrip('"').startswith("#"):
            try:
                names = tuple(map(str.strip, next(_reader([line], delimiter))))
            except csv.Error:
                names = ()
        yield Header(names, delimiter, tuple(above))
        above.append(line)


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def rows(path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its line number, less blank rows, repeated headers and a cut last row."""
    check_size(path, MOST_BYTES)
    width = len(header.names)
    if width > MOST_COLUMNS:
        raise Unreadable(f"has {width:,} columns, and the limit is {MOST_COLUMNS:,}")
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    names, number, is_ended = list(map(_plain, header.names)), 0, True

    def lines(file: TextIO) -> Iterator[str]:
        nonlocal number, is_ended
        for line in file:
            number += 1
            is_ended = line.endswith(("\n", "\r"))
            if number > len(header.above) + 1:
                yield line

    with open_text(path) as file:
        try:
            for row in _reader(lines(file), header.delimiter):
                if len(row) > width and any(map(str.strip, row[width:])):
                    raise Unreadable(f"line {number} has more cells than the header's {width}")
                if any(row) and not _is_header(row, names) and (is_ended or len(row) >= width):
                    yield number, row
        except csv.Error as error:
            raise Unreadable(f"line {number} is not valid CSV ({error})") from None


def _plain(name: str) -> str:
    return name.strip().lower().replace(" ", "_")


def _is_header(row: list[str], names: list[str]) -> bool:
    return _plain(row[0]) == names[0] and list(map(_plain, row)) == names


def number_reader(header: Header) -> Callable[[str], float]:
    """Return a function that reads a cell as a number, or raises ValueError.

    A spreadsheet that separates cells by semicolons writes a comma for the decimal point.
    """
    return _with_decimal_comma if header.delimiter == ";" else float


def _with_decimal_comma(cell: str) -> float:
    if cell.endswith(".000") and _THOUSANDS.fullmatch(cell):
        raise ValueError(cell)
    return float(cell.replace(",", "."))


def columns(
    path: Path, header: Header, strict: Sequence[str], notices: list[str]
) -> tuple[dict[str, Column], int]:
    """Read every column that holds numbers, and count the rows.

    Text among numbers is left out with a notice, but refused in the `strict` columns.
    """
    read = number_reader(header)
    places = [array("q") for _ in header.names]
    values = [array("d") for _ in header.names]
    first_text: dict[int, str] = {}
    formatted: set[int] = set()
    count = 0
    for line, row in rows(path, header):
        for column, cell in enumerate(row[: len(values)]):
            if not cell:
                continue
            try:
                values[column].append(read(cell))
            except ValueError:
                word = cell.strip().lower() if len(cell) < 20 else "text"
                if word in ("true", "false"):
                    values[column].append(word == "true")
                else:
                    if column not in first_text and word not in _NO_VALUE:
                        first_text[column] = not_a_number(line, header.names[column], cell)
                        formatted.update([column] if _FORMATTED.fullmatch(cell[:80]) else [])
                    continue
            places[column].append(count)
        count += 1
    for column, complaint in first_text.items():
        if header.names[column] in strict:
            raise Unreadable(complaint)
    for column, complaint in first_text.items():
        if column in formatted or _is_mostly(values[column], count):
            notices.append(f"{path.name}: {complaint}. Such cells are left out.")
            break
    found: dict[str, Column] = {}
    for column, name in enumerate(header.names):
        is_text = column in first_text and not _is_mostly(values[column], count)
        if name in found:
            raise Unreadable(f"has two columns named {name}")
        if name and values[column] and not is_text:
            found[name] = Column(np.array(places[column], np.int64), np.array(values[column]))
    return found, count


def _is_mostly(numbers: Sequence[float], rows: int) -> bool:
    """Whether a column with some text in it is one of numbers all the same."""
    return 100 * len(numbers) >= rows


def not_a_number(line: int, column: str, cell: str) -> str:
    """Say which cell is not a number."""
    return f"line {line} has {cell[:40]!r} under {column}, which is not a plain number"


def carried_forward(column: Column, count: int) -> Floats:
    """Return a value for every row: its own, or the last one above it, or the first."""
    latest = np.searchsorted(column.rows, np.arange(count), side="right") - 1
    return column.values[np.maximum(latest, 0)]


def as_steps(values: Floats, name: str) -> Ints:
    """Return the values as steps, which must be whole numbers."""
    wrong = ~(np.abs(values) < 2.0**62) | (values != np.floor(values))
    if wrong.any():
        raise Unreadable(f"has {values[wrong][0]:g} under {name}, which is not a number of steps")
    return values.astype(np.int64)


def never_backwards(seconds: Floats) -> Floats:
    """Join the readings of a stopwatch that was started again now and then."""
    seconds = np.nan_to_num(seconds, posinf=0, neginf=0)
    restarts = np.where(seconds[1:] < 0.5 * seconds[:-1], seconds[:-1], 0)
    return np.asarray(seconds + np.concatenate([[0], np.cumsum(restarts)])[: len(seconds)])


def finite(value: object) -> float | None:
    """Return the value if it is a finite number."""
    try:
        number = float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None

"""Reads reward sequences from a plain table, and refuses one that could be read in two ways."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, NoReturn

import numpy as np

from gammadoctor.discount.traces import Trace
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Floats

MOST_TRACES, MOST_STEPS, MOST_COLUMNS, LARGEST_REWARD = 20, 2_000_000, 1_000, 1e100
_MOST_TITLES = 100

_REMARK = re.compile(r"^(#([ {]|\w?[a-z]|$)|sep=|```).*", re.M)  # But not #N/A or #DIV/0!.
_NAME = re.compile(
    r"#$|(?![-+]?(nan?|<na>|n/a|inf(inity)?|null|none|true|false)$)[^\w#]*_?[^\W\d_]"
)
_NUMBER = re.compile(r"[-+−]?((0|[1-9]\d*)([.,]\d*)?|[.,]\d+)([eE][-+−]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")

# Headings, as `_plain` spells them. Of the kinds of order, the first that a table has is checked.
_REWARD = re.compile(r".*reward.*|rews?|r")
_ORDERS = (
    re.compile(r"(global|env|episode|num|total)?(time)?steps?(no|number|id|count)?"),
    re.compile(r"t|frame|tick|iter(ation)?"),
    re.compile(r"time|seconds"),
    re.compile(r"|i|n|idx|index|unnamed0"),
)
_CLOCK = re.compile(r"walltime|timestamp")
_EPISODE = re.compile(r"ep(isode)?s?(no|number|id)?")
_GROUP = re.compile(r"(run|seed|trace|trial|trajectory|policy|agent|env|name)(id)?")
_END = re.compile(r"dones?|terminal|terminated|truncated")


class _Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class _Column:
    heading: str
    lines: Sequence[int]
    cells: list[str]

    def refuse(self, place: int, why: str) -> NoReturn:
        under = f" under {self.heading[:30]!r}" if self.heading else ""
        raise InputError(f"{self.cells[place][:30]!r} on line {self.lines[place]}{under} {why}")


def is_value(cell: str) -> bool:
    """Tell data, even a missing or misspelt number, from a name or an empty cell."""
    return bool(cell) and not _NAME.match(cell.lower())


def number(text: str) -> float | None:
    """Read a number that has a decimal point or comma, no grouping, and a usable size."""
    if not _NUMBER.fullmatch(text):
        return None
    value = float(text.replace("−", "-").replace(",", "."))
    return value if abs(value) <= LARGEST_REWARD else None


def from_table(text: str, name: str) -> list[Trace]:
    """Read one row or column of rewards, or the columns of a table with headings."""
    if text.count("\n") > MOST_STEPS + _MOST_TITLES:
        raise InputError(f"it has over {MOST_STEPS:,} lines; keep at most that many steps.")
    lines = _REMARK.sub("", text).split("\n")
    separator = _separator(lines)
    rows = _rows(lines, separator)
    heading, first = _heading(rows)
    body = [*first, *islice(rows, 1)]
    names = heading.cells if heading else [""]

    if len(body) == 1 and len(names) == 1:
        line, cells = body[0]
        cells = cells[1:] if cells[0] and not is_value(cells[0]) else cells  # The row's name.
        return [Trace(name, _rewards(_Column("", [line] * len(cells), cells), separator))]
    if not heading and len(body[0].cells) > 1 and body[0].line > 1:
        above = text.split("\n", body[0].line)[body[0].line - 2]
        if above.startswith("#") and "reward" in above.lower():  # As NumPy writes headings.
            names = next(_rows([above.lstrip("# ")], separator)).cells
    rows = chain(body, rows)
    if heading and len(names) == 1 and separator == ",":
        rows = _with_decimal_commas(list(rows), names[0])
    return _from_columns(names, rows, heading.line if heading else 0, separator, name)


def _separator(lines: Sequence[str]) -> str:
    """Choose the separator that most of the last lines of data have outside quotes."""
    last = list(islice(filter(str.strip, reversed(lines)), 50))
    data = [line for line in last if is_value(line[:30].strip())] or last
    bare = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in data]
    best = max("\t;, ", key=lambda mark: sum(mark in line for line in bare))
    if any(best in line for line in bare):
        return best
    # One column, or a table whose other columns end sooner.
    return next((mark for mark in "\t;" if any(mark in top for top in lines[:_MOST_TITLES])), ",")


def _rows(lines: Sequence[str], separator: str) -> Iterator[_Row]:
    """Yield the rows that hold anything, without the empty cells at their ends."""

    def checked() -> Iterator[str]:
        for place, line in enumerate(lines, 1):
            line = re.sub(" {2,}", " ", line) if separator == " " else line
            if line.count(separator) > MOST_STEPS + 1:
                raise InputError(f"line {place} has over {MOST_STEPS:,} cells; keep fewer.")
            yield f"{line}\n"

    reader = csv.reader(checked(), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells or (row == [""] and lines[line - 1] == '""'):  # pandas writes NaN so.
                yield _Row(line, cells or [""])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not CSV ({error}); check its quotes.") from error


def _heading(rows: Iterator[_Row]) -> tuple[_Row | None, list[_Row]]:
    """Read up to the first row of data. Return the heading, if any, and the rows read below it."""
    above: list[_Row] = []
    for row in islice(rows, _MOST_TITLES):
        if any(map(is_value, row.cells)):
            break
        _check_width(row.cells)
        above.append(row)
    else:
        where = f" in its first {_MOST_TITLES} rows" if len(above) == _MOST_TITLES else ""
        raise InputError(f"it holds no numbers{where}; give one reward a line, or all on one line.")
    if all(each.cells == [""] for each in above):
        return None, [*above, row]
    wide = [each for each in above if len(each.cells) > 1] or above  # The rest are titles.
    named = [each for each in wide if _matching(_REWARD, each.cells)]
    heading = named[-1] if named else wide[0]
    return heading, [*above[above.index(heading) + 1 :], row]


def _check_width(names: Sequence[str]) -> None:
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"its heading has {len(names):,} columns; keep at most {MOST_COLUMNS:,} of them."
        )


def _with_decimal_commas(rows: list[_Row], heading: str) -> Iterator[_Row]:
    """Rejoin `0,5` under a lone heading, unless it could be two columns under a title."""
    numbered = any(
        all(row.cells[0] == str(step) for step, row in enumerate(rows, start)) for start in (0, 1)
    )
    if any(len(row.cells) == 1 for row in rows) or (_plain(heading) == "reward" and not numbered):
        return (_Row(line, [",".join(cells)]) for line, cells in rows)
    return iter(rows)


def _plain(heading: str) -> str:
    """Spell a heading in lower case, without a unit in brackets, spaces or punctuation."""
    lower = heading.lower()
    return re.sub(r"[\W_]" if "reward" in lower else r"(?<=.)[(\[].*|[\W_]", "", lower)


def _matching(pattern: re.Pattern[str], names: Sequence[str]) -> list[int]:
    return [place for place, name in enumerate(names) if pattern.fullmatch(_plain(name))]


def _roles(names: Sequence[str]) -> tuple[list[int], dict[int, Callable[[_Column], None]]]:
    """Find the columns of rewards, and the checks on others that each row is the next step."""
    if names == [""]:
        return [0], {0: _check_no_pandas_heading}
    if names[:3] == ["r", "l", "t"]:
        raise InputError(
            "its headings r,l,t are a Monitor file's, where a row is a whole episode; give the "
            "reward of each step."
        )
    chosen = _matching(_REWARD, names)
    # Only the first column may go unnamed as an index.
    orders = [[n for n in _matching(kind, names) if names[n] or n == 0] for kind in _ORDERS]
    groups = _matching(_EPISODE, names) + (_matching(_GROUP, names) if chosen else [])
    checks: dict[int, Callable[[_Column], None]] = {
        **dict.fromkeys(groups, _check_constant),
        **dict.fromkeys(_matching(_END, names), _check_no_early_end),
        **dict.fromkeys(next(filter(None, orders), []), _check_order),
    }
    others = {*chain(*orders), *checks, *_matching(_CLOCK, names)}
    chosen = chosen or [place for place in range(len(names)) if place not in others]
    if not chosen:
        raise InputError("it is unclear which column holds the rewards; head it `reward`.")
    if max(len(chosen), len(checks)) > MOST_TRACES:
        raise InputError(f"it has too many columns to read; keep at most {MOST_TRACES} traces.")
    return chosen, checks


def _from_columns(
    names: Sequence[str], rows: Iterable[_Row], heading_line: int, separator: str, name: str
) -> list[Trace]:
    """Read the traces in the rows below a heading, which is on line 0 if there is none."""
    _check_width(names)
    chosen, checks = _roles(names)
    counted = _check_order in checks.values()
    lines: list[int] = []
    columns = {place: _Column(names[place], lines, []) for place in [*chosen, *checks]}
    previous = heading_line
    for line, cells in rows:
        if len(cells) > len(names) or (separator == " " and len(cells) < len(names)):
            raise InputError(
                f"line {line}, {separator.join(cells[:30])[:30]!r}, does not fit the headings; "
                "name each column in a line above, and write numbers with a decimal point."
            )
        if previous and line > previous + 1 and not counted:
            raise InputError(f"line {line - 1} holds no reward; write 0 there, or delete it.")
        if cells[0].lower().rstrip(":") in ("total", "sum", "mean", "average"):
            raise InputError(f"{cells[0]!r} on line {line} is not a step; delete that line.")
        previous = line + sum(cell.count("\n") for cell in cells)
        lines.append(line)
        for place, column in columns.items():
            column.cells.append(cells[place] if place < len(cells) else "")

    for place, check in checks.items():
        check(columns[place])
    # A trace bears its column's heading wherever there was a choice.
    alone = len(chosen) == 1 and (len(names) == 1 + counted or _plain(names[chosen[0]]) == "reward")
    return [
        Trace(name if alone else f"{name} {column.heading}".strip(), _rewards(column, separator))
        for column in map(columns.__getitem__, chosen)
    ]


def _check_constant(column: _Column) -> None:
    for place, cell in enumerate(column.cells):
        if cell and cell != column.cells[0]:
            column.refuse(place, "starts another sequence; give each its own column or file.")


def _check_no_early_end(column: _Column) -> None:
    for place, cell in enumerate(column.cells[:-1]):
        if cell.lower() in ("true", "yes") or number(cell) == 1:
            column.refuse(place, "ends an episode early; give each its own column or file.")


def _check_order(column: _Column) -> None:
    """Refuse steps that do not count from 0 or 1. Times may rise by any even fraction."""
    values = np.array([number(cell) for cell in column.cells], float)  # None becomes NaN.
    timed = _plain(column.heading) in ("t", "time", "seconds") and (values % 1 > 0).any()
    if timed and len(values) > 1 and (unit := np.median(np.diff(values))) > 0:
        wrong = ~(np.abs(np.diff(values, prepend=values[0] - unit) - unit) < unit / 4)
    else:
        wrong = values != np.arange(len(values)) + (values[0] == 1)
    if wrong.any():
        column.refuse(
            int(wrong.argmax()),
            "is not the next step; give one row for every step, in order, numbered from 0 or 1 in "
            "a column headed `step`.",
        )


def _check_no_pandas_heading(column: _Column) -> None:
    """Refuse a bare 0 above floats such as 2.0, since pandas heads an unnamed column with 0."""
    first, *rest = column.cells
    if first == "0" and all("." in cell for cell in rest) and any(c.endswith(".0") for c in rest):
        column.refuse(0, "may be a heading; write `reward` in its place, or 0.0 if it is a reward.")


def _rewards(column: _Column, separator: str) -> Floats:
    """Read a column's numbers. It may end sooner than the others."""
    cells = column.cells
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    if len(cells) > MOST_STEPS:
        raise InputError(f"it has {len(cells):,} steps; keep at most {MOST_STEPS:,}.")
    values = [number(cell) for cell in cells]
    if None in values:
        column.refuse(
            values.index(None),
            f"is not a reward; write a plain number such as 0 or -1234.5, of size "
            f"{LARGEST_REWARD:g} or less.",
        )
    commas = [place for place, cell in enumerate(cells) if "," in cell]
    points = [place for place, cell in enumerate(cells) if "." in cell]
    if commas and points:
        column.refuse(
            max(commas[0], points[0]), "mixes commas with points; use one, and no grouping."
        )
    # 1,234 is a thousand to some and one to others, as 1.234 is where semicolons separate.
    marked = commas or (points if separator == ";" else [])
    if marked and all(_THOUSANDS.fullmatch(cells[place]) for place in marked):
        column.refuse(
            marked[0],
            "may be a decimal or thousands; remove the grouping, or add a fourth decimal.",
        )
    return np.array(values)

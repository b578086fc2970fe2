"""Reward sequences as people type them, or save them from a spreadsheet.

Typed: `0, 0, 20` or `0 0 20`; `0*100, 5` for a hundred zeros; a last `...` repeats the number or
the `(group)` before it for ever; `name: ` may come first.
"""

import csv
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gammadoctor.discount.traces import Trace
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Floats

MOST_TRACES, MOST_STEPS, MOST_FILE_BYTES = 20, 2_000_000, 1 << 26
LARGEST_REWARD = 1e100

_COUNTER = re.compile(r"(time|step|timestep|index|idx|t|n|episode|unnamed: 0|wall.?time|)s?", re.I)
_NUMBER = re.compile(r"[-+−]?[\d.,'\s]*\d[.]?([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'\s]\d{3})+")


def traces(texts: Sequence[str]) -> list[Trace]:
    """Each text is a trace, or names a CSV file of one or more."""
    found = [
        trace
        for text in texts
        for trace in (from_file(Path(text)) if _is_path(text) else [typed(text)])
    ]
    return _counted(found)


def pasted(text: str) -> list[Trace]:
    """A trace on each line; or columns from a spreadsheet, under a line of their names."""
    lines = [line for line in text.splitlines() if line.strip()]
    if (
        len(lines) > 2
        and "\t" in lines[0]
        and not any(map(_NUMBER.fullmatch, lines[0].split("\t")))
    ):
        return _counted(_from_table(text, ""))
    if len(lines) > MOST_TRACES:
        raise InputError(
            "Give one sequence a line; or paste two or more columns with their headings."
        )
    return traces([line.strip() for line in lines])


def _counted(found: list[Trace]) -> list[Trace]:
    if not 2 <= len(found) <= MOST_TRACES:
        raise InputError(f"There must be 2 to {MOST_TRACES} traces to compare, not {len(found)}.")
    return found


def typed(text: str) -> Trace:
    """
    >>> trace = typed("farm: 0*2 (1, -1)...")
    >>> trace.name, trace.rewards, trace.loop
    ('farm', array([0., 0.]), array([ 1., -1.]))
    """
    name, _, body = text.strip().rpartition(":")
    body = body.strip().strip("[]").strip()
    for_ever = body.endswith(("...", "…"))
    body = body.removesuffix("...").removesuffix("…").rstrip(" ,;")
    head, bracket, group = (
        body.removesuffix(")").partition("(") if body.endswith(")") else (body, "", "")
    )
    rewards, loop = _numbers(head), _numbers(group)
    if not for_ever:
        rewards, loop = np.append(rewards, loop), loop[:0]
    elif not bracket:
        rewards, loop = rewards[:-1], rewards[-1:]
    if not len(rewards) + len(loop):
        raise InputError(f"The trace {text[:40]!r} holds no rewards; write them like 0,0,20.")
    shown = name.strip() or text.strip()
    return Trace(shown if len(shown) <= 40 else f"{shown[:39]}…", rewards, loop)


def from_file(path: Path) -> list[Trace]:
    """A column, or a row, of rewards. Of several columns, any that are headed `reward`."""
    try:
        if path.stat().st_size > MOST_FILE_BYTES or not path.is_file():
            raise InputError(f"{path} is not a text file of at most {MOST_FILE_BYTES >> 20} MB.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8.") from error
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); a trace is a CSV file, or like 0,0,20."
        ) from error
    try:
        return _from_table(text, path.stem)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error


def _is_path(text: str) -> bool:
    return os.path.exists(text) or text.lower().endswith((".csv", ".tsv", ".txt"))


def _numbers(text: str) -> Floats:
    """With semicolons between numbers, a comma is a decimal one."""
    text = re.sub(
        r"(?<=\d)\s*[*×x]\s*",
        r"*",
        text.replace(",", ".") if ";" in text and ", " not in text else text,
    )
    if re.search(r"\d,\d", text) and re.search(r"\d\s+[-+]?\d", text):
        raise InputError(
            f"In {text[:40]!r} a comma may be a decimal one; write 0.5, and separate in one way."
        )
    if re.search(r"[,;]\s*[,;]", text):
        raise InputError(f"The trace {text[:40]!r} has an empty place; write 0 for no reward.")
    terms = [term.partition("*") for term in re.split(r"[\s,;]+", text) if term]
    for _, star, times in terms:
        if star and not (times.isdecimal() and len(times) < 10):
            raise InputError(
                f"{times[:20]!r} after * must be how many times to repeat, such as 0*100."
            )
    counts = [int(times or 1) for *_, times in terms]
    if sum(counts) > MOST_STEPS:
        raise InputError(
            f"A trace may have at most {MOST_STEPS:,} steps; end it with ... to go on for ever."
        )
    return np.repeat(np.array([_reward(value) for value, *_ in terms], float), counts)


def _reward(text: str, where: str = "") -> float:
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST_REWARD:
        raise InputError(
            f"{text[:30]!r}{where} is not a reward; use numbers of size {LARGEST_REWARD:g} or less."
        )
    return value


def _from_table(text: str, name: str) -> list[Trace]:
    lines = ["" if line.lstrip().startswith(("#", "sep=")) else line for line in text.splitlines()]
    sample = "\n".join([line for line in lines if line.strip()][-50:])
    separator = next((each for each in ";\t," if each in sample), " ")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [
        (reader.line_num, cells) for row in reader if any(cells := [cell.strip() for cell in row])
    ]
    start = next(
        (n for n, (_, cells) in enumerate(rows) if any(map(_NUMBER.fullmatch, cells))), None
    )
    if start is None:
        raise InputError("it holds no numbers; give one reward a line, or all on one line.")
    header, body = rows[start - 1][1] if start else [], rows[start:]
    header = (
        [" ".join(header)]
        if separator == " " and max(len(cells) for _, cells in body) == 1
        else header
    )
    if len(body) == 1 and not any(header[1:]):  # One row, perhaps after its name.
        line, cells = body[0]
        cells = cells[not _NUMBER.fullmatch(cells[0]) and not _is_non_finite(cells[0]) :]
        return [Trace(name, _column([(line, cell) for cell in cells]))]
    width = max(len(cells) for _, cells in body)
    if separator == "," and width == 2 and len(header) < 2:
        if len(header) == 1 and all(cells[-1].isdecimal() or len(cells) == 1 for _, cells in body):
            body, width = [(line, [",".join(cells)]) for line, cells in body], 1  # Decimal commas.
        elif not _counts([cells[0] for _, cells in body]):
            raise InputError(
                "its commas may be decimal ones; add a header line that names each column."
            )
    header = (header + [""] * width)[:width]
    columns = [
        [(line, cells[n] if n < len(cells) else "") for line, cells in body] for n in range(width)
    ]
    used = [n for n in range(width) if any(_NUMBER.fullmatch(cell) for _, cell in columns[n])]
    chosen = [n for n in used if re.search("rew|^r$", header[n], re.I)] or [
        n
        for n in used
        if len(used) == 1
        or not (
            _COUNTER.fullmatch(header[n])
            and (header[n] or _counts([cell for _, cell in columns[n]]))
        )
    ]
    if not chosen or (len(chosen) > 1 and not all(header[n] for n in chosen)):
        raise InputError("it is unclear which column holds the rewards; head it `reward`.")
    for n in set(used) - set(chosen):
        steps = [cell for _, cell in columns[n] if cell]
        if re.fullmatch(r"(time)?steps?", header[n], re.I) and not _counts(steps):
            raise InputError(
                f"its {header[n]} column skips or repeats; give one row for every step, in order."
            )
    return [
        Trace(f"{name} {header[n]}".strip() if len(chosen) > 1 else name, _column(columns[n]))
        for n in chosen
    ]


def _is_non_finite(cell: str) -> bool:
    return cell.lower().lstrip("+-") in ("nan", "inf", "infinity")


def _counts(cells: Sequence[str]) -> bool:
    """Whether these number the rows, from 0 or 1."""
    numbers = [re.sub(r"[.,]0+$|[,.'\s](?=\d{3})", "", cell) for cell in cells]
    return any(numbers == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def _column(cells: list[tuple[int, str]]) -> Floats:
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
    return np.array([_reward(cell, f" on line {line}") for line, cell in plain])

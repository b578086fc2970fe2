"""Reward sequences as people type, paste or name them.

Typed: `0, 0, 20` or `0 0 20`; `0*100, 5` for a hundred zeros; a last `...` repeats the number or
the `(group)` before it for ever; `name: ` may come first.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gammadoctor.discount.trace_table import (
    LARGEST_REWARD,
    MOST_STEPS,
    MOST_TRACES,
    from_table,
    is_value,
    number,
)
from gammadoctor.discount.traces import Trace
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Floats

MOST_FILE_BYTES = 1 << 26


def traces(texts: Sequence[str]) -> list[Trace]:
    """Read each text as a trace, or as the name of a CSV file of one or more."""
    found: list[Trace] = []
    for text in texts:
        found += from_file(Path(text)) if _is_path(text) else [typed(text)]
        if len(found) > MOST_TRACES:
            raise InputError(f"There are over {MOST_TRACES} traces; compare fewer at a time.")
    return _counted(found)


def pasted(text: str) -> list[Trace]:
    """Read a trace on each line, or columns from a spreadsheet under a line of their names."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 2 and "\t" in lines[0] and not any(map(is_value, lines[0].split("\t"))):
        return _counted(_table(text, "", "The pasted table"))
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
    """Read a typed trace.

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
    """Read the traces in a CSV file."""
    try:
        if path.stat().st_size > MOST_FILE_BYTES or not path.is_file():
            raise InputError(f"{path} is not a text file of at most {MOST_FILE_BYTES >> 20} MB.")
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8.") from error
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); a trace is a CSV file, or like 0,0,20."
        ) from error
    return _table(text, path.stem, str(path))


def _table(text: str, name: str, source: str) -> list[Trace]:
    # Python's csv module ends lines with \r\r\n on Windows, unless it is told not to.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    try:
        return from_table(text, name)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _is_path(text: str) -> bool:
    return os.path.exists(text) or text.lower().endswith((".csv", ".tsv", ".txt"))


def _numbers(text: str) -> Floats:
    """Read typed numbers. With semicolons between them, a comma is a decimal one."""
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


def _reward(text: str) -> float:
    value = number(text)
    if value is None:
        raise InputError(
            f"{text[:30]!r} is not a reward; write a plain number such as 0 or -1234.5, of size "
            f"{LARGEST_REWARD:g} or less."
        )
    return value

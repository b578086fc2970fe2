"""Values, environments and functions as users type them."""

import ast
import json
import os
import re
from collections.abc import Iterable
from typing import Any

from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def value(text: str) -> Any:
    """A Python literal that JSON can hold; else the text itself. Nothing is evaluated."""
    text = text.strip()
    try:
        return (
            _WORDS[text.lower()]
            if text.lower() in _WORDS
            else json.loads(json.dumps(ast.literal_eval(text), allow_nan=False))
        )
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def whole_number(text: str | float, name: str, least: int, most: int) -> int:
    """300000, 300_000, 300,000, 3e5 and 300k are all the same."""
    typed = str(text).strip().lower()
    groups = typed.split(",")
    if all(len(group) == 3 for group in groups[1:]):
        typed = "".join(groups)
    factor = {"k": 1e3, "m": 1e6}.get(typed[-1:], 1)
    try:
        number = round(float(typed[:-1] if factor > 1 else typed) * factor, 6)
    except (ValueError, OverflowError):
        number = float("nan")
    if not (least <= number <= most and number == int(number)):
        raise InputError(
            f"{name} is {text!r} but must be a whole number from {least:,} to {most:,}."
        )
    return int(number)


def reference(text: str, what: str) -> str:
    """`file.py:name` with the file made absolute, or `module:name` as it is."""
    where, _, name = text.strip().rpartition(":")
    if not where or not name.isidentifier():
        raise InputError(f"{what} is {text!r} but must be file.py:function or module:function.")
    if not where.endswith(".py"):
        return f"{where}:{name}"
    path = os.path.abspath(os.path.expanduser(where))
    if not os.path.isfile(path):
        raise InputError(f"{path} does not exist; check the path of {what.lower()}.")
    return f"{path}:{name}"


def first_function(path: str, hint: str) -> str:
    """A guess at the function that is meant in a file, which is read but not run."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        names = re.findall(r"^(?:def|class) ([A-Za-z]\w*)", file.read(1 << 20), re.M)
    return next(
        (name for name in reversed(names) if re.search(hint, name, re.I)), "".join(names[-1:])
    )


def environment(
    name: str, kwargs: Iterable[tuple[str, str]] = (), limit: str | int | None = None
) -> Environment:
    """Check how an environment is named. Nothing is imported here."""
    name = name.strip()
    if not name:
        raise InputError(
            "No environment is named; give a Gymnasium id, module:Id or file.py:factory."
        )
    if name.endswith(".py") or name.rpartition(":")[0].endswith(".py"):
        name = reference(name, "The environment")
    steps = None if limit in (None, "") else whole_number(str(limit), "The episode limit", 1, 10**9)
    return Environment(name, {key: value(text) for key, text in kwargs}, steps)

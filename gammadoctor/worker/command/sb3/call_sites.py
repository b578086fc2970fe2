"""Reads from a script's source whether it may call `learn` again."""

from __future__ import annotations

import ast
import os
import traceback
from collections.abc import Iterator
from functools import cache

from ... import frozen_code

_LOOPS = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp)


class CallSites:
    """Follows the calls of `learn`, and of the user's functions that lead to it."""

    def __init__(self) -> None:
        self._names, self._files = {"learn"}, set[str]()
        self._reached: set[tuple[str, int]] = set()

    def note(self) -> None:
        """Take note of the call that is under way."""
        self._stack = [each for each in frames() if not frozen_code.is_installed(each.filename)]
        self._names |= {each.name for each in self._stack}
        self._files |= {each.filename for each in self._stack}
        self._reached |= {(each.filename, each.lineno or 0) for each in self._stack}

    def is_last(self) -> bool:
        """Whether this call stands in no loop, and no other is yet to be reached."""
        unreached = (
            node
            for file in self._files
            for node in _nodes(file)
            if isinstance(node, ast.Call)
            and getattr(node.func, "attr", getattr(node.func, "id", "")) in self._names
            and not any((file, line) in self._reached for line in _lines(node))
        )
        return not any(unreached) and not any(self._around(_LOOPS))

    def is_in_a_while_loop(self) -> bool:
        return any(self._around((ast.While,)))

    def receiver(self) -> str:
        """Return what the script calls its model."""
        calls = (each for each in self._around((ast.Call,)) if isinstance(each, ast.Call))
        methods = (each.func for each in calls if isinstance(each.func, ast.Attribute))
        names = [ast.unparse(each.value) for each in methods if each.attr == "learn"]
        return next((each for each in names if "(" not in each), "model")

    def _around(self, kinds: tuple[type[ast.AST], ...]) -> Iterator[ast.AST]:
        for frame in self._stack:
            for node in _nodes(frame.filename):
                if isinstance(node, kinds) and frame.lineno in _lines(node):
                    yield node


def frames() -> list[traceback.FrameSummary]:
    """List the calls under way that have a source file, but for our own."""
    stack = (each for each in traceback.extract_stack() if os.path.isfile(each.filename))
    return [each for each in stack if not each.filename.startswith(frozen_code.WORKER)]


@cache
def _nodes(file: str) -> list[ast.AST]:
    return list(ast.walk(ast.parse(frozen_code.read(file))))


def _lines(node: ast.AST) -> range:
    return range(getattr(node, "lineno", 0), getattr(node, "end_lineno", 0) + 1)

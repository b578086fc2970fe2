"""Reads the plain dicts in a pickle from a listing of its opcodes. Nothing is unpickled."""

import pickletools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gammadoctor.model.run import Value
from gammadoctor.settings.documents import MAX_BYTES, Unreadable, flatten

MAX_OPCODES = 500_000

_CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False, "NONE": None}
_MARK = object()


def opcodes(data: bytes) -> Iterator[tuple[pickletools.OpcodeInfo, Any]]:
    """List a pickle's opcodes with their arguments, within the limit."""
    try:
        for number, (opcode, argument, _) in enumerate(pickletools.genops(data)):
            if number > MAX_OPCODES:
                raise Unreadable(f"holds more than {MAX_OPCODES:,} opcodes")
            yield opcode, _CONSTANTS.get(opcode.name, argument)
    except (ValueError, OverflowError) as error:
        raise Unreadable(f"not a readable pickle: {error}") from error


def configuration(path: Path) -> dict[str, Value]:
    """Read a pickled dict, or a list of dicts as Genesis saves it. Any object reads as None."""
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"larger than {MAX_BYTES >> 20} MB")
    try:
        tree = _plain_data(path.read_bytes())
    except (IndexError, KeyError, ValueError) as error:
        raise Unreadable("not a readable pickle") from error
    parts = tree if isinstance(tree, list) else [tree]
    return {key: value for part in parts for key, value in flatten(part).items()}


def _plain_data(data: bytes) -> Any:
    stack: list[Any] = []
    memo: dict[int, Any] = {}
    for opcode, argument in opcodes(data):
        name = opcode.name
        if name == "MEMOIZE" or name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name == "STOP":
            break
        else:
            taken = _take(stack, opcode)
            stack += [_result(name, argument, taken)] * len(opcode.stack_after)
    return stack[-1]


def _take(stack: list[Any], opcode: pickletools.OpcodeInfo) -> list[Any]:
    """Pop what an opcode works on, without the mark."""
    before, marked = [each.name for each in opcode.stack_before], []
    if "mark" in before:
        while (item := stack.pop()) is not _MARK:
            marked.append(item)
        before = before[: before.index("mark")]
    return [*reversed([stack.pop() for _ in before]), *reversed(marked)]


def _result(name: str, argument: Any, taken: list[Any]) -> Any:
    if name.startswith("SETITEM") and isinstance(taken[0], dict):
        pairs = zip(taken[1::2], taken[2::2], strict=True)
        taken[0].update((key, value) for key, value in pairs if isinstance(key, str))
        return taken[0]
    if name.startswith("APPEND") and isinstance(taken[0], list):
        taken[0].extend(taken[1:])
        return taken[0]
    if name.endswith(("LIST", "TUPLE")) or name.startswith("TUPLE"):
        return taken
    if name.endswith("DICT"):
        return {}
    return _MARK if name == "MARK" else None if taken or "GLOBAL" in name else argument

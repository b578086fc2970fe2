"""Finds the logs that a command writes, and how far they have got."""

from __future__ import annotations

import os
import struct
import time
from collections.abc import Iterator

_TABLES = ("progress.csv", "monitor.csv")
_REST_SECONDS, _REST_SHARE = 0.3, 100  # A search of a large project is repeated less often.
_HEADER = struct.Struct("<QI")  # Of a record: its length, and a checksum.
_STEP_AT, _STEP_TAG = 9, b"\x10"  # In an Event, the step follows the wall time.


class NewLogs:
    """The old logs in a workspace are links, or are left out.

    Attributes:
        step: The greatest that an event file has reached; 0 until one has passed its first.
    """

    def __init__(self, root: str) -> None:
        self._root, self._next_search = root, 0.0
        self._read: dict[str, int] = {}
        self.step = 0

    @property
    def paths(self) -> list[str]:
        return sorted(self._read)

    def refresh(self, search: bool = False) -> None:
        if search or time.monotonic() > self._next_search:
            began = time.monotonic()
            self._read = {path: self._read.get(path, 0) for path in _logs(self._root)}
            rest = max(_REST_SECONDS, _REST_SHARE * (time.monotonic() - began))
            self._next_search = time.monotonic() + rest
        for path in self._read:
            if "tfevents" in os.path.basename(path):
                self._follow(path)

    def _follow(self, path: str) -> None:
        try:
            with open(path, "rb") as file:
                size, at, last = os.fstat(file.fileno()).st_size, self._read[path], b""
                file.seek(at)
                while len(head := file.read(_HEADER.size + _STEP_AT + 11)) > _HEADER.size:
                    end = at + _HEADER.size + _HEADER.unpack_from(head)[0] + 4
                    if end > size:
                        break
                    at, last = file.seek(end), head[_HEADER.size + _STEP_AT :]
        except OSError:
            return
        self._read[path] = at
        if last[:1] == _STEP_TAG:
            self.step = max(self.step, _varint(last[1:]))


def _varint(data: bytes) -> int:
    value = 0
    for place, byte in enumerate(data):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            break
    return value if value < 1 << 63 else 0


def _logs(folder: str) -> Iterator[str]:
    try:
        with os.scandir(folder) as found:
            entries = [each for each in found if not each.is_symlink()]
    except OSError:
        return
    for entry in entries:
        if entry.is_dir():
            yield from _logs(entry.path)
        elif "tfevents" in entry.name or entry.name.endswith(_TABLES):
            yield entry.path

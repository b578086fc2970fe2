"""Takes in the files that a server sends."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gammadoctor.worker import serving
from gammadoctor.worker.protocol import replacing

_SAME_TIME = 1000  # Nanoseconds. Not every file system keeps them.


class _Unfinished(Exception):
    pass


class Sent:
    """One file of an answer: its bytes from `start` on, and then its `time` or an `error`."""

    def __init__(self, answer: Iterator[Any]) -> None:
        self._answer, first = answer, next(answer)
        self.start, self.error, self.time = first.get("start", 0), first.get("error", ""), 0

    def __iter__(self) -> Iterator[bytes]:
        if not self.error:
            while isinstance(part := next(self._answer), bytes):
                yield part
            self.error, self.time = part.get("error", ""), part.get("time", 0)

    def save(self, place: Path, only_grows: bool) -> None:
        """Write it, with its time. A file that it replaces stays until it is whole."""
        if self.error:
            return
        place.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(_Unfinished), contextlib.ExitStack() as stack:
            is_in_place = self.start or (only_grows and not place.exists())
            target = place if is_in_place else stack.enter_context(replacing(place))
            flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
            with open(os.open(target, flags, 0o666), "r+b") as file:
                file.seek(self.start)  # Not to the end: another process may be adding the same.
                file.writelines(self)
            if self.error:
                raise _Unfinished
            os.utime(target, ns=(self.time, self.time))


def is_current(place: Path, size: int | None, modified: int) -> bool:
    """Whether a copy has its original's time, which it gets once it is whole, and its size."""
    status = place.stat() if place.is_file() else None
    return bool(
        status
        and abs(status.st_mtime_ns - modified) < _SAME_TIME
        and size in (None, status.st_size)
    )


def rest_of(place: Path, size: int) -> dict[str, Any]:
    """Say how much of a file that has grown to this size is here, so that only the rest is sent."""
    have = place.stat().st_size if place.is_file() else 0
    if not 0 < have < size:
        return {}
    with place.open("rb") as file:
        return {"have": have, "edges": serving.edges(file, have)}

"""A run's console output, in a file of bounded size."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

MOST_BYTES = 4 << 20
_KEPT_BYTES = MOST_BYTES // 4  # Of its start, and of its end.


@contextlib.contextmanager
def captured(path: Path) -> Iterator[None]:
    """Send all output, that of C libraries and child processes too, to the file."""
    with path.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()


def trim(path: Path) -> None:
    """Cut the middle out of a file that has grown too long. Its writers only append."""
    with contextlib.suppress(OSError):
        if path.stat().st_size > MOST_BYTES:
            end = tail(path, _KEPT_BYTES)
            os.truncate(path, _KEPT_BYTES)
            with path.open("a", encoding="utf-8") as file:
                file.write(f"\n[Output is left out here.]\n{end}")


def tail(path: Path, most_bytes: int = 16_000) -> str:
    """Return the end of the file."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - most_bytes))
            return file.read(most_bytes).decode(errors="replace")
    except OSError:
        return ""


def last_line(path: Path) -> str:
    return tail(path, 400).strip().rpartition("\n")[2]

"""The files through which the app and a worker talk. Standard library only."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

VERSION = 1  # Of job.json, spec.json and status.json.

# A run's states. A worker that is killed leaves RUNNING behind.
QUEUED, RUNNING, FINISHED, DIVERGED = "queued", "running", "finished", "diverged"
STOPPED, INTERRUPTED, FAILED = "stopped", "interrupted", "failed"

# How a probed episode ended.
TERMINATED, TRUNCATED, CUT = range(3)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield partial
        for tries_left in range(20, -1, -1):
            try:
                partial.replace(path)
                break
            except PermissionError:  # Windows refuses while a reader has the old file open.
                if not tries_left or os.name != "nt":
                    raise
                time.sleep(0.05)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, data: Any, durable: bool = True) -> None:
    """Write atomically. A durable file also survives a power cut."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        json.dump(data, file, indent=1)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file; an empty one if the file is not there yet, or unusable."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return data if isinstance(data, dict) else {}


def try_lock(path: Path) -> IO[bytes] | None:
    """Lock a file against other processes until the result is closed, or this process dies."""
    file = path.open("ab")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Unlike flock, not kept by children.
    except OSError as error:
        if error.errno in (errno.ENOLCK, errno.ENOSYS):  # Some cluster file systems have no locks.
            return file
        file.close()
        return None
    return file


def latest_checkpoint(run: Path) -> Path | None:
    """A checkpoint's folder gets its name only once it is whole."""
    return max(run.glob("checkpoint-*"), default=None)

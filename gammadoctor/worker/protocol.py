"""The files through which the app and a worker talk. Standard library only."""

from __future__ import annotations

import contextlib
import json
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any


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

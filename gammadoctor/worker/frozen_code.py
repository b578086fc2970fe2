"""Gives every run of a job the same code, though the user goes on editing it.

A file that is no part of an installed library is copied when a run first imports it, and is read
from that copy ever after.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import sysconfig
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from typing import Any

WORKER = os.path.dirname(__file__) + os.sep
_NEVER_EDITED = (sysconfig.get_path("stdlib") + os.sep, WORKER)


def is_installed(path: str) -> bool:
    """Whether a file is of Python, of a package that was installed in it, or of the worker."""
    return path.startswith(_NEVER_EDITED) or "site-packages" in path or "dist-packages" in path


def first_seen(store: str, key: str, look: Callable[[], bytes]) -> bytes:
    """Return what the first run of the job to ask about this key saw."""
    kept = os.path.join(store, hashlib.sha256(os.fsencode(key)).hexdigest()[:32])
    if not os.path.exists(kept):
        seen, partial = look(), f"{kept}.{os.urandom(4).hex()}"
        with open(partial, "wb") as file:
            file.write(seen)
        try:
            with contextlib.suppress(FileExistsError):
                os.link(partial, kept)  # Of two runs that race, the first wins.
        except OSError:  # The file system has no links.
            os.replace(partial, kept)
        else:
            os.unlink(partial)
    return read(kept)


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def freeze_imports(store: str, own_copy: Callable[[str], str | None] = lambda _: None) -> None:
    """From now on, import the user's modules as the job first saw them.

    Args:
        store: The job's folder for the copies.
        own_copy: Finds a file in the run's snapshot, where it is as good as frozen already.
    """
    usual = SourceFileLoader.get_code
    os.makedirs(store, exist_ok=True)

    def get_code(loader: SourceFileLoader, fullname: str) -> Any:
        path = str(loader.get_filename(fullname))
        if is_installed(path):
            return usual(loader, fullname)
        copy = own_copy(path)
        source = (
            read(copy) if copy else first_seen(store, os.path.realpath(path), lambda: read(path))
        )
        return loader.source_to_code(source, path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

"""Starts the workers that the app waits for, here or on a server, behind one interface."""

import contextlib
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import psutil

from gammadoctor.runtime import processes, twin


class Helpers(Protocol):
    def codes(self) -> list[int | None]:
        """Return each one's exit status; None while it runs."""

    def end(self) -> None:
        """Kill those that still run, with their children."""


class _Here:
    def __init__(self, words: Sequence[str], log: Path, cwd: str | None, count: int) -> None:
        with log.open("ab") as output:
            self._processes = [processes.start(words, output, cwd) for _ in range(count)]

    def codes(self) -> list[int | None]:
        return [each.poll() for each in self._processes]

    def end(self) -> None:
        for each in self._processes:
            if each.poll() is None:
                processes.kill(psutil.Process(each.pid))
            each.wait()


@contextlib.contextmanager
def started(
    host: str,
    folder: Path,
    python: str,
    arguments: Sequence[str],
    log: Path,
    results: str = "",
    cwd: str | None = None,
    count: int = 1,
) -> Iterator[Helpers]:
    """Run workers on a folder until the block ends.

    Args:
        host: A server, to which the folder is sent; empty for this computer.
        folder: Holds all that they read and write.
        python: Their interpreter.
        arguments: Of the worker's entry point.
        log: For their output.
        results: Matches the files in the folder that are to come back from a server.
        cwd: Where they start here; by default, the working folder.
        count: Of workers.
    """
    helpers: Helpers
    if host:
        log.touch()
        helpers = twin.Visit(twin.of(host, folder), python, arguments, log, results, count)
    else:
        source = folder / "worker" if (folder / "worker").exists() else processes.WORKER
        helpers = _Here(
            processes.worker_command(python, *arguments, source=source), log, cwd, count
        )
    try:
        yield helpers
    finally:
        helpers.end()


@contextlib.contextmanager
def scratch(host: str) -> Iterator[Path]:
    """Make a folder that is deleted afterwards, on the server too."""
    prefix = f"gammadoctor-{secrets.token_hex(4) if host else ''}"
    temporary = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
    with temporary, cleared(host, folder := Path(temporary.name).resolve(), only_on_error=False):
        yield folder


@contextlib.contextmanager
def cleared(host: str, folder: Path, only_on_error: bool) -> Iterator[None]:
    """Delete a folder's twin after the block, if it was made."""
    has_failed = True
    try:
        yield
        has_failed = False
    finally:
        if host and (has_failed or not only_on_error) and (own := twin.of(host, folder)).was_sent:
            own.discard()

"""The machine's queue. Each lane holds a locked ticket, so one that dies gives up its place."""

from __future__ import annotations

import contextlib
import os
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from .protocol import try_lock

RUNS_PER_GPU = 2
_YOUNG_NS = 5 * 10**9  # A ticket is made a moment before it is locked.


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def taken(jobs: Path) -> int:
    """How many lanes of this store are running or waiting on this machine."""
    return sum(map(_is_held, _queue(jobs).glob("*_*_*")))


@contextlib.contextmanager
def turn(jobs: Path, device: str, given_up: Callable[[], bool]) -> Iterator[None]:
    """Wait, first come first served, for a core and for room on the device."""
    queue = _queue(jobs)
    queue.mkdir(parents=True, exist_ok=True)
    ticket = queue / f"{time.time_ns():020}_{os.getpid()}_{device.replace(':', '')}"
    while (lock := try_lock(ticket)) is None:  # Another lane is just looking at it.
        time.sleep(0.01)
    try:
        while not given_up() and not _admitted(queue, ticket):
            time.sleep(0.25)
        yield
    finally:
        lock.close()
        with contextlib.suppress(OSError):
            ticket.unlink()


def _queue(jobs: Path) -> Path:
    return jobs / f".queue-{socket.gethostname()}"  # Several machines may share one home folder.


def _admitted(queue: Path, ours: Path) -> bool:
    running: Counter[str] = Counter()
    for ticket in sorted(queue.glob("*_*_*")):
        device = ticket.name.rpartition("_")[2]
        fits = sum(running.values()) < cores() and (
            device == "cpu" or running[device] < RUNS_PER_GPU
        )
        if ticket == ours:
            return fits
        if fits and _is_held(ticket):
            running[device] += 1
    return True


def _is_held(ticket: Path) -> bool:
    if (lock := try_lock(ticket)) is None:
        return True
    lock.close()
    if time.time_ns() - int(ticket.name.partition("_")[0]) > _YOUNG_NS:
        with contextlib.suppress(OSError):
            ticket.unlink()
    return False

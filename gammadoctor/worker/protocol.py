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
from typing import IO, Any, TypedDict, cast

VERSION = 3  # Of job.json, spec.json and status.json.

# A run's states. A worker that is killed leaves RUNNING behind.
QUEUED, RUNNING, FINISHED, DIVERGED = "queued", "running", "finished", "diverged"
STOPPED, INTERRUPTED, FAILED = "stopped", "interrupted", "failed"
DROPPED = "dropped"  # A search has given it up, by putting a file of this name in its folder.

DISK_IS_FULL = "The disk is full. Free some space, then resume."

Settings = dict[str, Any]


class CommandSpec(TypedDict, total=False):
    """How to run the user's own command once.

    Attributes:
        project: The user's folder. The run works in a copy of the job's snapshot of it.
        variables: Added to the environment.
        files: The new text of configuration files, by their absolute paths.
        sb3: It trains with Stable-Baselines3, through whose classes `changes` are made.
        changes: For another trainer, only what is done by wrapping its environments.
        device: Forced on the trainer; empty leaves it the choice.
        calls: How often the script calls `learn`; 0 if that is not known.
        stretch: Multiplies the steps that each call asks for.
        most_steps: Training is ended beyond this; 0 for no limit.
        rehearsal: Nothing is to be learned. It only shows what the command would do.
    """

    words: list[str]
    project: str
    variables: dict[str, str]
    files: dict[str, str]
    sb3: bool
    changes: Settings
    device: str
    calls: int
    stretch: float
    most_steps: int
    rehearsal: bool


class Spec(TypedDict, total=False):
    """One run. It has either `env` and `evaluation_episodes`, or a `command`.

    Attributes:
        device: Not stored: the worker that takes the run fills it in.
    """

    version: int
    settings: Settings
    steps: int
    seed: int
    env: dict[str, Any]
    evaluation_episodes: int
    device: str
    command: CommandSpec


class Status(TypedDict, total=False):
    """How a run stands.

    Attributes:
        updated: When it last made progress.
        scoring: It has been trained, and is playing the episodes whose `returns` are its score.
        logs: The files that a trainer other than Stable-Baselines3 has logged to.
        notes: What the user should know of how it went.
        wrapped: The environments of such a trainer were given the wrappers that were asked for.
        trained: A script has made its last call of `learn`.
    """

    version: int
    state: str
    pid: int
    host: str
    updated: float
    step: int
    rate: float | None
    device: str
    error: str
    scoring: bool
    returns: list[float]
    logs: list[str]
    notes: list[str]
    wrapped: bool
    trained: bool


class Sighting(TypedDict, total=False):
    """What a rehearsal saw of a command.

    Attributes:
        model: Where the script builds or loads its model, as 'train.py, line 12'.
        settings: The model's, at the first call of `learn`.
        scheduled: The settings that follow a schedule.
        variable: What the script calls it.
        fixed: The settings that cannot be changed in it.
        trained_steps: What it had been trained for when it was loaded.
        first_step: Where the script's own log of it begins.
        calls: The steps that each call of `learn` asks for.
        is_last: The source shows that no call follows the latest.
        may_not_end: That one stands in a `while` loop.
        read: The YAML files that were opened.
        parsed: The numbers that argparse gave the flags.
    """

    model: str
    settings: Settings
    scheduled: list[str]
    variable: str
    fixed: list[str]
    trained_steps: int
    first_step: int
    calls: list[int]
    is_last: bool
    may_not_end: bool
    device: str
    hydra: bool
    read: list[str]
    parsed: dict[str, str]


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


def read_spec(run: Path) -> Spec:
    return cast(Spec, read_json(run / "spec.json"))


def read_status(run: Path) -> Status:
    return cast(Status, read_json(run / "status.json"))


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

"""Works through a job's queued runs, one at a time. A job has a lane for each core that it can use.

Under Slurm each task of the array is a lane with one run of its own, and Slurm is the queue.
"""

from __future__ import annotations

import contextlib
import errno
import faulthandler
import os
import shutil
import signal
import socket
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import children, console, frozen_code, protocol, tickets
from .command import runner
from .protocol import Status

_LINGERING_SECONDS = 5  # For a search's next run, which then need not import torch again.
_RESERVE_BYTES = 1 << 16  # Given back on a full disk, so that the status can still say so.


class _Lane:
    def __init__(self, job: Path, device: str) -> None:
        self._job, self._device = job, device
        self._signalled = self._tuned = False
        for name in ("SIGTERM", "SIGINT", "SIGUSR1"):  # Slurm warns with these before it pre-empts.
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._on_signal)

    def told_to_stop(self) -> bool:
        return self._signalled or (self._job / "stop").exists() or not self._job.exists()

    def is_needless(self) -> bool:
        return self.told_to_stop() or not self._waiting(protocol.read_json(self._job / "job.json"))

    def work_through(self) -> None:
        busy_at = time.monotonic()
        while not self.told_to_stop():
            job = protocol.read_json(self._job / "job.json")
            if waiting := self._waiting(job):
                if not any(self.take(run, (protocol.QUEUED,)) for run in waiting):
                    time.sleep(0.1)
                busy_at = time.monotonic()
                continue
            is_more_to_come = job.get("search") and job["planning"]
            if not (self._tuned and is_more_to_come) or (
                time.monotonic() > busy_at + _LINGERING_SECONDS
            ):
                return
            time.sleep(0.05)

    def _waiting(self, job: dict[str, Any]) -> list[Path]:
        runs = (self._job / run for run in job.get("runs", ()))
        queued = (run for run in runs if _state(run) == protocol.QUEUED)
        return [run for run in queued if (run / "spec.json").exists()]  # It may be on its way.

    def take(self, run: Path, states: tuple[str, ...]) -> bool:
        """Train the run unless another lane has it."""
        lock = protocol.try_lock(run / "lock")
        if lock is None:
            return False
        with lock:
            if _state(run) in states:
                self._train(run)
        return True

    def _train(self, run: Path) -> None:
        status = Status(version=protocol.VERSION, state=protocol.RUNNING, pid=os.getpid())
        status.update(
            Status(host=socket.gethostname(), step=protocol.read_status(run).get("step", 0))
        )

        def report(changes: Status, durable: bool = False) -> None:
            console.trim(run / "console.log")
            status.update(changes)
            status["updated"] = time.time()
            protocol.write_json(run / "status.json", status, durable)

        reserve = run / "reserve"
        try:
            report({})
            reserve.write_bytes(os.urandom(_RESERVE_BYTES))
            with console.captured(run / "console.log"):
                end = self._trained(run, report)
        except OSError as error:
            end = _failure(error)
        reserve.unlink(missing_ok=True)
        if end["state"] == protocol.STOPPED and (run / protocol.DROPPED).exists():
            end["state"] = protocol.DROPPED
            for checkpoint in run.glob("checkpoint-*"):
                shutil.rmtree(checkpoint, ignore_errors=True)
        elif end["state"] == protocol.STOPPED and not (self._job / "stop").exists():
            end["state"] = protocol.INTERRUPTED
            end["error"] = (
                "It was told to end by a signal: a shutdown, a time limit or pre-emption."
            )
        report(end, durable=True)

    def _trained(self, run: Path, report: Callable[[Status], None]) -> Status:
        def is_to_end() -> bool:
            return self.told_to_stop() or (run / protocol.DROPPED).exists()

        try:
            if "command" in protocol.read_spec(run):
                return runner.run_command(self._job, run, self._device, report, is_to_end)
            from . import tuning
            from .run import train

            if not self._tuned:
                tuning.tune_process()
                frozen_code.freeze_imports(str(self._job / "code"))
                self._tuned = True
            return train(run, self._device, report, is_to_end)
        except (Exception, SystemExit) as error:
            with contextlib.suppress(OSError):
                traceback.print_exc()
            return _failure(error)

    def _on_signal(self, *_: Any) -> None:
        self._signalled = True


def main(folder: str, device: str, task: str = "") -> None:
    job = Path(folder)
    faulthandler.enable()
    children.end_with_this_process()
    lane = _Lane(job, device)
    if task:  # A requeued task finds its own run left unfinished.
        run = job / protocol.read_json(job / "job.json")["runs"][int(task)]
        lane.take(run, (protocol.QUEUED, protocol.RUNNING, protocol.INTERRUPTED))
    else:
        with tickets.turn(job.parent, device, lane.is_needless):
            lane.work_through()
    os._exit(0)  # Threads that an environment left running must not keep the core.


def _state(run: Path) -> str:
    return protocol.read_status(run).get("state", protocol.QUEUED)


def _failure(error: BaseException) -> Status:
    message = f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        message = protocol.DISK_IS_FULL
    elif type(error).__name__ == "OutOfMemoryError":
        message = "The GPU ran out of memory. Free it and resume, or lower batch_size or n_envs."
    elif isinstance(error, MemoryError):
        message = "The computer ran out of memory. Lower buffer_size, n_steps or n_envs."
    return {"state": protocol.FAILED, "error": message}

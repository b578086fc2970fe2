"""Runs a command once, in a workspace of its own, and says how it ended."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import children, console, protocol
from ..protocol import CommandSpec, Status
from . import sandbox, workspace
from .context import Context
from .new_logs import NewLogs

SAVING_SECONDS = 15  # For a script that is told to stop.
AFTERWARDS_SECONDS = 60  # For a script to end once it has trained. Many go on to play for ever.
_POLL_SECONDS = 0.2
_GUARDED = (
    ". A job may not change your files, and only Python's writes can be sent elsewhere; have other "
    "programs write to new files by relative paths, or under {logdir}."
)


def run_command(
    job: Path,
    run: Path,
    device: str,
    report: Callable[[Status], None],
    told_to_stop: Callable[[], bool],
) -> Status:
    """Begin, resume or begin again, and return the end of the run's status."""
    command, notes = protocol.read_spec(run)["command"], _clear(run)
    if not sandbox.is_available():
        notes.append(
            "This system has no sandbox. Python's own writes were kept from your files, but those "
            "of a C library or another program to an absolute path cannot be."
        )
    with tempfile.TemporaryDirectory(prefix="gd") as scratch:
        context = workspace.prepare(job, run, command, scratch)
        logs = NewLogs(context.files)
        report({"device": device, "notes": notes})
        with _started(context, command, device, scratch) as process:
            stopped = _follow(process, context, command, logs, report, told_to_stop)
    context.overlay().unlink_all()
    told = context.told()
    end = Status(notes=[*notes, *told.get("notes", ())], step=told.get("step", 0))
    if not command["sb3"]:
        logs.refresh(search=True)
        end.update(Status(logs=logs.paths, step=logs.step))
    if stopped and not told.get("trained"):
        return {**end, "state": protocol.STOPPED}
    end.update(_ending(process.returncode, told, command, run / "console.log", end["notes"]))
    return end


def main(job: str, run: str) -> None:
    """Rehearse, until the command ends or the app has seen enough."""
    folder, status, app = Path(run), Status(state=protocol.RUNNING), os.getppid()

    def report(changes: Status) -> None:
        console.trim(folder / "console.log")
        status.update(changes)
        protocol.write_json(folder / "status.json", status, durable=False)

    def is_over() -> bool:
        return (folder / "stop").exists() or os.getppid() != app

    report(run_command(Path(job), folder, "cpu", report, is_over))


def _clear(run: Path) -> list[str]:
    """Remove what an earlier start left, but for a checkpoint and the log that leads to it."""
    began_before = (run / "told.json").exists()
    (run / "halt").unlink(missing_ok=True)
    protocol.write_json(run / "told.json", {}, durable=False)
    if not began_before or protocol.latest_checkpoint(run):
        return []
    for path in (*run.glob("*tfevents*"), *run.glob("episodes.txt")):
        path.unlink()
    print("It has no checkpoint to resume from, so it starts again.", flush=True)
    return ["A run had no checkpoint to resume from, so it started again."]


@contextlib.contextmanager
def _started(
    context: Context, command: CommandSpec, device: str, scratch: str
) -> Iterator[subprocess.Popen[bytes]]:
    """Start the command. It and all its children end with this block, or with this process."""
    overlay, writable = context.overlay(), [context.files, *context.free]
    variables = workspace.variables(context, command, device, scratch)
    words = workspace.words(context, command)
    if os.sep in words[0] and not os.path.isabs(words[0]):
        words[0] = os.path.join(overlay.workspace, words[0])
    words[0] = shutil.which(words[0], path=variables.get("PATH")) or words[0]
    options: dict[str, Any] = {}
    if os.name == "posix":
        confine = functools.partial(sandbox.confine, writable)
        options = {"start_new_session": True, "preexec_fn": confine}
    process = subprocess.Popen(
        sandbox.command(words, writable),
        stdin=subprocess.DEVNULL,
        cwd=overlay.workspace,
        env=variables,
        **options,
    )
    if sys.platform == "win32":
        try:
            yield process
        finally:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
            process.wait()
        return
    with process, children.watchdog(process.pid):
        try:
            yield process
        finally:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)


def _follow(
    process: subprocess.Popen[bytes],
    context: Context,
    command: CommandSpec,
    logs: NewLogs,
    report: Callable[[Status], None],
    told_to_stop: Callable[[], bool],
) -> bool:
    """Pass on its progress until it ends, or should be ended. Return whether it was stopped."""
    last, heard_at, halted_at = Status(), time.monotonic(), None
    first: tuple[float, int] | None = None
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
            return halted_at is not None or told_to_stop()
        console.trim(context.run / "console.log")
        now, told = time.monotonic(), context.told()
        status = Status(step=told.get("step", 0), rate=told.get("rate"))
        status["scoring"] = told.get("trained", False)
        if "device" in told:
            status["device"] = told["device"]
        if not command["sb3"]:
            logs.refresh()
            status.update(Status(step=logs.step, logs=logs.paths))
        if status != last:
            last, heard_at = status, now
            first = first or ((now, logs.step) if logs.step else None)
            is_timed = first is not None and now > first[0]
            rate = (logs.step - first[1]) / (now - first[0]) if first and is_timed else None
            report(status if command["sb3"] else {**status, "rate": rate})
        if halted_at is None and told_to_stop():
            halted_at = now
            (context.run / "halt").touch()
        is_learning = command["sb3"] and "step" in told and not told.get("trained")
        if halted_at is not None and (not is_learning or now > halted_at + SAVING_SECONDS):
            return True
        if told.get("trained") and now > heard_at + AFTERWARDS_SECONDS:
            return False


def _ending(code: int, told: Status, command: CommandSpec, log: Path, notes: list[str]) -> Status:
    if told.get("state") in (protocol.FAILED, protocol.DIVERGED, protocol.STOPPED):
        return {"state": told["state"], "error": told.get("error", "")}
    said = _last_error(log)
    if code and told.get("trained"):
        how = f"failed ({said})" if code > 0 else "was stopped before it had ended"
        note = f"After its training, which counts, the script {how}."
        return {"state": protocol.FINISHED, "notes": [*notes, note]}
    if code:
        ending = console.tail(log).rpartition("Traceback (most recent call last)")
        if ending[1] and not command["sb3"] and re.search(r"[\[ ]nan[],]", ending[2]):
            return {"state": protocol.DIVERGED, "error": f"It met a NaN: {said}"}
        how = f"exit status {code}" if code > 0 else f"signal {-code}"
        why = _GUARDED if "Permission denied" in said else ""
        return {"state": protocol.FAILED, "error": f"The command ended with {how}: {said}{why}"}
    if command["sb3"] and "step" not in told:
        return {"state": protocol.FAILED, "error": "The script ended without calling learn."}
    if not command["sb3"] and command["changes"] and not told.get("wrapped"):
        error = f"{', '.join(command['changes'])} did not reach the run: it made no SyncVectorEnv."
        return {"state": protocol.FAILED, "error": error}
    return {"state": protocol.FINISHED}


def _last_error(log: Path) -> str:
    """Find the line of the output that names the error; else take its last."""
    errors = re.findall(r"^(?:[\w.]*(?:Error|Exception)\w*:|\S+ error:).*", console.tail(log), re.M)
    return str(errors[-1] if errors else console.last_line(log) or "it printed nothing")[:400]

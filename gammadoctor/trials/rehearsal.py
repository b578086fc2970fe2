"""Starts a command under guard to see what it is, and ends it before it has trained."""

import re
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from gammadoctor.dialects.translate import Reading
from gammadoctor.jobs.courier import LOGS
from gammadoctor.jobs.job import BASELINE, Arm, Command, Job, Options
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import helpers, twin
from gammadoctor.trials import specs, watching, yaml_text
from gammadoctor.worker import console, protocol
from gammadoctor.worker.protocol import Sighting, Status

LONGEST_SECONDS = 180  # To its first call of `learn`, or to its first logged step.
BETWEEN_CALLS_SECONDS, ALL_CALLS_SECONDS = 5, 20
_ROWS = 3
_ENDING_SECONDS = 20
_RESULTS = rf"^rehearsal/run/(status\.json|sighting\.json|console\.log)$|{LOGS}"
_LARGEST_YAML = 1 << 20
_FLAG = re.compile(
    r"(?<![\w-])(--[A-Za-z][\w.-]*\w)(=|:| (?=\[?[A-Z{<]))?"
)  # Abseil has the colon.
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FOR_HELP = {"COLUMNS": "400", "NO_COLOR": "1"}

OnWait = Callable[[], None]  # Called often; it may raise to cancel.


@dataclass(frozen=True)
class Seen:
    """How a rehearsal went. Only a trainer other than SB3 has a `reading` of its log."""

    sighting: Sighting
    status: Status
    output: str
    reading: Reading | None


def rehearse(job: Job, command: Command, on_wait: OnWait, more: Sequence[str] = ()) -> Seen:
    """Run the command with these further words, until it is plain how it trains."""
    run = job.folder / "rehearsal" / "run"
    run.mkdir(parents=True)
    spec = specs.of_command(command, Arm(BASELINE), job.seeds[0])
    spec.update({"words": [*spec["words"], *more], "rehearsal": True, "changes": {}})
    spec["variables"] |= _FOR_HELP if more else {}
    protocol.write_json(run / "spec.json", {"seed": job.seeds[0], "command": spec})
    arguments, log = ("rehearse", str(job.folder), str(run)), run / "console.log"
    try:
        with helpers.started(
            job.host, job.folder, job.python, arguments, log, _RESULTS, str(job.folder)
        ) as own:
            _wait(own, run, on_wait)
            (run / "stop").touch()
            deadline = time.monotonic() + _ENDING_SECONDS
            while (code := own.codes()[0]) is None and time.monotonic() < deadline:
                time.sleep(0.01)
        status, sighting = protocol.read_status(run), _sighting(run)
        said = console.tail(run / "console.log", console.MOST_BYTES)
        if code:  # The runner itself failed, as on a program that is not there.
            status = Status(state=protocol.FAILED, error=console.last_line(run / "console.log"))
        logs = [] if more or "settings" in sighting else list(map(Path, status.get("logs", ())))
        if job.host:
            twin.of(job.host, job.folder).remove("rehearsal", "files")
        return Seen(sighting, status, _COLOUR.sub("", said), watching.reading_of(logs))
    finally:
        for name in ("rehearsal", "files"):
            shutil.rmtree(job.folder / name, ignore_errors=True)


def options(job: Job, command: Command, first: Seen, on_wait: OnWait) -> Options:
    """Ask a trainer other than SB3 what it can be told."""
    if first.sighting.get("hydra"):
        if {"-m", "--multirun"} & set(command.words[2:]):
            raise InputError("A trial scores one training of each command; leave out --multirun.")
        asked = rehearse(job, command, on_wait, ("--cfg", "job"))
        if asked.status["state"] == protocol.FINISHED and (found := _configuration(asked.output)):
            return Options(overrides=found)
    asked = rehearse(job, command, on_wait, ("--help",))
    flags = {} if asked.status.get("logs") else flags_in(asked.output)  # It trained instead.
    files = _texts(job, command, first.sighting.get("read", ()))
    return Options(flags, files=files, parsed=first.sighting.get("parsed", {}))


def flags_in(text: str) -> dict[str, bool]:
    """List the flags of a --help, each with whether it takes a value."""
    flags: dict[str, bool] = {}
    for flag, takes_value in _FLAG.findall(text):
        flags[flag] = flags.get(flag, False) or bool(takes_value)
    return flags


def require_started(seen: Seen) -> None:
    """Refuse a command that fails, or that ends with nothing to score."""
    if "settings" in seen.sighting:
        return
    if seen.status["state"] == protocol.FAILED:
        raise InputError(f"No job was started. {seen.status['error']}")
    if seen.status["state"] == protocol.FINISHED and not seen.status.get("logs"):
        raise InputError(
            "The command ended without training with Stable-Baselines3 or writing a TensorBoard "
            "log, so there would be nothing to score."
        )


def _wait(own: helpers.Helpers, run: Path, on_wait: OnWait) -> None:
    deadline, latest, calls = time.monotonic() + LONGEST_SECONDS, 0.0, None
    while own.codes() == [None] and time.monotonic() < deadline:
        on_wait()
        sighting = _sighting(run)
        if sighting.get("calls") != calls:
            calls, latest = sighting.get("calls"), latest or time.monotonic() + ALL_CALLS_SECONDS
            deadline = min(latest, time.monotonic() + BETWEEN_CALLS_SECONDS)
        if "model" not in sighting and _has_logged(protocol.read_status(run)):
            return
        time.sleep(0.05)


def _has_logged(status: Status) -> bool:
    """Whether an event file is past its first step, or a lone table has a few rows."""
    logs = [Path(each) for each in status.get("logs", ())]
    if any("tfevents" in each.name for each in logs):
        return bool(status.get("step"))
    return any(
        e.name == "progress.csv" and console.tail(e, 1 << 20).count("\n") > _ROWS for e in logs
    )


def _sighting(run: Path) -> Sighting:
    return cast(Sighting, protocol.read_json(run / "sighting.json"))


def _configuration(output: str) -> dict[str, str]:
    """Read the YAML that ends the output. Libraries may have printed before it."""
    lines = output.splitlines()
    starts = [at for at, line in enumerate(lines) if re.match(r"\w+:( |$)", line)][:20]
    found = (yaml_text.scalars("\n".join(lines[start:])) for start in starts)
    return {path: node.value for path, node in next(filter(None, found), {}).items()}


def _texts(job: Job, command: Command, read: Sequence[str]) -> dict[str, str]:
    """Read the YAML files that are the user's, or that the command names."""
    project = Path(command.project)
    named = {str((project / word.rpartition("=")[2]).resolve()) for word in command.words}
    found = {}
    for name in dict.fromkeys([*read, *(e for e in named if e.endswith((".yaml", ".yml")))]):
        path = Path(name)
        if path.is_relative_to(project) and "site-packages" not in path.parts:
            path = job.folder / "project" / path.relative_to(project)
        elif name not in named and "site-packages" in path.parts:
            continue
        if path.is_file() and path.stat().st_size <= _LARGEST_YAML:
            found[name] = path.read_bytes().decode("utf-8-sig", "replace")
    return found

"""Runs a probe in child processes, on the cores that are free."""

import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gammadoctor.folders import jobs_folder
from gammadoctor.jobs import commands, projects
from gammadoctor.jobs.probing import reading
from gammadoctor.jobs.probing.probe import Probe
from gammadoctor.logs.names import NORMALISER_NAME
from gammadoctor.model.recording import Recording
from gammadoctor.runtime import helpers, interpreters, processes, server, twin
from gammadoctor.worker import console, protocol, tickets
from gammadoctor.worker.probe.records import FINISHED

STARTING_SECONDS = 180  # For a command to reach its environment.
_MOST_WORKERS, _MOST_ON_A_SERVER = 16, 4
_RESULTS = r"^runs/probe/(?!\.|probe\.json|spec\.json|[\w-]+\d\.taken)[^/]+$"
_GRACE_SECONDS = 0.5  # After an error, as the others may be about to end an episode.


def record(probe: Probe, keep_going: Callable[[int, int], bool] = lambda *_: True) -> Recording:
    """Play the episodes. `keep_going` is told how many of how many are done; False cancels."""
    total = probe.episodes * len(probe.spec()["policies"])
    host, is_there = commands.where(probe.host, probe.project)
    with helpers.scratch(host) as top:
        folder = top / "runs" / "probe"
        folder.mkdir(parents=True)
        spec = (_sent_along(probe, top) if host else probe).spec()
        protocol.write_json(folder / "probe.json", spec, durable=False)
        probe, arguments, said = replace(probe, host=host), ["probe", str(folder)], list[str]()
        if not probe.command and (host or not probe.python):
            probe = replace(probe, python=interpreters.named(probe.python, host=host))
        if probe.command:
            probe, said = _for_the_command(probe, folder, is_there)
            arguments = ["rehearse", str(top), str(folder)]
        said += projects.left_behind(top / "sent")
        count = 1 if probe.command else probe.workers or _free_cores(probe, total)
        log = folder / "console.log"
        with helpers.started(host, top, probe.python, arguments, log, _RESULTS, count=count) as own:
            cancelled = _wait(own, folder, spec, lambda done: keep_going(done, total))
            codes = own.codes()
        found = reading.recording(folder, probe, spec)
        overlay = os.path.join(twin.of(host, top).there if host else top, "files", "runs", "probe")
        failure = ("", "") if cancelled else _error(folder, probe, codes)
        error, details = (each.replace(overlay, "") for each in failure)  # The user's own paths.
    if error and not found.played and (host or probe.python != processes.own_python()):
        # The likelier cause.
        interpreters.inspect(probe.python, host=host).require(interpreters.FOR_PROBING)
    error = " ".join([error, *said]) if error and not found.played else error
    because = "it was cancelled" if cancelled else "of the error" if error else ""
    notices = [*said, *_notices(probe, found, total, because), *found.notices]
    return replace(found, notices=notices, error=error, details=details)


def _sent_along(probe: Probe, top: Path) -> Probe:
    """Copy the files that it names into the folder that goes to the server."""

    def copied(number: int, path: Path) -> Path:
        (folder := top / "sent" / str(number)).mkdir(parents=True)
        for each in filter(NORMALISER_NAME.fullmatch, os.listdir(path.parent)):
            shutil.copy(path.with_name(each), folder)
        return Path(shutil.copy(path, folder))

    environment = probe.environment
    return replace(
        probe,
        environment=environment
        and replace(environment, name=projects.sent_along(environment.name, top)),
        functions=[projects.sent_along(each, top) for each in probe.functions],
        checkpoints=[copied(*each) for each in enumerate(probe.checkpoints)],
        normaliser=probe.normaliser and copied(-1, probe.normaliser),
    )


def _for_the_command(probe: Probe, folder: Path, is_there: bool) -> tuple[Probe, list[str]]:
    """Snapshot the project, and have the command started under guard as a job would."""
    command, python = commands.understood(probe.command, probe.project, probe.python, probe.host)
    project, notices = projects.take(
        command.project, folder.parent.parent, probe.host, python, is_there
    )
    spec = protocol.CommandSpec(
        words=[each.replace("{seed}", str(probe.seed)) for each in command.words],
        project=project,
        variables=dict(command.variables),
        files={},
        sb3=False,
        changes={},
        device="cpu",
        rehearsal=True,
    )
    protocol.write_json(folder / "spec.json", {"seed": probe.seed, "command": spec}, durable=False)
    return replace(probe, python=python, project=probe.project if is_there else project), notices


def _free_cores(probe: Probe, episodes: int) -> int:
    """Count those that no training job has, and that there is work for. A server is shared."""
    if probe.host:
        free = min(_MOST_ON_A_SERVER, server.named(probe.host).about["cores"])
    else:
        free = tickets.cores() - tickets.taken(jobs_folder())
    return int(max(1, min(_MOST_WORKERS, free, episodes + probe.thorough)))


def _wait(
    own: helpers.Helpers, folder: Path, spec: dict[str, Any], keep_going: Callable[[int], bool]
) -> bool:
    """Wait until all have done their part, or one has failed. Return whether the user cancelled."""
    began, named = time.monotonic(), tuple(f"{at}-" for at in range(len(spec["policies"])))
    done, next_look, last_look = 0, 0.0, None
    while keep_going(done):
        codes = own.codes()
        if (now := time.monotonic()) > next_look:
            names = os.listdir(folder)
            done = sum(each.endswith(".episodes") and each.startswith(named) for each in names)
            if sum(each.endswith(FINISHED) for each in names) == len(codes):
                return False
            has_failed = "error.json" in names or any(each is not None for each in codes)
            last_look = last_look or (now + _GRACE_SECONDS if has_failed else None)
            is_lost = "command.taken" not in names and now > began + STARTING_SECONDS
            if (last_look and now > last_look) or (is_lost and not spec["env"]):
                return False
            console.trim(folder / "console.log")
            next_look = now + 20 * (time.monotonic() - now)
        time.sleep(0.005)
    return True


def _error(folder: Path, probe: Probe, codes: Sequence[int | None]) -> tuple[str, str]:
    """Say what went wrong, and give what was printed."""
    name, output = probe.title, console.tail(folder / "console.log", 4000)
    printed = f"\nIt printed:\n{output}" if output.strip() else ""
    if report := protocol.read_json(folder / "error.json"):
        kind, message = report["kind"], report["message"]
        if kind == "Unsound":
            return f"{name} {message}.", printed.strip()
        if kind in ("ModuleNotFoundError", "ImportError", "DependencyNotInstalled"):
            said = (
                f"{name} needs something that {probe.python} lacks ({message}); install it there, "
                "or choose another Python."
            )
        elif kind in ("NameNotFound", "NamespaceNotFound", "VersionNotFound", "DeprecatedEnv"):
            return f"{message} For your own environment, use module:Id or file.py:factory.", ""
        else:
            said = f"{name} raised {kind}: {message}"
        return said, report["traceback"] + printed
    if len(list(folder.glob(f"*{FINISHED}"))) == len(codes):
        return "", ""
    if re.search(r"^Timeout \(\d", output, re.M):
        said = f"one call gave no answer in {probe.hang_seconds:g} s or more"
        return f"{name} hangs: {said}. The traceback shows where.", output
    if probe.command:
        return _of_the_command(folder), output
    if code := next(filter(None, codes), 0):
        return f"{name} crashed its process (exit status {code}).", output
    return f"{name} ended its process, as a simulator does when it calls exit.", output


def _of_the_command(folder: Path) -> str:
    status = protocol.read_status(folder)
    if status.get("error"):
        return status["error"]
    if (folder / "command.taken").exists():
        return (
            "The command's environment ended its process, as a simulator does when it calls exit."
        )
    how = (
        "ended without"
        if status.get("state") == protocol.FINISHED
        else f"ran {STARTING_SECONDS} s without"
    )
    return (
        f"The command {how} training on a Gymnasium environment, so there is none to probe. Name a "
        "function that makes it: gammadoctor probe FILE.py:FUNCTION."
    )


def _notices(probe: Probe, found: Recording, total: int, because: str) -> list[str]:
    played = [each for each in found.played if each.kind.is_named]
    notices, done = [], sum(map(len, played))
    if 0 < done < total:
        why = because or f"the probe reached its limit of {probe.max_seconds:g} s"
        notices.append(f"Only {done:,} of {total:,} episodes were played, because {why}.")
    if cut := sum(int(each.cut.sum()) for each in played):
        notices.append(
            f"{cut:,} of {done:,} episodes had not ended, and were cut at the probe's limit of "
            f"{probe.max_steps:,} steps or {probe.max_seconds:g} s. Their returns are cut short."
        )
    return notices

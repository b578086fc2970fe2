"""Probes an environment in child processes, on the cores that are free."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import psutil

from gammadoctor.folders import jobs_folder
from gammadoctor.model.environment import Environment
from gammadoctor.model.episodes import Episodes, Recording
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import interpreters, processes
from gammadoctor.worker import protocol, tickets
from gammadoctor.worker.console import tail

MOST_EPISODES, MOST_STEPS = 100_000, 10_000_000
_MOST_WORKERS = 16
_MOST_CONSOLE_BYTES = 1 << 22


@dataclass(frozen=True)
class Probe:
    """What to play. The random policy is always among the players.

    Attributes:
        functions: Policies as `file.py:function`, from an observation to an action.
        checkpoints: SB3 models, which are unpickled: only ever those that the user named.
        max_steps: Of one episode, after which it is cut.
        max_seconds: Of the whole probe, after which episodes are cut and no more are begun.
        hang_seconds: How long one step may take; four times that for starting up.
        workers: By default, one for each free core.
    """

    environment: Environment
    python: str
    episodes: int = 20
    seed: int = 0
    functions: Sequence[str] = ()
    checkpoints: Sequence[Path] = ()
    max_steps: int = 20_000
    max_seconds: float = 60.0
    hang_seconds: float = 15.0
    workers: int | None = None


def record(probe: Probe, keep_going: Callable[[int, int], bool] = lambda *_: True) -> Recording:
    """Play the episodes. `keep_going` is told how many of how many are done; False cancels."""
    policies = _policies(probe)
    total = probe.episodes * len(policies)
    with tempfile.TemporaryDirectory(prefix="gammadoctor-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        spec = {
            name: getattr(probe, name)
            for name in ("episodes", "seed", "max_steps", "max_seconds", "hang_seconds")
        }
        protocol.write_json(
            folder / "probe.json",
            spec | {"env": asdict(probe.environment), "policies": policies},
            False,
        )
        with (folder / "console.log").open("ab") as console:
            command = processes.worker_command(probe.python, "probe", scratch)
            workers = [
                processes.start(command, console)
                for _ in range(min(total, probe.workers or _free_cores()))
            ]
        try:
            cancelled = _wait(workers, folder, lambda done: keep_going(done, total))
            codes = [worker.poll() for worker in workers]
        finally:
            for worker in workers:
                if worker.poll() is None:
                    processes.kill(psutil.Process(worker.pid))
                worker.wait()
        played = [
            e for n, policy in enumerate(policies) if (e := _episodes(folder, n, policy["name"]))
        ]
        error, details = _error(folder, probe, codes)
        if not (played or error or cancelled):
            error = f"{probe.environment.title} ended the process before any episode was over."
        facts = protocol.read_json(folder / "facts.json")
    if error and not played and probe.python != processes.own_python():
        interpreters.inspect(probe.python).require(interpreters.FOR_PROBING)  # The likelier cause.
    notices = _notices(
        probe, played, total, "it was cancelled" if cancelled else "of the error" if error else ""
    )
    return Recording(
        probe.environment,
        played,
        facts.get("dt"),
        notices,
        error,
        details,
        facts.get("images", False),
    )


def _policies(probe: Probe) -> list[dict[str, str]]:
    if missing := next((path for path in probe.checkpoints if not path.is_file()), None):
        raise InputError(f"{missing} does not exist; check the path of the checkpoint.")
    found = [{"kind": "random", "name": "random", "source": ""}]
    found += [
        {"kind": "function", "name": f.rpartition(":")[2], "source": f} for f in probe.functions
    ]
    found += [
        {"kind": "checkpoint", "name": p.stem, "source": str(p.absolute())}
        for p in probe.checkpoints
    ]
    for number, policy in enumerate(found):
        if any(policy["name"] == other["name"] for other in found[:number]):
            policy["name"] += f" ({number + 1})"
    return found


def _free_cores() -> int:
    """Those that no training job has."""
    return max(1, min(_MOST_WORKERS, tickets.cores() - tickets.taken(jobs_folder())))


def _wait(
    workers: Sequence[subprocess.Popen[bytes]], folder: Path, keep_going: Callable[[int], bool]
) -> bool:
    """Until all have ended or one has failed. Returns whether the user cancelled."""
    done, next_count, grace = 0, 0.0, None
    while any(worker.poll() is None for worker in workers):
        if (now := time.monotonic()) > next_count:
            done = sum(name.endswith(".episode") and name[0] != "." for name in os.listdir(folder))
            next_count = now + max(0.1, 20 * (time.monotonic() - now))
            if (folder / "console.log").stat().st_size > _MOST_CONSOLE_BYTES:
                # It prints at every step; keep the end only.
                os.truncate(folder / "console.log", 0)
        if not keep_going(done):
            return True
        if grace is None and any(worker.returncode for worker in workers):
            grace = now + 0.5  # The others may be about to end an episode.
        if grace is not None and now > grace:
            break
        time.sleep(0.01)
    return False


def _episodes(folder: Path, number: int, name: str) -> Episodes | None:
    files = sorted(
        folder.glob(f"{number}-*.episode"), key=lambda file: int(file.stem.partition("-")[2])
    )
    arrays = [np.fromfile(file) for file in files]
    if not arrays:
        return None
    ends, counts, widths = np.array([each[:3] for each in arrays]).astype(int).T
    sums = np.array(
        [
            a[3 : 3 + 4 * w].reshape(4, w)[:, : widths.min()]
            for a, w in zip(arrays, widths, strict=True)
        ]
    )
    rewards = [each[3 + 4 * width :] for each, width in zip(arrays, widths, strict=True)]
    with np.errstate(all="ignore"):
        mean, square = sums[:, :2].sum(axis=0) / counts.sum()
        spread = np.sqrt(np.maximum(square - mean * mean, 0))
    return Episodes(
        name,
        np.concatenate(rewards),
        np.cumsum([0, *map(len, rewards)]),
        ends == protocol.TERMINATED,
        ends == protocol.CUT,
        np.array([mean, spread, sums[:, 2].min(axis=0), sums[:, 3].max(axis=0)]),
    )


def _error(folder: Path, probe: Probe, codes: Sequence[int | None]) -> tuple[str, str]:
    name, console = probe.environment.title, tail(folder / "console.log", 4000)
    printed = f"\nIt printed:\n{console}" if console.strip() else ""
    if report := protocol.read_json(folder / "error.json"):
        kind, message = report["kind"], " ".join(report["message"].split())[:300]
        if kind == "BadNumber":
            return f"{name} is numerically unsound: {message}.", printed.strip()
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
    if not any(codes):
        return "", ""
    if re.search(r"^Timeout \(\d", console, re.M):
        return (
            f"{name} hangs: one call gave no answer in {probe.hang_seconds:g} s or more. The "
            "traceback shows where.",
            console,
        )
    return f"{name} crashed its process (exit status {next(filter(None, codes))}).", console


def _notices(probe: Probe, played: Sequence[Episodes], total: int, because: str) -> list[str]:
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

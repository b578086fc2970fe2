"""Where a job stands, read from its folder and checked against the processes that really exist."""

import socket
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from gammadoctor.jobs import processes, slurm, store
from gammadoctor.jobs.store import Arm, Job
from gammadoctor.model.errors import InputError
from gammadoctor.worker.protocol import (
    DIVERGED,
    FAILED,
    FINISHED,
    INTERRUPTED,
    QUEUED,
    RUNNING,
    STOPPED,
    read_json,
)

STOPPING = "stopping"
_SILENT_SECONDS = 600  # After this, a worker on another machine is taken for dead.
_SQUEUE_SECONDS = 5  # Clusters ask that their controller is not polled faster.

_asked: dict[str, tuple[float, object, Mapping[int, str]]] = {}


@dataclass(frozen=True)
class RunProgress:
    """`returns` are those of the evaluation episodes, once it has finished."""

    arm: Arm
    seed: int
    folder: Path
    state: str
    step: int
    rate: float | None
    device: str
    error: str
    returns: Sequence[float]

    @property
    def over(self) -> bool:
        """A diverged run is a result too, and is not resumed."""
        return self.state in (FINISHED, DIVERGED)


@dataclass(frozen=True)
class Progress:
    job: Job
    state: str
    runs: Sequence[RunProgress]
    error: str

    @property
    def active(self) -> bool:
        return self.state in (QUEUED, RUNNING, STOPPING)

    @property
    def resumable(self) -> bool:
        return not self.active and (self.job.planning or not all(run.over for run in self.runs))

    @property
    def share(self) -> float:
        return sum(1 if run.over else min(1, run.step / self.job.steps) for run in self.runs) / len(
            self.runs
        )

    @property
    def seconds_left(self) -> float | None:
        # A run that has only just begun is taken to be as fast as the others were.
        rates = [run.rate for run in self.runs if run.rate]
        usual = sum(rates) / len(rates) if rates else 0
        rate = sum(run.rate or usual for run in self.runs if run.state == RUNNING)
        return (1 - self.share) * len(self.runs) * self.job.steps / rate if rate else None


def of_id(job_id: str) -> Progress:
    """A trial's planner may add arms between reading the job and looking at its workers."""
    now = of(store.load(job_id))
    return of(store.load(job_id)) if now.job.planning and not now.active else now


def of(job: Job, fresh: bool = False) -> Progress:
    """`fresh` asks Slurm even if it was asked a moment ago."""
    launch = read_json(job.folder / "launch.json")
    # Liveness first: a worker that ends between the two looks has then written its last status.
    here = launch.get("host") == socket.gethostname()
    planner = here and processes.working_in(launch.get("planner", -1), job.folder)
    lanes = [
        pid for pid in launch.get("lanes", ()) if here and processes.working_in(pid, job.folder)
    ]
    statuses = [read_json(run / "status.json") for *_, run in job.runs()]
    unfinished = any(
        each.get("state", QUEUED) in (QUEUED, RUNNING, INTERRUPTED) for each in statuses
    )
    tasks = _tasks(job, launch, fresh) if job.cluster and unfinished else {}
    heard = max([launch.get("time", 0), *(each.get("updated", 0) for each in statuses)])
    launching = not launch and time.time() - job.created < 60
    elsewhere = launching or (
        not here and not job.cluster and time.time() - heard < _SILENT_SECONDS
    )
    told_to_stop, runs = (job.folder / "stop").exists(), []
    for number, ((arm, seed, folder), status) in enumerate(zip(job.runs(), statuses, strict=True)):
        state = status.get("state", QUEUED)
        if job.cluster:
            cared_for = number in tasks or launching
            state = (
                QUEUED
                if tasks.get(number, RUNNING.upper()) != "RUNNING"
                and state in (RUNNING, INTERRUPTED)
                else state
            )
            state = RUNNING if cared_for and state == INTERRUPTED else state
        elif state == RUNNING and here:
            cared_for = processes.working_in(status["pid"], job.folder) is not None
        else:
            cared_for = bool(lanes or elsewhere)
        if state in (QUEUED, RUNNING) and not cared_for:
            status = read_json(folder / "status.json")  # It may have ended well just now.
            state = status.get("state", QUEUED)
            if state in (QUEUED, RUNNING):
                status = status | {"error": "" if told_to_stop else _why_gone(job, launch, state)}
                state = STOPPED if told_to_stop else INTERRUPTED
        error = status.get("error", "") if state not in (QUEUED, RUNNING) else ""
        rest = status.get("rate"), status.get("device", ""), error, status.get("returns", ())
        runs.append(RunProgress(arm, seed, folder, state, status.get("step", 0), *rest))
    return _summed(job, runs, bool(planner), told_to_stop)


def _summed(job: Job, runs: Sequence[RunProgress], planner: bool, told_to_stop: bool) -> Progress:
    states = {run.state for run in runs}
    error = next(
        (run.error for run in runs if run.error and (not run.over or job.kind == "train")), ""
    )
    if planner or states & {QUEUED, RUNNING}:
        state = (
            STOPPING
            if told_to_stop
            else QUEUED
            if RUNNING not in states and QUEUED in states
            else RUNNING
        )
    elif FAILED in states or (job.kind == "train" and DIVERGED in states):
        state = FAILED
    elif all(run.over for run in runs) and not job.planning:
        state = FINISHED
    else:
        state = STOPPED if told_to_stop else INTERRUPTED
        if not told_to_stop:
            said = processes.tail(job.folder / "planner.log", 400).strip().rpartition("\n")[2]
            error = error or said or "It was interrupted before its fixes were chosen."
    return Progress(job, state, runs, error)


def _tasks(job: Job, launch: Mapping[str, Any], fresh: bool) -> Mapping[int, str]:
    when, then, tasks = _asked.get(job.id, (-_SQUEUE_SECONDS, None, {}))
    wait = _SQUEUE_SECONDS if tasks else 12 * _SQUEUE_SECONDS
    if fresh or then != launch or time.monotonic() - when > wait:
        try:
            tasks = slurm.alive(job)
        except InputError:  # Slurm cannot be asked from here, which says nothing of the job.
            if fresh:
                raise
            tasks = dict.fromkeys(range(len(job.runs())), "RUNNING")
        _asked[job.id] = time.monotonic(), launch, tasks
    return tasks


def _why_gone(job: Job, launch: Mapping[str, Any], state: str) -> str:
    if job.cluster:
        return "Slurm no longer has it: cancelled, out of time or memory, or on a node that failed."
    if launch.get("host") == socket.gethostname() and psutil.boot_time() > launch.get("time", 0):
        return "The computer was restarted."
    if state == RUNNING:
        return "Its worker was killed or crashed, perhaps for want of memory; see its console."
    said = processes.tail(job.folder / "lanes.log", 400).strip().rpartition("\n")[2]
    return f"Its worker ended before it began. {said}".strip()

"""Where a job stands, read from its folder and checked against the processes that really exist."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gammadoctor.jobs import store
from gammadoctor.jobs.job import Arm, Job
from gammadoctor.jobs.workers import Workers
from gammadoctor.worker.console import last_line
from gammadoctor.worker.protocol import (
    DIVERGED,
    DROPPED,
    FAILED,
    FINISHED,
    INTERRUPTED,
    QUEUED,
    RUNNING,
    STOPPED,
    read_status,
)

STOPPING = "stopping"
SILENT_SECONDS = 60  # A run that has made no progress for this long may have hung.


@dataclass(frozen=True)
class RunProgress:
    """How one run stands. Most of this is its `Status`.

    Attributes:
        silent: For how many seconds it has made no progress, if that is long.
    """

    arm: Arm
    seed: int
    folder: Path
    state: str
    step: int
    rate: float | None
    device: str
    error: str
    returns: Sequence[float]
    logs: Sequence[Path]
    notes: Sequence[str]
    scoring: bool
    silent: int

    @property
    def over(self) -> bool:
        """A diverged run is a result too, and is not resumed."""
        return self.state in (FINISHED, DIVERGED, DROPPED)


@dataclass(frozen=True)
class Progress:
    """`away` says why its server cannot be followed just now."""

    job: Job
    state: str
    runs: Sequence[RunProgress]
    error: str
    away: str = ""

    @property
    def active(self) -> bool:
        return self.state in (QUEUED, RUNNING, STOPPING)

    @property
    def resumable(self) -> bool:
        return not self.active and (self.job.planning or not all(run.over for run in self.runs))

    @property
    def share(self) -> float:
        done, left = self._work
        return done / (done + left) if left else 1.0

    @property
    def _work(self) -> tuple[float, float]:
        """Count the runs' worth that is done, and what is left: of a search, the most."""
        job, steps = self.job, self.job.steps or float("inf")
        shares = [
            1 if run.over and run.state != DROPPED else min(1, run.step / steps)
            for run in self.runs
        ]
        left = sum(1 - share for share, run in zip(shares, self.runs, strict=True) if not run.over)
        if job.search and job.planning:
            confirming = 2 * len(job.seeds) if job.kind == "cure" else 0
            left = max(left, job.search.budget - sum(shares)) + confirming
        return sum(shares), left

    def of_arms(self, arms: Sequence[Arm], seeds: Sequence[int]) -> "Progress":
        """Look at some of the runs, as if they were the whole job."""
        runs = {(run.arm.name, run.seed): run for run in self.runs}
        return replace(
            self,
            job=replace(self.job, arms=arms, seeds=seeds),
            runs=[runs[arm.name, seed] for arm in arms for seed in seeds],
        )

    @property
    def notes(self) -> list[str]:
        notes = [*self.job.notes, *(note for run in self.runs for note in run.notes)]
        if self.away:
            notes.insert(0, f"{self.away} The job goes on there, and this is how it last stood.")
        return list(dict.fromkeys(notes))

    @property
    def seconds_left(self) -> float | None:
        if not self.job.steps or any(run.silent for run in self.runs):
            return None
        # A run that has only just begun is taken to be as fast as the others were.
        rates = [run.rate for run in self.runs if run.rate]
        usual = sum(rates) / len(rates) if rates else 0
        rate = sum(run.rate or usual for run in self.runs if run.state == RUNNING)
        return self._work[1] * self.job.steps / rate if rate else None


def of_id(job_id: str) -> Progress:
    """A planner may add runs between reading the job and looking at its workers."""
    now = of(store.load(job_id))
    return of(store.load(job_id)) if now.job.planning and not now.active else now


def of(job: Job, fresh: bool = False) -> Progress:
    """`fresh` asks Slurm even if it was asked a moment ago."""
    statuses = [read_status(run) for *_, run in job.runs()]
    workers, told_to_stop = Workers(job, statuses, fresh), (job.folder / "stop").exists()
    # Another trainer's progress shows only in its log, which TensorBoard flushes every 2 minutes.
    runs, patience = [], SILENT_SECONDS * (5 if job.command and not job.command.sb3 else 1)
    clock, away = time.time() + workers.there.get("skew", 0), workers.there.get("problem", "")
    for number, ((arm, seed, folder), status) in enumerate(zip(job.runs(), statuses, strict=True)):
        state = workers.state(number, status)
        if state is None:  # Look again: its worker may have ended, or begun, since the first look.
            status = read_status(folder)
            workers = Workers(job, statuses, fresh) if job.host else workers
            state = workers.state(number, status)
        if state is None:
            state = STOPPED if told_to_stop else INTERRUPTED
            status["error"] = "" if told_to_stop else workers.why_gone(status.get("state", QUEUED))
        if state == FAILED and (folder / DROPPED).exists():
            state = DROPPED
        error = "" if state in (QUEUED, RUNNING) else status.get("error", "")
        silent = int(clock - status.get("updated", clock)) if state == RUNNING and not away else 0
        runs.append(
            RunProgress(
                arm,
                seed,
                folder,
                state,
                status.get("step", 0),
                status.get("rate"),
                status.get("device", ""),
                error,
                status.get("returns", ()),
                [Path(each) for each in status.get("logs", ())],
                status.get("notes", ()),
                state == RUNNING and status.get("scoring", False),
                silent if silent > patience else 0,
            )
        )
    state = _state(job, runs, workers.planner, told_to_stop)
    errors = [run.error for run in runs if run.error and (not run.over or job.kind == "train")]
    if state == INTERRUPTED and not errors:
        said = last_line(job.folder / "planner.log")
        errors.append(said or "It was interrupted while it chose what to try.")
    return Progress(job, state, runs, "".join(errors[:1]), away)


def _state(job: Job, runs: Sequence[RunProgress], planner: bool, told_to_stop: bool) -> str:
    states = {run.state for run in runs}
    if planner or states & {QUEUED, RUNNING}:
        if told_to_stop:
            return STOPPING
        return QUEUED if QUEUED in states and RUNNING not in states else RUNNING
    if FAILED in states or (job.kind == "train" and DIVERGED in states):
        return FAILED
    if all(run.over for run in runs) and not job.planning:
        return FINISHED
    return STOPPED if told_to_stop else INTERRUPTED

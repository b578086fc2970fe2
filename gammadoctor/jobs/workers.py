"""Who is really working on a job: a status file alone cannot say that its writer has died."""

import socket
import time
from collections.abc import Mapping, Sequence

import psutil

from gammadoctor.jobs import courier
from gammadoctor.jobs.job import Job
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import processes, slurm
from gammadoctor.worker.console import last_line
from gammadoctor.worker.protocol import INTERRUPTED, QUEUED, RUNNING, Status, read_json

_LAUNCH_SECONDS = 60  # Between making a job's folder and noting who works on it.
_SILENT_SECONDS = 600  # After this, a worker on another machine is taken for dead.
_SQUEUE_SECONDS = 5  # Clusters ask that their controller is not polled faster.

_asked: dict[str, tuple[float, object, Mapping[int, str]]] = {}


class Workers:
    """One look at a job's processes, or at its tasks under Slurm.

    Attributes:
        planner: Whether the process that finds a trial's arms is alive.
        there: For a job on a server, what its courier last saw.
    """

    def __init__(self, job: Job, statuses: Sequence[Status], fresh: bool) -> None:
        self._job, self._launch = job, read_json(job.folder / "launch.json")
        self._here = self._launch.get("host") == socket.gethostname()
        self._launching = not self._launch and time.time() - job.created < _LAUNCH_SECONDS
        self.planner = self._is_alive(self._launch.get("planner", -1))
        self._lanes = any(map(self._is_alive, self._launch.get("lanes", ())))
        heard = max([self._launch.get("time", 0), *(each.get("updated", 0) for each in statuses)])
        self._heard_elsewhere = not self._here and time.time() - heard < _SILENT_SECONDS
        open_states = (QUEUED, RUNNING, INTERRUPTED)
        unfinished = any(each.get("state", QUEUED) in open_states for each in statuses)
        self._tasks: Mapping[int, str]
        self.there = courier.seen(job) if job.host else {}
        if job.host:
            self._tasks = {int(task): state for task, state in self.there["tasks"].items()}
            self._launching |= self._launch.get("time", 0) > self.there["served"]
            self._lanes, self._heard_elsewhere = bool(self.there["lanes"]), False
            if self.planner or courier.is_needed(job):
                courier.ensure(job)  # As after a restart.
        else:
            self._tasks = self._ask_slurm(fresh) if job.cluster and unfinished else {}

    def state(self, number: int, status: Status) -> str | None:
        """The state of the run in that place; None if it is unfinished and nobody has it."""
        state: str = status.get("state", QUEUED)
        if number in self._tasks and state in (RUNNING, INTERRUPTED):  # Perhaps it was requeued.
            return RUNNING if self._tasks[number] == "RUNNING" else QUEUED
        if state not in (QUEUED, RUNNING) or self._launching:
            return state
        if self._job.cluster:
            in_hand = number in self._tasks
        elif state == RUNNING and self._job.host:
            in_hand = status["pid"] in self.there["lanes"]
        elif state == RUNNING and self._here:
            in_hand = self._is_alive(status["pid"])
        else:
            in_hand = self._lanes or self._heard_elsewhere
        return state if in_hand else None

    def why_gone(self, state: str) -> str:
        """Why a run that was queued or running has nobody."""
        if self.there.get("refusal"):
            return str(self.there["refusal"])
        if self._job.cluster:
            return (
                "Slurm no longer has it: cancelled, out of time or memory, or on a node that "
                "failed."
            )
        if self._here and not self._job.host and psutil.boot_time() > self._launch.get("time", 0):
            return "The computer was restarted."
        if state == RUNNING:
            return "Its worker was killed or crashed, perhaps for want of memory; see its console."
        said = last_line(self._job.folder / "lanes.log")
        return f"Its worker ended before it began. {said}".strip()

    def _is_alive(self, pid: int) -> bool:
        return self._here and processes.working_in(pid, self._job.folder) is not None

    def _ask_slurm(self, fresh: bool) -> Mapping[int, str]:
        job = self._job
        when, launch, tasks = _asked.get(job.id, (0.0, None, {}))
        wait = _SQUEUE_SECONDS if tasks else 12 * _SQUEUE_SECONDS
        if fresh or launch != self._launch or time.monotonic() - when > wait:
            try:
                tasks = slurm.alive(job.name, job.python)
            except InputError:  # Slurm cannot be asked from here, which says nothing of the job.
                if fresh:
                    raise
                tasks = dict.fromkeys(range(len(job.runs())), "RUNNING")
            _asked[job.id] = time.monotonic(), self._launch, tasks
        return tasks

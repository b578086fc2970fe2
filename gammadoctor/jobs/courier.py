"""Carries a job's orders to its server, and its results back. Each such job has one, detached.

The workers there need neither it nor the connection. `launch.json` holds the latest order, and
`there.json` what was last seen.
"""

import contextlib
import re
import time
from collections.abc import Iterator
from typing import Any

from gammadoctor.jobs import lanes, store
from gammadoctor.jobs.job import Job
from gammadoctor.model.errors import InputError
from gammadoctor.remote import ssh
from gammadoctor.runtime import processes, slurm, twin
from gammadoctor.worker.protocol import (
    DIVERGED,
    DROPPED,
    FINISHED,
    QUEUED,
    read_json,
    read_status,
    try_lock,
    write_json,
)

POLL_SECONDS, RETRY_SECONDS = 1.0, 5.0
GRACE_SECONDS = 20  # For a worker to save a checkpoint, before it is killed.
_SQUEUE_SECONDS = 5
_ORDERS = r"^(job\.json|stop|runs/.*/(spec\.json|dropped)|sent/.*)$"
_STATUSES = r"^runs/[^/]+/[^/]+/status\.json$"
LOGS = r"^files/.*(tfevents[^/]*|progress\.csv|monitor\.csv)$"
_RESULTS = r"^[^/]+\.log$|^runs/[^/]+/[^/]+/([^/]*tfevents[^/]*|console\.log|episodes\.txt)$"
_MODELS = r"^runs/.*/checkpoint-[^/]+/(model\.zip|vecnormalize\.pkl)$"


def seen(job: Job) -> dict[str, Any]:
    """Return the order last `served`, the live `lanes` or `tasks`, and any `problem`."""
    usual: dict[str, Any] = {
        "served": 0,
        "lanes": [],
        "tasks": {},
        "problem": "",
        "refusal": "",
        "skew": 0,
    }
    return usual | read_json(job.folder / "there.json")


def is_needed(job: Job) -> bool:
    there, order = seen(job), read_json(job.folder / "launch.json")
    if order.get("time", 0) > there["served"]:
        return True
    states = (read_status(run).get("state") for *_, run in job.runs())
    return bool(there["lanes"] or there["tasks"]) and not set(states) <= {
        FINISHED,
        DIVERGED,
        DROPPED,
    }


def ensure(job: Job) -> None:
    """Start the courier, unless it runs or has just been started."""
    mark = job.folder / "courier.log"
    is_starting = mark.exists() and time.time() - mark.stat().st_mtime < RETRY_SECONDS
    if not is_starting and (lock := try_lock(job.folder / "courier.lock")):
        lock.close()
        mark.touch()
        processes.detach(processes.app_command("jobs", "carry", job.id), mark, str(job.folder))


@contextlib.contextmanager
def in_its_place(job: Job) -> Iterator[None]:
    """Wait for a courier that is about to end, and keep another from starting meanwhile."""
    deadline = time.monotonic() + 2 * RETRY_SECONDS
    while (lock := try_lock(job.folder / "courier.lock")) is None:
        if time.monotonic() > deadline:
            raise InputError(f"Job {job.id} is still being fetched from {job.host}; try again.")
        time.sleep(0.05)
    with lock:
        (job.folder / "courier.log").touch()  # This process is not kept out by its own lock.
        yield
    (job.folder / "courier.log").unlink()


def carry(job: Job) -> None:
    """Go to and fro until nothing is left to do there, however long the server is away."""
    if (lock := try_lock(job.folder / "courier.lock")) is None:
        return
    with lock:
        courier = Courier(job)
        courier.twin.server.may_ask, failures = False, 0
        while job.folder.exists() and (_is_planning(job) or is_needed(job)):
            try:
                began = time.monotonic()
                courier.go()
                failures = 0
                time.sleep(min(RETRY_SECONDS, max(POLL_SECONDS, 2 * (time.monotonic() - began))))
            except (InputError, OSError) as error:
                said = (
                    f"{job.folder} cannot be written ({error})."
                    if isinstance(error, OSError)
                    else str(error)
                )
                courier.note(problem=said)
                failures += 1
                _rest(job, ssh.retry_seconds(failures))


def wake(job: Job) -> None:
    """Have a courier that is waiting to try again do so now."""
    with contextlib.suppress(OSError):
        (job.folder / "wake").touch()


def _rest(job: Job, seconds: float) -> None:
    deadline = time.time() + seconds  # This clock goes on while the computer sleeps.
    while time.time() < deadline and job.folder.exists() and not (job.folder / "wake").exists():
        time.sleep(POLL_SECONDS)
    (job.folder / "wake").unlink(missing_ok=True)


def fetch(job: Job) -> None:
    """Bring back the models, and all that the command has saved."""
    own = twin.of(job.host, job.folder)
    if not own.exists():
        raise InputError(f"The job's folder is no longer on {job.host}, so nothing was fetched.")
    with store.writing(job):
        own.pull(_MODELS)
        own.pull("^files/", since=job.created + seen(job)["skew"])


class Courier:
    def __init__(self, job: Job) -> None:
        self._job, self.twin = job, twin.of(job.host, job.folder)
        self._there, self._asked_slurm_at, self._stopped_at = seen(job), 0.0, 0.0

    def go(self) -> None:
        """Make one trip. What has ended is noted only once all that it wrote is here."""
        order = read_json(self._job.folder / "launch.json")
        job = self._job = store.load(self._job.id)
        self.twin.push(_ORDERS)
        if order.get("time", 0) > self._there["served"]:
            self._serve(order)
        is_stopping = (job.folder / "stop").exists()
        if is_stopping and not self._stopped_at and job.cluster:
            slurm.cancel(job.name, job.python, job.host)
        self._stopped_at = (self._stopped_at or time.monotonic()) * is_stopping
        is_overdue = is_stopping and time.monotonic() > self._stopped_at + GRACE_SECONDS
        looked, tasks = self.twin.look(self._there["lanes"], kill=is_overdue), self._tasks()
        statuses = self.twin.read(_STATUSES)
        self.twin.pull(_RESULTS + f"|{LOGS}" * bool(job.command and not job.command.sb3))
        for *_, run in job.runs():
            status = statuses.get(f"{run.relative_to(job.folder).as_posix()}/status.json")
            if isinstance(status, dict) and status != read_status(run):
                write_json(run / "status.json", status, durable=False)
        # Behind one name there may be several login nodes, and each sees only its own processes.
        is_same = looked["host"] == self._there.get("host", looked["host"])
        heard = max((each.get("updated", 0) for each in statuses.values()), default=0)
        is_at_work = looked["time"] - heard < 10 * GRACE_SECONDS
        alive = looked["alive"] if is_same else self._there["lanes"] * is_at_work
        self.note(lanes=alive, tasks=tasks, problem="", skew=looked["time"] - time.time())

    def note(self, **changes: Any) -> None:
        self._there |= changes
        with contextlib.suppress(OSError):  # This disk may be the problem.
            write_json(self._job.folder / "there.json", self._there, durable=False)

    def _serve(self, order: dict[str, Any]) -> None:
        """Put the queued runs in hand. After a resume, they are queued only here as yet."""
        job, twin_, self._asked_slurm_at = self._job, self.twin, 0.0
        runs = [run for *_, run in job.runs()]
        queued = [
            n for n, run in enumerate(runs) if read_status(run).get("state", QUEUED) == QUEUED
        ]
        if order.get("resumed", 0) > self._there["served"]:
            twin_.remove("stop")
            names = (re.escape(runs[n].relative_to(job.folder).as_posix()) for n in queued)
            twin_.push(rf"^({'|'.join(names)})/status\.json$")
        refusal = ""
        try:
            if job.cluster:
                self._submit([each for each in queued if str(each) not in self._tasks()])
            else:
                for device in lanes.devices(job, queued, twin_.server.about["cores"]):
                    arguments = "train", str(job.folder), device
                    lane = twin_.start(job.python, arguments, job.folder / "lanes.log")
                    self.note(lanes=[*self._there["lanes"], lane["pid"]], host=lane["host"])
        except ssh.Unreachable:
            raise
        except InputError as error:  # To ask again would not help.
            refusal = str(error)
        self.note(served=order["time"], refusal=refusal)

    def _submit(self, numbers: list[int]) -> None:
        job, there = self._job, self.twin.there
        if numbers and job.cluster:
            command = self.twin.worker_command(job.python, "train", there, job.devices[0])
            slurm.submit(job.name, job.cluster, command, numbers, there, there, job.host)
            self.note(tasks=self._there["tasks"] | dict.fromkeys(map(str, numbers), "PENDING"))

    def _tasks(self) -> dict[str, str]:
        job, now = self._job, time.monotonic()
        if not job.cluster or now < self._asked_slurm_at + _SQUEUE_SECONDS:
            return dict(self._there["tasks"])
        found, self._asked_slurm_at = slurm.alive(job.name, job.python, job.host), now
        return {str(task): state for task, state in found.items()}


def _is_planning(job: Job) -> bool:
    planner = read_json(job.folder / "launch.json").get("planner", -1)
    return processes.working_in(planner, job.folder) is not None

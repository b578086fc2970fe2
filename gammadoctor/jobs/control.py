"""Starts, stops, resumes and removes jobs."""

import shutil
import socket
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gammadoctor.folders import jobs_folder
from gammadoctor.jobs import courier, lanes, progress, store
from gammadoctor.jobs.job import Job
from gammadoctor.jobs.progress import RunProgress
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import processes, slurm, twin
from gammadoctor.worker import protocol, tickets


def start(job: Job, spec_of: store.SpecOf) -> None:
    """Store a job whose folder has just been created, and start it in the background."""
    with store.exclusively(job):
        store.save(job, spec_of)
        if job.host:
            twin.of(job.host, job.folder).push()
        _start_workers(job)


def extend(job: Job, spec_of: store.SpecOf) -> bool:
    """Store a job that its planner has changed, and start the runs that are new.

    Returns:
        False, with nothing stored, if the job has been told to stop.
    """
    with store.exclusively(job):
        if (job.folder / "stop").exists():
            return False
        new = range(len(store.load(job.id).runs()), len(job.runs()))
        store.save(job, spec_of)
        if new:
            launched = protocol.read_json(job.folder / "launch.json")
            more = _put_in_hand(job, new)
            more["lanes"] += [p for p in launched["lanes"] if processes.working_in(p, job.folder)]
            protocol.write_json(job.folder / "launch.json", {**launched, **more})
    return True


def resume(job: Job) -> list[str]:
    """Carry on from each unfinished run's last checkpoint. Say which have to start again."""
    with store.exclusively(job):
        job = store.load(job.id)
        reconnect(job)
        now = progress.of(job, fresh=True)
        if not now.resumable:
            why = "is still going" if now.active else "has nothing left to run"
            raise InputError(f"Job {job.id} {why}, so it cannot be resumed.")
        notes = []
        for run in (each for each in now.runs if not each.over):
            step = run.step if job.host or protocol.latest_checkpoint(run.folder) else 0
            if run.step and not step:
                notes.append(
                    f"{run.arm.name}, seed {run.seed} has no checkpoint, so it starts again."
                )
            status = protocol.Status(version=protocol.VERSION, state=protocol.QUEUED, step=step)
            protocol.write_json(run.folder / "status.json", status)
        (job.folder / "stop").unlink(missing_ok=True)
        _start_workers(job)
    return notes


def stop(job: Job) -> None:
    """Ask the workers to save and end, wait for that, and kill only those that do not."""
    if not progress.of(job, fresh=True).active:
        return
    with store.exclusively(job):
        (job.folder / "stop").touch()
        launched = protocol.read_json(job.folder / "launch.json")
    try:
        reconnect(job)
    except InputError as error:
        raise InputError(f"{error} The job will be stopped as soon as it can be.") from error
    if job.cluster and not job.host:
        slurm.cancel(job.name, job.python)  # Slurm sends SIGTERM first, on which a worker saves.
    deadline = time.monotonic() + courier.GRACE_SECONDS * (2 if job.host else 1)
    pids = [*launched.get("lanes", ()), launched.get("planner", -1)]
    while time.monotonic() < deadline:
        if not progress.of(job, fresh=True).active and not any(
            processes.working_in(p, job.folder) for p in pids
        ):
            return
        time.sleep(1 if job.cluster else 0.1)
    for pid in pids:
        if (job.folder / "stop").exists() and (process := processes.working_in(pid, job.folder)):
            processes.kill(process)
    time.sleep(0.2)


def reconnect(job: Job) -> None:
    """Reach a job's server, where ssh may ask for a password. Its courier shares the connection."""
    if job.host:
        twin.of(job.host, job.folder).server.do("about")
        courier.wake(job)


def give_up(run: RunProgress) -> RunProgress:
    """Have a run of a search end for good. One that has failed no longer fails its job."""
    (run.folder / protocol.DROPPED).touch()
    return replace(run, state=protocol.DROPPED) if run.state == protocol.FAILED else run


def remove(job_id: str) -> str:
    """Delete a job that is not running, and may be damaged. Return what is left to say."""
    folder = jobs_folder() / store.full_id(job_id)
    host = ""
    try:
        host = (now := progress.of_id(job_id)).job.host
        if now.active and not now.away:
            raise InputError(f"Job {folder.name} is still going; stop it first.")
    except store.Damaged:  # It cannot be stopped, so its workers end on finding its folder gone.
        pass
    try:
        shutil.rmtree(folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be deleted ({error.strerror}).") from error
    if host and not twin.of(host, folder).discard():  # Workers end on finding their folder gone.
        return f"{host} cannot be reached, so its copy there goes when it is next used."
    return ""


def _start_workers(job: Job) -> None:
    """Put the queued runs and the planning in hand. The caller holds the job exclusively."""
    states = [protocol.read_status(run).get("state", protocol.QUEUED) for *_, run in job.runs()]
    queued = [number for number, state in enumerate(states) if state == protocol.QUEUED]
    launched = {"host": socket.gethostname(), **_put_in_hand(job, queued), "planner": -1}
    if job.host:
        _send_off(job, launched)
    if job.planning:
        command = processes.app_command("jobs", "plan", job.id)
        launched["planner"] = processes.detach(command, job.folder / "planner.log", job.cwd)
    protocol.write_json(job.folder / "launch.json", launched)
    if job.host:
        courier.ensure(job)


def _send_off(job: Job, launched: dict[str, Any]) -> None:
    """Make the courier's first trip here, so that a refusal reaches the user."""
    launched["resumed"] = launched["time"]
    with courier.in_its_place(job):
        protocol.write_json(job.folder / "launch.json", launched)
        courier.Courier(job).go()
    if refusal := courier.seen(job)["refusal"]:
        raise InputError(refusal)


def _put_in_hand(job: Job, queued: Sequence[int]) -> dict[str, Any]:
    """Start workers for the runs in these places, and return what launch.json says of them."""
    launched: dict[str, Any] = {"time": time.time(), "lanes": []}
    if job.host:  # Its courier sees to it.
        return launched
    if job.cluster and queued:
        command = _lane(job, job.devices[0])
        launched["array"] = slurm.submit(
            job.name, job.cluster, command, queued, job.folder, job.cwd
        )
    else:
        commands = (_lane(job, each) for each in lanes.devices(job, queued, tickets.cores()))
        launched["lanes"] = [
            processes.detach(command, job.folder / "lanes.log", job.cwd) for command in commands
        ]
    return launched


def _lane(job: Job, device: str) -> list[str]:
    source = job.folder / "worker"
    return processes.worker_command(job.python, "train", str(job.folder), device, source=source)

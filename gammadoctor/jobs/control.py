"""Starts, stops, resumes and removes jobs."""

import shutil
import socket
import time
from dataclasses import replace

from gammadoctor.jobs import (
    catalogue,
    devices,
    interpreters,
    probing,
    processes,
    progress,
    slurm,
    store,
)
from gammadoctor.jobs.store import Job
from gammadoctor.model.errors import InputError
from gammadoctor.worker import protocol, tickets

GRACE_SECONDS = 20  # For a worker to save a checkpoint, before it is killed.


def launch(job: Job, device: str = "auto") -> Job:
    """Check that the job can run, store it, and start it in the background."""
    for arm in job.arms:
        catalogue.complete(job.spec(arm, 0)["settings"])
    return _started(_placed(job, device))


def _started(job: Job) -> Job:
    job = store.create(job)
    try:
        with store.exclusively(job):
            start_workers(job)
    except InputError:
        shutil.rmtree(job.folder, ignore_errors=True)
        raise
    return job


def more_seeds(job: Job) -> Job:
    """The same arms on twice as many fresh seeds, as a trial of its own.

    Adding seeds to a trial until it succeeds would make false cures more common than stated.
    """
    if job.planning or job.kind == "train":
        raise InputError(f"Job {job.id} has no arms to compare, so more seeds would show nothing.")
    first = max(job.seeds) + 1
    return _started(replace(job, seeds=list(range(first, first + max(3, 2 * len(job.seeds))))))


def resume(job: Job) -> None:
    """Carry on from each unfinished run's last checkpoint."""
    with store.exclusively(job):
        job = store.load(job.id)
        now = progress.of(job, fresh=True)
        if not now.resumable:
            why = "is still going" if now.active else "has nothing left to run"
            raise InputError(f"Job {job.id} {why}, so it cannot be resumed.")
        for run in now.runs:
            if not run.over:
                status = {"version": protocol.VERSION, "state": protocol.QUEUED, "step": run.step}
                protocol.write_json(run.folder / "status.json", status)
        (job.folder / "stop").unlink(missing_ok=True)
        start_workers(job)


def stop(job: Job) -> None:
    """Ask the workers to save and end, wait for that, and kill only those that do not."""
    if not progress.of(job, fresh=True).active:
        return
    with store.exclusively(job):
        (job.folder / "stop").touch()
        launched = protocol.read_json(job.folder / "launch.json")
    if job.cluster:
        slurm.cancel(job)  # Slurm sends SIGTERM first, on which a worker saves.
    deadline = time.monotonic() + GRACE_SECONDS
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


def remove(job: Job) -> None:
    """Delete a job that is not running, with its logs and checkpoints."""
    if progress.of(job).active:
        raise InputError(f"Job {job.id} is still going; stop it first.")
    with store.writing(job):
        shutil.rmtree(job.folder)


def start_workers(job: Job, planner: int = -1) -> None:
    """Put the queued runs in hand. The caller holds the job exclusively."""
    states = [
        protocol.read_json(run / "status.json").get("state", protocol.QUEUED)
        for *_, run in job.runs()
    ]
    queued = [number for number, state in enumerate(states) if state == protocol.QUEUED]
    launched = {"host": socket.gethostname(), "time": time.time(), "lanes": [], "planner": planner}
    if job.cluster and queued:
        launched["array"] = slurm.submit(job, queued)
    elif queued:
        room = (
            tickets.cores() if job.devices[0] == "cpu" else tickets.RUNS_PER_GPU * len(job.devices)
        )
        commands = (
            processes.worker_command(
                job.python,
                "train",
                str(job.folder),
                job.devices[n % len(job.devices)],
                source=job.folder / "worker",
            )
            for n in range(min(len(queued), room, tickets.cores()))
        )
        launched["lanes"] = [
            processes.detach(command, job.folder / "lanes.log", job.cwd) for command in commands
        ]
    if job.planning:
        command = processes.app_command("jobs", "plan", job.id)
        launched["planner"] = processes.detach(command, job.folder / "planner.log", job.cwd)
    protocol.write_json(job.folder / "launch.json", launched)


def _placed(job: Job, device: str) -> Job:
    interpreters.inspect(job.python).require(interpreters.FOR_TRAINING)
    if job.cluster:  # The login node's GPUs and simulators say nothing of the compute nodes'.
        slurm.checked(job.cluster)
        if device not in ("auto", "cpu") and not job.cluster.gpus:
            raise InputError(f"{device} was asked for, but no GPU of Slurm; add --gpus 1.")
        on_gpu = job.cluster.gpus and device != "cpu"
        return replace(
            job, devices=("cuda" if on_gpu else "cpu",), device_reason="as asked of Slurm"
        )
    # A few steps now find a wrong name or a missing package while the user is still looking.
    trial = probing.record(
        probing.Probe(job.environment, job.python, episodes=1, max_steps=1, hang_seconds=60)
    )
    if trial.error:
        raise InputError(trial.error)
    arms = [job.spec(arm, 0)["settings"] for arm in job.arms]
    placement = devices.place(
        device, arms, trial.images, lambda: interpreters.inspect(job.python, True).devices
    )
    return replace(job, devices=placement.devices, device_reason=placement.reason)

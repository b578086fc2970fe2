"""Sends a job's runs to Slurm as one array, through its own commands, on a shared file system."""

import re
import shlex
import subprocess
from collections.abc import Sequence

from gammadoctor.jobs import processes
from gammadoctor.jobs.store import Cluster, Job
from gammadoctor.model.errors import InputError

_ANSWER_SECONDS = 60


def checked(cluster: Cluster) -> Cluster:
    if not re.fullmatch(r"[\w.,+-]*", cluster.partition):
        raise InputError(
            f"{cluster.partition!r} is not the name of a partition; `sinfo` lists them."
        )
    if not re.fullmatch(r"((\d+-)?\d+(:\d+){0,2})?", cluster.time_limit):
        raise InputError(
            f"The time limit is {cluster.time_limit!r}, but Slurm takes minutes, H:MM:SS or D-HH."
        )
    return cluster


def submit(job: Job, tasks: Sequence[int]) -> str:
    """Queue these runs, by their place in the job, and return the array's id."""
    assert job.cluster is not None
    command = processes.worker_command(
        job.python, "train", str(job.folder), job.devices[0], source=job.folder / "worker"
    )
    script = job.folder / "slurm.sh"
    script.write_text(
        f"#!/bin/sh\ncd {shlex.quote(job.cwd)} || true\nexec {shlex.join(command)} "
        '"$SLURM_ARRAY_TASK_ID"\n',
        encoding="utf-8",
    )
    options = {
        "job-name": _name(job),
        "array": ",".join(map(str, tasks)),
        "chdir": str(job.folder),
        "output": "slurm-%a.log",
        "open-mode": "append",
        "cpus-per-task": "1",
        "partition": job.cluster.partition,
        "time": job.cluster.time_limit,
        "gres": f"gpu:{job.cluster.gpus}" if job.cluster.gpus else "",
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    return (
        _ask(job, "sbatch", "--parsable", "--requeue", *flags, str(script))
        .strip()
        .partition(";")[0]
    )


def alive(job: Job) -> dict[int, str]:
    """Slurm's state for each task that it still has. They are found by name, as ids get reused."""
    listing = _ask(job, "squeue", "--noheader", "--array", f"--name={_name(job)}", "--format=%K %T")
    return {int(task): state for task, state in re.findall(r"^(\d+) (\w+)", listing, re.M)}


def cancel(job: Job) -> None:
    _ask(job, "scancel", f"--name={_name(job)}")


def _name(job: Job) -> str:
    return f"gammadoctor-{job.id}"


def _ask(job: Job, *command: str) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
            env=processes.child_environment(job.python),
        )
    except OSError as error:
        raise InputError(
            f"{command[0]} was not found; use Slurm from one of the cluster's login nodes."
        ) from error
    except subprocess.TimeoutExpired as error:
        raise InputError(
            f"{command[0]} gave no answer in {_ANSWER_SECONDS} s; try again later."
        ) from error
    if done.returncode:
        raise InputError(f"Slurm refused: {' '.join(done.stderr.split())[:300]}")
    return done.stdout

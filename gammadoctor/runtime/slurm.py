"""Sends tasks to Slurm as one array, through its own commands, on a shared file system."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gammadoctor.model.errors import InputError
from gammadoctor.runtime import processes, server

_ANSWER_SECONDS = 60
_FILTERS = ("SQUEUE_", "SCANCEL_")  # The user's variables of these would hide our tasks.


@dataclass(frozen=True)
class Cluster:
    """What each task asks Slurm for."""

    partition: str = ""
    gpus: int = 0
    time_limit: str = ""
    memory: str = ""
    account: str = ""
    qos: str = ""


def checked(cluster: Cluster) -> Cluster:
    if not re.fullmatch(r"[\w.,+-]*", cluster.partition):
        raise InputError(
            f"{cluster.partition!r} is not the name of a partition; `sinfo` lists them."
        )
    if not re.fullmatch(r"((\d+-)?\d+(:\d+){0,2})?", cluster.time_limit):
        raise InputError(
            f"The time limit is {cluster.time_limit!r}, but Slurm takes minutes, H:MM:SS or D-HH."
        )
    for name, value in (("account", cluster.account), ("QOS", cluster.qos)):
        if not re.fullmatch(r"[\w.@+-]*", value):
            raise InputError(f"{value!r} is not the name of a Slurm {name}.")
    if not (memory := re.fullmatch(r"(?:(\d+) ?([KMGT]?)(?:I?B)?)?", cluster.memory.upper())):
        raise InputError(f"The memory is {cluster.memory!r}, but Slurm takes a size such as 16G.")
    return replace(cluster, memory="".join(filter(None, memory.groups())))


def submit(
    name: str,
    cluster: Cluster,
    command: Sequence[str],
    tasks: Sequence[int],
    folder: Path | str,
    cwd: str,
    host: str = "",
) -> str:
    """Queue the command once for each task, whose number ends it. Return the array's id."""
    task = '"$SLURM_ARRAY_TASK_ID"'
    script = f"#!/bin/sh\ncd {shlex.quote(cwd)} || true\nexec {shlex.join(command)} {task}\n"
    options = {
        "job-name": name,
        "array": ",".join(map(str, tasks)),
        "chdir": str(folder),
        "output": "slurm-%a.log",
        "open-mode": "append",
        "cpus-per-task": "1",
        "partition": cluster.partition,
        "time": cluster.time_limit,
        "gres": f"gpu:{cluster.gpus}" if cluster.gpus else "",
        "mem": cluster.memory,
        "account": cluster.account,
        "qos": cluster.qos,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    said = _ask(command[0], host, "sbatch", "--parsable", "--requeue", *flags, script=script)
    return said.strip().partition(";")[0]


def alive(name: str, python: str, host: str = "") -> dict[int, str]:
    """Slurm's state for each task that it still has. They are found by name, as ids get reused."""
    listing = _ask(
        python, host, "squeue", "--all", "--noheader", "--array", f"--name={name}", "--format=%K %T"
    )
    return {int(task): state for task, state in re.findall(r"^(\d+) (\w+)", listing, re.M)}


def cancel(name: str, python: str, host: str = "") -> None:
    _ask(python, host, "scancel", f"--name={name}")


def _ask(python: str, host: str, *command: str, script: str = "") -> str:
    """Run one of Slurm's commands, here or on a server."""
    if host:
        more = {"input": script, "seconds": _ANSWER_SECONDS}
        done = server.named(host).launch("run", command, python, "/", _FILTERS, **more)
    else:
        done = _run_here(python, command, script)
    if done["code"] is None:
        raise InputError(f"{command[0]} gave no answer in {_ANSWER_SECONDS} s; try again later.")
    if done["code"]:
        raise InputError(f"Slurm refused: {' '.join(done['errors'].split())[:300]}")
    return str(done["output"])


def _run_here(python: str, command: Sequence[str], script: str) -> dict[str, Any]:
    inherited = processes.child_environment(python).items()
    try:
        done = subprocess.run(
            command,
            input=script,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_ANSWER_SECONDS,
            env={name: value for name, value in inherited if not name.startswith(_FILTERS)},
        )
    except OSError as error:
        raise InputError(
            f"{command[0]} was not found; name one of the cluster's login nodes with --host."
        ) from error
    except subprocess.TimeoutExpired:
        return {"code": None}
    return {"code": done.returncode, "output": done.stdout, "errors": done.stderr}

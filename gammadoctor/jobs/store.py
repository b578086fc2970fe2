"""Jobs as folders, which any number of windows and commands can share.

<id>/job.json                 what was asked for
<id>/launch.json              who is working on it
<id>/stop                     if it has been told to stop
<id>/worker/                  the worker's source, so that every node and every resume has it
<id>/runs/<arm>/seed-<n>/     spec.json, status.json, console.log, events and a checkpoint
"""

import contextlib
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gammadoctor.folders import jobs_folder
from gammadoctor.jobs import processes
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.worker import protocol

BASELINE = "baseline"


@dataclass(frozen=True)
class Arm:
    """One configuration: the baseline with some changes."""

    name: str
    changes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Cluster:
    """What each task asks Slurm for."""

    partition: str = ""
    gpus: int = 0
    time_limit: str = ""


@dataclass(frozen=True)
class Job:
    """A corrected run (`train`), a trial (`cure`) or a gamma `sweep`.

    Attributes:
        settings: The baseline's, complete.
        cwd: Where it was launched, which is where `module:Id` is looked for.
        least_gain: In units of return; by default, a share of the baseline's.
        planning: The other arms are still to be found, from a probe and the baseline's logs.
    """

    kind: str
    environment: Environment
    settings: Mapping[str, Any]
    arms: Sequence[Arm]
    steps: int
    seeds: Sequence[int]
    python: str
    cwd: str = ""
    devices: Sequence[str] = ("cpu",)
    device_reason: str = ""
    cluster: Cluster | None = None
    evaluation_episodes: int = 20
    least_gain: float | None = None
    planning: bool = False
    notes: Sequence[str] = ()
    id: str = ""
    created: float = 0.0

    @property
    def folder(self) -> Path:
        return jobs_folder() / self.id

    def runs(self) -> list[tuple[Arm, int, Path]]:
        """Arm by arm, so that a run keeps its place when arms are added."""
        return [
            (arm, seed, self.folder / "runs" / arm.name / f"seed-{seed}")
            for arm in self.arms
            for seed in self.seeds
        ]

    def spec(self, arm: Arm, seed: int) -> dict[str, Any]:
        """All that a worker, or an exported script, needs for one run."""
        settings = {**self.settings, **arm.changes}
        # On-policy learners finish their last rollout. Longer rollouts must not buy extra steps.
        usual, own = _rollout(self.settings), _rollout(settings)
        budget = -(-self.steps // usual) * usual
        return {
            "env": asdict(self.environment),
            "settings": settings,
            "steps": self.steps
            if own == usual or len(self.arms) == 1
            else max(own, budget // own * own),
            "seed": seed,
            "evaluation_episodes": self.evaluation_episodes,
        }


def _rollout(settings: Mapping[str, Any]) -> int:
    return int(
        settings["n_envs"]
        * settings.get("n_steps", {"ppo": 2048, "a2c": 5}.get(settings["algo"], 1))
    )


def create(job: Job) -> Job:
    """Give the job an id and a folder."""
    job = replace(
        job, id=f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}", created=time.time()
    )
    with writing(job):
        job.folder.mkdir(parents=True)
        (job.folder / "worker").mkdir()
        for source in processes.WORKER.glob("*.py"):
            shutil.copyfile(source, job.folder / "worker" / source.name)
        save(job)
    return job


def save(job: Job) -> None:
    """Write the runs' specs, then the job that names them."""
    for arm, seed, run in job.runs():
        if not (run / "spec.json").exists():
            run.mkdir(parents=True, exist_ok=True)
            protocol.write_json(
                run / "spec.json", {"version": protocol.VERSION, **job.spec(arm, seed)}
            )
    runs = [run.relative_to(job.folder).as_posix() for *_, run in job.runs()]
    protocol.write_json(
        job.folder / "job.json", {"version": protocol.VERSION, **asdict(job), "runs": runs}
    )


def ids() -> list[str]:
    """Newest first."""
    return sorted((path.parent.name for path in jobs_folder().glob("[!.]*/job.json")), reverse=True)


def load(wanted: str) -> Job:
    """The job with this id, or with the only id that ends so."""
    known = (
        [wanted]
        if re.fullmatch(r"[\w-]+", wanted) and (jobs_folder() / wanted / "job.json").exists()
        else []
    )
    known = known or [each for each in ids() if wanted and each.endswith(wanted)]
    if len(known) != 1:
        raise InputError(
            f"{'Several jobs match' if known else 'No job has the id'} {wanted!r}; `gammadoctor "
            "jobs` lists them."
        )
    data = protocol.read_json(jobs_folder() / known[0] / "job.json")
    if data.pop("version", protocol.VERSION) != protocol.VERSION:
        raise InputError(f"Job {known[0]} was made by a newer gammadoctor; upgrade to open it.")
    try:
        del data["runs"]
        data["environment"] = Environment(**data["environment"])
        data["arms"] = [Arm(**arm) for arm in data["arms"]]
        data["cluster"] = data["cluster"] and Cluster(**data["cluster"])
        data["id"] = known[0]
        return Job(**data)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"The job.json of job {known[0]} is damaged; its runs are still in its folder."
        ) from error


@contextlib.contextmanager
def writing(job: Job) -> Iterator[None]:
    """Turn a full or read-only disk into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{job.folder} cannot be written ({error.strerror}); free some space, or set "
            "GAMMADOCTOR_HOME."
        ) from error


@contextlib.contextmanager
def exclusively(job: Job) -> Iterator[None]:
    """Keep other windows and commands from changing the job meanwhile."""
    deadline = time.monotonic() + 60
    with writing(job):
        while (lock := protocol.try_lock(job.folder / "lock")) is None:
            if time.monotonic() > deadline:
                raise InputError(f"Job {job.id} is being changed by another window; try again.")
            time.sleep(0.05)
        with lock:
            yield

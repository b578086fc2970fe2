"""Jobs as folders, which any number of windows and commands can share.

<id>/job.json                 what was asked for
<id>/launch.json              who is working on it
<id>/there.json               for a job on a server, what was last seen of it there
<id>/stop                     if it has been told to stop
<id>/worker/                  the worker's source, so that every node and every resume has it
<id>/project/                 the snapshot of the user's project
<id>/sent/                    for a job on a server, the folders of the files that it names
<id>/code/                    the user's other code, as it was first imported
<id>/runs/<arm>/seed-<n>/     spec.json, status.json, console.log, events and a checkpoint
<id>/files/<arm>/seed-<n>/    all that a command wrote, under its absolute path
"""

import contextlib
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace

from gammadoctor.folders import jobs_folder
from gammadoctor.jobs.job import Arm, Job
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import helpers, processes
from gammadoctor.worker import protocol

_ABANDONED_SECONDS = 24 * 3600

SpecOf = Callable[[Job, Arm, int], protocol.Spec]


class Damaged(InputError):
    """A job.json that cannot be read."""


@contextlib.contextmanager
def created(job: Job) -> Iterator[Job]:
    """Give the job an id and a folder, which is removed if the block fails."""
    job = replace(
        job, id=f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}", created=time.time()
    )
    _clear_abandoned()
    try:
        with writing(job), helpers.cleared(job.host, job.folder, only_on_error=True):
            processes.copy_worker(job.folder)
            yield job
    except BaseException:
        shutil.rmtree(job.folder, ignore_errors=True)
        raise


def _clear_abandoned() -> None:
    """Delete the snapshots of launches that were killed before they had a run."""
    for folder in (each.parent for each in jobs_folder().glob("*/worker")):
        with contextlib.suppress(OSError):
            is_old = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
            if is_old and not any((folder / name).exists() for name in ("job.json", "runs")):
                shutil.rmtree(folder)


def save(job: Job, spec_of: SpecOf) -> None:
    """Write the runs' specs, then the job that names them."""
    for arm, seed, run in job.runs():
        if not (run / "spec.json").exists():
            run.mkdir(parents=True, exist_ok=True)
            spec = {"version": protocol.VERSION, **spec_of(job, arm, seed)}
            protocol.write_json(run / "spec.json", spec)
    runs = [run.relative_to(job.folder).as_posix() for *_, run in job.runs()]
    protocol.write_json(
        job.folder / "job.json", {"version": protocol.VERSION, **asdict(job), "runs": runs}
    )


def ids() -> list[str]:
    """Newest first."""
    return sorted((path.parent.name for path in jobs_folder().glob("[!.]*/job.json")), reverse=True)


def full_id(wanted: str) -> str:
    """Return this id, or the only one that ends so."""
    if re.fullmatch(r"[\w-]+", wanted) and (jobs_folder() / wanted / "job.json").exists():
        return wanted
    known = [each for each in ids() if wanted and each.endswith(wanted)]
    if len(known) != 1:
        raise InputError(
            f"{'Several jobs match' if known else 'No job has the id'} {wanted!r}; `gammadoctor "
            "jobs` lists them."
        )
    return known[0]


def load(wanted: str) -> Job:
    """Read the job with this id, or with the only id that ends so."""
    job_id = full_id(wanted)
    data = protocol.read_json(jobs_folder() / job_id / "job.json")
    if data.pop("version", protocol.VERSION) not in range(1, protocol.VERSION + 1):
        raise InputError(f"Job {job_id} was made by a newer gammadoctor; upgrade to open it.")
    try:
        del data["runs"]
        return Job.from_json({**data, "id": job_id})
    except (KeyError, TypeError) as error:
        raise Damaged(
            f"The job.json of job {job_id} is damaged. Its runs are still in its folder, which "
            f"`gammadoctor jobs remove {job_id}` deletes."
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

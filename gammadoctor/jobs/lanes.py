"""How many lanes a job's queued runs get, and on which devices."""

from collections.abc import Sequence

from gammadoctor.jobs.job import Job
from gammadoctor.worker.tickets import RUNS_PER_GPU


def devices(job: Job, queued: Sequence[int], cores: int) -> list[str]:
    """Name the device of each lane to start for the runs in these places."""
    room = cores if job.devices[0] == "cpu" else RUNS_PER_GPU * len(job.devices)
    count = min(len(queued), room, cores)
    return [job.devices[(queued[0] + n) % len(job.devices)] for n in range(count)]

"""Steers a search to its end, detached. All that it knows is in the job's folder, so it resumes."""

import time

from gammadoctor.jobs import control, progress
from gammadoctor.jobs.job import Job
from gammadoctor.trials import specs
from gammadoctor.trials.search.for_a_fix import FixSearch
from gammadoctor.trials.search.for_a_gamma import advance_sweep
from gammadoctor.worker.protocol import QUEUED, RUNNING

_POLL_SECONDS = 0.25


def steer(job: Job) -> None:
    """Add runs as results come in, until the arms are known or the runs have come to a halt."""
    advance = advance_sweep if job.kind == "sweep" else FixSearch().advance
    while job.planning and job.folder.exists() and not (job.folder / "stop").exists():
        now = progress.of(job)
        if (later := advance(now)) != job:
            if not control.extend(job := later, specs.of):
                return
        elif any(run.state in (QUEUED, RUNNING) for run in now.runs):
            time.sleep(_POLL_SECONDS)
        else:
            return

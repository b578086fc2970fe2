"""How a job stands, with its result once it has one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gammadoctor.jobs import progress
from gammadoctor.jobs.job import Job, Showed
from gammadoctor.jobs.progress import Progress
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.trials import results, scoring
from gammadoctor.trials.results import Result
from gammadoctor.worker.protocol import FAILED

if TYPE_CHECKING:  # It imports Numba.
    from gammadoctor.trials.watching import Watch


@dataclass(frozen=True)
class Standing:
    """One job.

    Attributes:
        result: None until every run is over: a verdict on the first seeds would be biased.
        diagnoses: Of its runs, by their folders, if they were asked for.
    """

    progress: Progress
    result: Result | None
    diagnoses: Mapping[Path, Diagnosis] = field(default_factory=dict)

    @property
    def job(self) -> Job:
        return self.progress.job

    @property
    def notes(self) -> list[str]:
        return [*self.progress.notes, *(self.result.scores.notes if self.result else ())]


def _why_untested(job: Job) -> str:
    """Say why a search has no result at all; nothing if it has one."""
    failed = [each for each in job.tried if each.showed == Showed.FAILED]
    if failed and (failed[0] is job.tried[0] or len(failed) == len(job.tried) - 1):
        return f"Nothing could be tested. {failed[0].arm.name}: {failed[0].remark}"
    return ""


def of(job_id: str, watch: "Watch | None" = None) -> Standing:
    """Look at a job. With a `watch`, its runs' logs are diagnosed too."""
    now = progress.of_id(job_id)
    diagnoses = watch.refresh(now) if watch else {}
    if now.job.planning or not all(run.over for run in now.runs):
        return Standing(now, None, diagnoses)
    if error := _why_untested(now.job):
        return Standing(replace(now, state=FAILED, error=error), None, diagnoses)
    judged = now.of_arms(now.job.arms, now.job.seeds)
    scores = scoring.of(judged)
    if scores.error:
        return Standing(replace(now, state=FAILED, error=scores.error), None, diagnoses)
    return Standing(now, results.of(judged, scores, diagnoses), diagnoses)

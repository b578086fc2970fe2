"""Finds the trials that a run's fixes have had."""

import contextlib
from functools import cached_property

from gammadoctor.folders import jobs_folder
from gammadoctor.model.diagnosis import Trial
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run
from gammadoctor.worker.protocol import read_json


class History:
    """Sees the jobs as they were when it was first asked."""

    def trials_of(self, run: Run) -> tuple[Trial, ...]:
        """List the trials that began from this run and have a result, newest first."""
        ids = self._ids.get((str(run.path.resolve()), run.attempt), ()) if self._ids else ()
        return tuple(filter(None, map(_trial, ids)))

    @cached_property
    def _ids(self) -> dict[tuple[str, int], list[str]]:
        found: dict[tuple[str, int], list[str]] = {}
        for path in sorted(jobs_folder().glob("[!.]*/job.json"), reverse=True):
            job = read_json(path)
            if job.get("kind") != "train" and isinstance(origin := job.get("origin"), dict):
                run = origin.get("path", ""), origin.get("attempt", 1)
                found.setdefault(run, []).append(path.parent.name)
        return found


def _trial(job_id: str) -> Trial | None:
    from gammadoctor.report import trial_words  # Most runs have had none, and need not wait.
    from gammadoctor.trials import standing

    with contextlib.suppress(InputError):
        now = standing.of(job_id)
        if result := now.result:
            proven = result.best.arm.changes if trial_words.is_proven(now) else {}
            summary = trial_words.headline(now)
            if result.best.arm.name in summary and (
                diff := trial_words.diff(now.job, result.best.arm)
            ):
                summary += f" {result.best.arm.name} is {diff}."
            tried = tuple(
                (arm.arm.changes, trial_words.outcome(now, arm)) for arm in result.arms[1:]
            )
            return Trial(job_id, summary, proven, tried)
    return None

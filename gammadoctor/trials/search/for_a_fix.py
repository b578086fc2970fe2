"""One step of a search for a fix: note results, give up losers, and start what comes next."""

import contextlib
import time
from dataclasses import replace
from functools import partial

from gammadoctor.jobs import control
from gammadoctor.jobs.job import Arm, Candidate, Job, Showed
from gammadoctor.jobs.progress import Progress
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.trials import arms, baseline, launching, planner, specs
from gammadoctor.trials.search import choosing, curves, ideas, measuring, ranking
from gammadoctor.worker.protocol import QUEUED, RUNNING

WINNER = "winner"
_LOOKS = 20  # At a run's curve. Each is a chance to give it up by mistake.
_LOOK_SECONDS = 5  # For a run that does not tell its step.


class FixSearch:
    """Keeps only what it can read again: the diagnoses, and its last look at each run."""

    def __init__(self) -> None:
        self._diagnoses: dict[str, Diagnosis] = {}
        self._looks: dict[str, float] = {}
        self._chosen_for: Job | None = None

    def advance(self, now: Progress) -> Job:
        """Return the job as it should now be."""
        job = now.job
        if now.runs[0].over:
            now = measuring.past_failures(now)
            if (tried := self._with_a_result(now)) != list(job.tried):
                return job.having_tried(tried)
        if any(not run.over and run.state not in (QUEUED, RUNNING) for run in now.runs):
            return job
        if job.tried[0].showed:
            self._drop_losers(now)
        running = [each for each in job.tried if not each.showed]
        # Until then, the log of another trainer has not shown how it is told things.
        is_ready = job.tried[0].showed or job.command is None or job.command.sb3
        if len(running) >= choosing.at_once(job) or not is_ready or self._chosen_for == job:
            return job
        self._chosen_for = job
        if job.tried[0].showed != Showed.FAILED and (found := self._following(now)):
            return job.having_tried([*job.tried, found])
        return job if running else _concluded(now)

    def _with_a_result(self, now: Progress) -> list[Candidate]:
        """Score one more candidate, if one is over."""
        tried = list(now.job.tried)
        for number, (each, run) in enumerate(zip(tried, now.runs, strict=True)):
            if run.over and not each.showed:
                tried[number] = measuring.of_a_fix(now, each, self._diagnosis(now, each))
                break
        return tried

    def _diagnosis(self, now: Progress, candidate: Candidate) -> Diagnosis | None:
        name = candidate.arm.name
        if name not in self._diagnoses and (found := measuring.diagnosis_of(now, candidate)):
            self._diagnoses[name] = found
        return self._diagnoses.get(name)

    def _drop_losers(self, now: Progress) -> None:
        """Set each run against its parent: if it beats that, it can be joined with the leader."""
        tried = now.job.tried
        by_name = {each.arm.name: each for each in tried}
        for each, run in zip(tried, now.runs, strict=True):
            if run.state != RUNNING or each.idea in (ranking.AGAIN, ranking.CHECK):
                continue
            rival = by_name[each.parent]
            steps = rival.steps or 1
            look = _LOOKS * run.step // steps if run.step else -(time.time() // _LOOK_SECONDS)
            if rival.score is not None and look != self._looks.get(each.arm.name):
                self._looks[each.arm.name] = look
                theirs = measuring.curve_of(now, measuring.runs_of(now, rival)[0])
                theirs = replace(theirs, values=theirs.values - ranking.slack(each, tried))
                own, step = measuring.curve_of(now, run), measuring.step_of(now, run)
                if curves.is_losing(own, step, theirs, steps, each.idea in ideas.SLOW):
                    control.give_up(run)

    def _following(self, now: Progress) -> Candidate | None:
        job, base = now.job, now.job.tried[0]
        logged = self._diagnosis(now, base) if base.showed else None
        if (best := ranking.leader(job.tried)).showed:
            self._diagnosis(now, best)
        settings = {**(baseline.known(logged.settings) if logged else {}), **job.settings}
        prepare = partial(_if_possible, job, planner.preparer(now))
        return choosing.following(job, _runs_left(job), settings, self._diagnoses, prepare)


def _runs_left(job: Job) -> float:
    """Count what the budget still holds. A run that is not over counts in full."""
    assert job.search
    base = job.tried[0]
    whole = max(base.steps, specs.budget(job) if base.score is None else 0)
    used = (each.steps / whole if each.showed and whole else 1 for each in job.tried)
    return job.search.budget - sum(used)


def _if_possible(job: Job, prepare: launching.Prepare, arm: Arm) -> Arm | None:
    with contextlib.suppress(InputError):
        specs.require_fair(job, arm)
        return prepare(job, arm)
    return None


def _concluded(now: Progress) -> Job:
    """Set the winner against the baseline on fresh seeds, or end with the baseline's one run."""
    job = replace(now.job, planning=False)
    if (left := int(_runs_left(job))) > 1:
        note = f"The search left {left} runs of its budget unused, as it had no more to try."
        job = replace(job, notes=[*job.notes, note])
    if best := ranking.winner(job):
        return replace(job, arms=arms.with_baseline([replace(best.arm, name=WINNER)]))
    return replace(job, arms=[job.tried[0].arm], seeds=job.tried[0].seeds)

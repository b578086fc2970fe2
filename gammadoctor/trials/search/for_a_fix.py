"""One step of a search for a fix: note results, give up losers, and start what comes next."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gammadoctor.jobs import control
from gammadoctor.jobs.job import Arm, Candidate, Job, Showed
from gammadoctor.jobs.progress import Progress
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.trials import arms, baseline, launching, planner, specs
from gammadoctor.trials.search import choosing, curves, ideas, measuring
from gammadoctor.worker.protocol import DISK_IS_FULL, FAILED, QUEUED, RUNNING

WINNER = "winner"
_LOOKS = 20  # At each run's curve.


class FixSearch:
    """Keeps only what it can read again: the diagnoses, and when it last looked at each run."""

    def __init__(self) -> None:
        self._diagnoses: dict[str, Diagnosis] = {}
        self._looked: dict[str, int] = {}
        self._chosen_for: Job | None = None

    def advance(self, now: Progress) -> Job:
        """Return the job as it should now be."""
        job, base = now.job, now.runs[0]
        if base.over and (tried := self._with_results(now)) != list(job.tried):
            return _with(job, tried)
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
        if job.tried[0].showed != Showed.FAILED and (found := self._following(now, len(running))):
            return _with(job, [*job.tried, found])
        return job if running else _concluded(now)

    def _with_results(self, now: Progress) -> list[Candidate]:
        """Score one more candidate. One that the trainer fails on does not end the search."""
        tried = list(now.job.tried)
        for number, (each, run) in enumerate(zip(tried, now.runs, strict=True)):
            if run.state == FAILED and run.error != DISK_IS_FULL:
                run = control.give_up(run)
                now = replace(now, runs=[*now.runs[:number], run, *now.runs[number + 1 :]])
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
        best = choosing.leader(now.job.tried)
        if best.score is None:
            return
        for each, run in zip(now.job.tried, now.runs, strict=True):
            look = _LOOKS * run.step // max(best.steps, 1)
            is_open = run.state == RUNNING and each.idea != choosing.AGAIN
            if is_open and look > self._looked.get(each.arm.name, 0):
                self._looked[each.arm.name] = look
                # One that may be joined with the leader need only beat what it came from.
                rival = next(c for c in now.job.tried if c.arm.name == each.parent)
                theirs = measuring.curve_of(now, measuring.runs_of(now, rival)[0])
                own, is_slow = measuring.curve_of(now, run), each.idea in ideas.SLOW
                if rival.score is not None and curves.is_losing(
                    own, run.step, theirs, rival.steps, is_slow
                ):
                    control.give_up(run)

    def _following(self, now: Progress, running: int) -> Candidate | None:
        job, base = now.job, now.job.tried[0]
        assert job.search
        whole = max(base.steps, specs.budget(job) if base.score is None else 0, 1)
        left = job.search.budget - job.search.steps_used / whole - running
        logged = self._diagnosis(now, base) if base.showed else None
        if (best := choosing.leader(job.tried)).showed:
            self._diagnosis(now, best)
        settings = {**(baseline.known(logged.settings) if logged else {}), **job.settings}
        prepare = partial(_if_possible, job, planner.preparer(now))
        return choosing.following(job, left, settings, self._diagnoses, prepare)


def _if_possible(job: Job, prepare: launching.Prepare, arm: Arm) -> Arm | None:
    with contextlib.suppress(InputError):
        specs.require_fair(job, arm)
        return prepare(job, arm)
    return None


def _with(job: Job, tried: Sequence[Candidate]) -> Job:
    assert job.search
    return replace(job, search=replace(job.search, tried=tried))


def _concluded(now: Progress) -> Job:
    """Set the winner against the baseline on fresh seeds, or end with the baseline's one run."""
    job = replace(now.job, planning=False)
    if best := choosing.winner(job):
        return replace(job, arms=arms.with_baseline([replace(best.arm, name=WINNER)]))
    return replace(job, arms=[job.tried[0].arm], seeds=job.tried[0].seeds)

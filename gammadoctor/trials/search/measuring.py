"""Turns the runs of a candidate into its scores."""

import math
from dataclasses import replace

from gammadoctor.jobs import control
from gammadoctor.jobs.job import Candidate, Showed
from gammadoctor.jobs.progress import Progress, RunProgress
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.run import Series
from gammadoctor.trials import scoring, watching
from gammadoctor.trials.search import curves, ranking
from gammadoctor.worker.protocol import DISK_IS_FULL, DROPPED, FAILED


def runs_of(now: Progress, candidate: Candidate) -> list[RunProgress]:
    return list(now.of_arms([candidate.arm], candidate.seeds).runs)


def past_failures(now: Progress) -> Progress:
    """Give up the runs that the trainer has failed on, so that they do not end the search."""
    runs = [
        control.give_up(run) if run.state == FAILED and run.error != DISK_IS_FULL else run
        for run in now.runs
    ]
    return replace(now, runs=runs)


def step_of(now: Progress, run: RunProgress) -> int:
    """Say how far a run has come. One that logs only a table has not told its worker."""
    return run.step or int(curve_of(now, run).steps.max(initial=0))


def diagnosis_of(now: Progress, candidate: Candidate) -> Diagnosis | None:
    """Diagnose a candidate's first seed."""
    found = watching.Watch().refresh(now.of_arms([candidate.arm], candidate.seeds[:1]))
    return next(iter(found.values()), None)


def curve_of(now: Progress, run: RunProgress) -> Series:
    """Read the raw returns that a run has had so far, on the baseline's scale."""
    is_other = now.job.command and not now.job.command.sb3
    reading = watching.reading_of(watching.logs_of(run)) if is_other else None
    curve = scoring.returns_of(now.job, run, reading)
    return replace(curve, values=scoring.scale(now.job, run.arm) * curve.values)


def of_a_fix(now: Progress, candidate: Candidate, diagnosis: Diagnosis | None) -> Candidate:
    """Score a candidate whose one run is over, as is the baseline's."""
    tried, (run,) = now.job.tried, runs_of(now, candidate)
    step, curve = step_of(now, run), curve_of(now, run)
    late, noise = curves.level(curve, step, max(tried[0].steps, step))
    found = replace(
        candidate,
        steps=step,
        noise=noise if math.isfinite(noise) else 0.0,
        average=curves.average(curve),
        remark=run.error or (diagnosis.headline if diagnosis else ""),
    )
    if run.state == DROPPED:
        showed = Showed.FAILED if run.error else Showed.DROPPED
        scores = [late] if math.isfinite(late) and not run.error else []
        return replace(found, showed=showed, scores=scores)
    runs = [now.runs[0], run] if candidate.parent else [run]
    pair = replace(now.job, arms=[r.arm for r in runs], seeds=sorted({r.seed for r in runs}))
    scores_of = scoring.compared(replace(now, job=pair, runs=runs))
    if scores_of.error:
        return replace(found, showed=Showed.FAILED, remark=scores_of.error)
    score = scores_of.of_runs[-1]
    if score is not None and now.job.command is None and math.isfinite(late):
        score = (score + late) / 2  # One policy's evaluation says too little of another seed's.
    found = replace(found, scores=[score])
    return replace(found, showed=ranking.compared(found, tried))

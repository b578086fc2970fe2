"""One step of a sweep that chooses its own gammas. It goes in rounds, each on every seed."""

from dataclasses import replace

from gammadoctor.jobs.job import Candidate, Job, Showed
from gammadoctor.jobs.progress import Progress
from gammadoctor.trials import arms, planner, scoring, statistics
from gammadoctor.trials.search import gammas, ideas, measuring
from gammadoctor.worker.protocol import DROPPED


def advance_sweep(now: Progress) -> Job:
    """Return the job with any new scores; once a round is over, with the next, or its arms."""
    job = now.job
    if not all(run.over for run in measuring.runs_of(now, job.tried[0])):
        return job
    now = measuring.past_failures(now)
    tried = [each if each.showed else _scored(now, each) for each in job.tried]
    if not all(each.showed for each in tried):
        return job.having_tried(tried)
    scored = [each for each in tried if each.showed != Showed.FAILED]
    if len(scored) > 1:
        scores = {each.arm.changes["gamma"]: each.scores or [None] for each in tried}
        least = statistics.least_gain([each for each in tried[0].scores if each is not None])
        lengths = (ideas.longest_episode(measuring.diagnosis_of(now, each)) for each in scored)
        new = gammas.following(scores, least, max(filter(None, lengths), default=None))
        prepare = planner.preparer(now)
        tried += [Candidate(prepare(job, arms.for_gamma(g)), job.seeds, new[g]) for g in new]
    if not tried[-1].showed:
        return job.having_tried(tried)
    others = sorted((c.arm for c in scored if c is not tried[0]), key=lambda a: a.changes["gamma"])
    return replace(job.having_tried(tried), arms=[tried[0].arm, *others], planning=False)


def _scored(now: Progress, candidate: Candidate) -> Candidate:
    """Score a gamma beside the first, if its runs are over."""
    first, runs = now.job.tried[0], measuring.runs_of(now, candidate)
    if not all(run.over for run in runs):
        return candidate
    candidate = replace(candidate, steps=sum(measuring.step_of(now, run) for run in runs))
    errors = [run.error for run in runs if run.state == DROPPED]
    if not errors:
        pair = [first.arm] if candidate.arm == first.arm else [first.arm, candidate.arm]
        found = scoring.compared(now.of_arms(pair, candidate.seeds))
        errors = [found.error] if found.error else []
    if errors:
        return replace(candidate, showed=Showed.FAILED, remark=errors[0])
    candidate = replace(candidate, scores=list(found.of_runs[-len(runs) :]))
    return replace(
        candidate, showed=Showed.DIVERGED if candidate.score is None else Showed.MEASURED
    )

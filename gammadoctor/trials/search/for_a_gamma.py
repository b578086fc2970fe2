"""One step of a sweep that chooses its own gammas. It goes in rounds, each on every seed."""

from collections.abc import Mapping
from dataclasses import replace

from gammadoctor.jobs.job import Candidate, Job, Showed
from gammadoctor.jobs.progress import Progress
from gammadoctor.trials import arms, planner, results, scoring
from gammadoctor.trials.search import gammas, ideas, measuring


def advance_sweep(now: Progress) -> Job:
    """Return the job with its next round, or with its arms, once a round is over."""
    job = now.job
    assert job.search
    if not all(run.over for run in now.runs):
        return job
    so_far = now.of_arms([each.arm for each in job.tried], job.seeds)
    scores, tried = scoring.compared(so_far), list(job.tried)
    new: Mapping[float, str] = {}
    if not scores.error:
        result = results.of(so_far, scores, {})
        tried = [
            replace(
                each,
                showed=Showed.MEASURED if arm.survivors else Showed.DIVERGED,
                scores=list(arm.scores),
                steps=sum(run.step for run in measuring.runs_of(now, each)),
            )
            for each, arm in zip(tried, result.arms, strict=True)
        ]
        best = next(each for each in tried if each.arm == result.best.arm)
        length = ideas.longest_episode(measuring.diagnosis_of(now, best))
        new = gammas.following(result.by_gamma, result.least_gain, length)
    prepare = planner.preparer(now)
    tried += [Candidate(prepare(job, arms.for_gamma(g)), job.seeds, why) for g, why in new.items()]
    job = replace(job, search=replace(job.search, tried=tried))
    return job if new else replace(job, arms=[each.arm for each in tried], planning=False)

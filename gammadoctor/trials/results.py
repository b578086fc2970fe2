"""Judges a finished trial or sweep from its runs' scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gammadoctor.jobs.job import Arm, Job
from gammadoctor.jobs.progress import Progress
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.signals import SignalName
from gammadoctor.trials import statistics
from gammadoctor.trials.scoring import Scores
from gammadoctor.trials.search import gammas
from gammadoctor.trials.statistics import IMPROVED, INCONCLUSIVE, WORSE, Gain


@dataclass(frozen=True)
class ArmResult:
    """`scores` has one for each seed, or None if it diverged. The first arm has no `gain`."""

    arm: Arm
    scores: Sequence[float | None]
    explained_variance: float | None
    gain: Gain | None

    @property
    def survivors(self) -> list[float]:
        return [each for each in self.scores if each is not None]

    @property
    def diverged(self) -> int:
        return len(self.scores) - len(self.survivors)

    @property
    def mean(self) -> float:
        """Of the seeds that did not diverge; NaN if all did."""
        return float(np.mean(self.survivors)) if self.survivors else math.nan

    @property
    def spread(self) -> float:
        return float(np.std(self.survivors, ddof=1)) if len(self.survivors) > 1 else 0.0


@dataclass(frozen=True)
class Result:
    """Every arm against the first."""

    arms: Sequence[ArmResult]
    verdict: str
    best: ArmResult
    least_gain: float
    scores: Scores

    @property
    def by_gamma(self) -> gammas.Scores:
        """The scores of a sweep."""
        return {each.arm.changes["gamma"]: each.scores for each in self.arms}

    @property
    def reproduces(self) -> bool | None:
        """Whether the baseline behaved like the user's run; None if that is not known."""
        return self.scores.reproduction.holds if self.scores.reproduction else None


def of(progress: Progress, scores: Scores, diagnoses: Mapping[Path, Diagnosis]) -> Result:
    """Judge a job whose runs are all over."""
    job, found, least = progress.job, list[ArmResult](), 0.0
    for arm in job.arms:
        runs = [
            each for each in zip(progress.runs, scores.of_runs, strict=True) if each[0].arm == arm
        ]
        own = [score for _, score in runs]
        if not found:
            usual = statistics.least_gain([each for each in own if each is not None])
            least = usual if job.least_gain is None else job.least_gain
        gain = statistics.gain(found[0].scores, own, len(job.arms) - 1, least) if found else None
        logged = (diagnoses[run.folder] for run, _ in runs if run.folder in diagnoses)
        fits = [fit for each in logged if (fit := _late_fit(each)) is not None]
        found.append(ArmResult(arm, own, float(np.median(fits)) if fits else None, gain))
    verdicts = {each.gain.verdict for each in found if each.gain}
    verdict = IMPROVED if IMPROVED in verdicts else WORSE if verdicts == {WORSE} else INCONCLUSIVE
    proven = [each for each in found if each.gain and each.gain.verdict == IMPROVED]
    best = max(proven if proven and job.kind != "sweep" else found, key=rank)
    if scores.reproduction and not scores.reproduction.holds:
        verdict = INCONCLUSIVE
    return Result(found, verdict, best, least, scores)


def recommendation(job: Job, result: Result | None) -> gammas.Recommendation | None:
    """Return what a finished sweep recommends, unless its baseline was not the user's run."""
    if result is None or job.kind != "sweep" or result.reproduces is False:
        return None
    return gammas.recommend(result.by_gamma, result.least_gain, result.verdict == IMPROVED)


def rank(arm: ArmResult) -> tuple[int, float]:
    """Order arms by how few of their seeds diverged, then by their mean."""
    return -arm.diverged, arm.mean if arm.survivors else 0.0


def best_arm(job: Job, result: Result | None) -> Arm:
    """Until there is a result, the first fix."""
    if found := recommendation(job, result):
        return next(arm for arm in job.arms if arm.changes["gamma"] == found.gamma)
    if not job.arms:
        raise InputError(f"Job {job.id} is still searching, so it has no result yet.")
    if result and job.command and not result.best.arm.code and result.arms[1:]:
        return max(result.arms[1:], key=rank).arm  # The user has the baseline already.
    return result.best.arm if result else job.arms[min(1, len(job.arms) - 1)]


def _late_fit(diagnosis: Diagnosis) -> float | None:
    signal = diagnosis.signals.get(SignalName.EXPLAINED_VARIANCE)
    values = signal.series.values[np.isfinite(signal.series.values)] if signal else np.empty(0)
    return float(np.median(values[len(values) * 4 // 5 :])) if len(values) else None

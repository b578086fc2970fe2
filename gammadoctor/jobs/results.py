"""Scores a finished trial or sweep on raw return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gammadoctor.jobs import statistics
from gammadoctor.jobs.progress import Progress
from gammadoctor.jobs.statistics import IMPROVED, INCONCLUSIVE, WORSE, Gain
from gammadoctor.jobs.store import Arm, Job
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.signals import SignalName


@dataclass(frozen=True)
class ArmResult:
    """`scores` has one mean evaluation return for each seed. The first arm has no `gain`."""

    arm: Arm
    scores: Sequence[float]
    diverged: int
    explained_variance: float | None
    gain: Gain | None

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))

    @property
    def spread(self) -> float:
        return float(np.std(self.scores, ddof=1)) if len(self.scores) > 1 else 0.0


@dataclass(frozen=True)
class Result:
    """Every arm against the first."""

    arms: Sequence[ArmResult]
    verdict: str
    best: ArmResult
    least_gain: float


def of(progress: Progress, diagnoses: Mapping[Path, Diagnosis]) -> Result | None:
    """None until every run is over: a verdict on the seeds that came first would be biased."""
    job = progress.job
    if job.planning or not all(run.over for run in progress.runs):
        return None
    scores = {run.folder: float(np.mean(run.returns)) for run in progress.runs if run.returns}
    worst = min(scores.values(), default=float("nan"))  # What a diverged seed is given.
    found: list[ArmResult] = []
    least = 0.0
    for arm in job.arms:
        runs = [run.folder for run in progress.runs if run.arm.name == arm.name]
        mine = [scores.get(run, worst) for run in runs]
        if not found:
            least = statistics.least_gain(mine) if job.least_gain is None else job.least_gain
        gain = (
            statistics.gain(found[0].scores, mine, len(job.arms) - 1, least)
            if found and scores
            else None
        )
        fits = [
            fit
            for run in runs
            if run in diagnoses and (fit := _late_fit(diagnoses[run])) is not None
        ]
        diverged = sum(run not in scores for run in runs)
        found.append(ArmResult(arm, mine, diverged, float(np.median(fits)) if fits else None, gain))
    verdicts = {each.gain.verdict for each in found if each.gain}
    verdict = IMPROVED if IMPROVED in verdicts else WORSE if verdicts == {WORSE} else INCONCLUSIVE
    proven = [each for each in found if each.gain and each.gain.verdict == IMPROVED]
    return Result(
        found, verdict, max(proven or found, key=lambda each: (each.mean, -each.diverged)), least
    )


def best_arm(job: Job, result: Result | None) -> Arm:
    """Until there is a result, the first fix."""
    return result.best.arm if result else job.arms[min(1, len(job.arms) - 1)]


def _late_fit(diagnosis: Diagnosis) -> float | None:
    signal = diagnosis.signals.get(SignalName.EXPLAINED_VARIANCE)
    values = signal.series.values[np.isfinite(signal.series.values)] if signal else np.empty(0)
    return float(np.median(values[len(values) * 4 // 5 :])) if len(values) else None

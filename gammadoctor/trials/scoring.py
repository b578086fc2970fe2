"""Gives each run of a finished job its score, on equal steps and one scale of reward."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gammadoctor.jobs.job import Arm, Job
from gammadoctor.jobs.progress import Progress, RunProgress
from gammadoctor.model.run import Series
from gammadoctor.model.signals import SignalName
from gammadoctor.trials import reproduction
from gammadoctor.trials.reproduction import Reproduction
from gammadoctor.worker import protocol

if TYPE_CHECKING:  # Reading a log imports Numba, which a list of jobs does not wait for.
    from gammadoctor.dialects.translate import Reading
    from gammadoctor.trials.reach import Readings

LATE_SHARE = 0.2  # Of the steps. A command's run is scored on the episodes that end there.
_VERSION = 1


@dataclass(frozen=True)
class Scores:
    """What a job's runs showed.

    Attributes:
        of_runs: In the job's order; None for a run that diverged.
        steps: Where a command's runs were scored: as far as the shortest went.
        error: Why they cannot be compared.
    """

    of_runs: Sequence[float | None] = ()
    steps: int = 0
    error: str = ""
    notes: Sequence[str] = ()
    reproduction: Reproduction | None = None


def of(progress: Progress) -> Scores:
    """Score a job whose runs are all over. What is read from logs is kept in its folder."""
    job = progress.job
    if not (job.command or job.origin):
        return _of_evaluations(progress)
    kept = protocol.read_json(path := job.folder / "scores.json")
    if kept.pop("version", None) == _VERSION:
        found = kept.pop("reproduction")
        return Scores(**kept, reproduction=found and Reproduction(**found))
    scores = _from_logs(progress)
    with contextlib.suppress(OSError):
        protocol.write_json(path, {"version": _VERSION, **asdict(scores)})
    return scores


def compared(progress: Progress) -> Scores:
    """Score some runs of a search against each other."""
    if progress.job.command is None:
        return _of_evaluations(progress)
    return _from_logs(replace(progress, job=replace(progress.job, origin=None)))


def returns_of(job: Job, run: RunProgress, reading: "Reading | None") -> Series:
    """Return a run's training returns: from our own list of its episodes, else from its log."""
    from gammadoctor.trials import watching

    steps = values = np.empty(0)
    if job.command is None or job.command.sb3:
        with contextlib.suppress(FileNotFoundError):
            whole_lines = (run.folder / "episodes.txt").read_text("ascii").rpartition("\n")[0]
            steps, values = np.array(whole_lines.split(), float).reshape(-1, 2).T
    elif reading and (name := watching.return_of(reading)):
        series = reading.signals[name].series
        return series[~np.isnan(series.values)]
    return Series(steps.astype(np.int64), values, np.zeros(len(steps)))


def scale(job: Job, arm: Arm) -> float:
    """Return what brings the returns that an arm logs to the baseline's scale."""
    usual = job.settings.get("reward_multiplier", 1)
    return 1.0 if job.command else float(usual / (arm.changes.get("reward_multiplier", usual) or 1))


def unchanged_arm(job: Job) -> Arm | None:
    """Find the arm that repeats the user's run."""
    return next(
        (
            a
            for a in job.arms
            if all(
                job.settings.get(k, v if k == "norm_gamma" else None) == v
                for k, v in a.changes.items()
            )
        ),
        None,
    )


def _of_evaluations(progress: Progress) -> Scores:
    return Scores(
        [
            scale(progress.job, run.arm) * float(np.mean(run.returns)) if run.returns else None
            for run in progress.runs
        ]
    )


def _from_logs(progress: Progress) -> Scores:
    from gammadoctor.trials import reach, watching

    job, usual = progress.job, unchanged_arm(progress.job)
    is_other = job.command is not None and not job.command.sb3
    readings = {
        (run.arm.name, run.seed): reading
        for run in progress.runs
        if (is_other or (job.origin and run.arm == usual))
        and (reading := watching.reading_of(watching.logs_of(run)))
    }
    if job.command is None:
        scores = _of_evaluations(progress)
    elif error := is_other and reach.fault(job, readings):
        return Scores(error=error)
    else:
        scores = _of_late_episodes(progress, readings)
    notes = list(scores.notes)
    if is_other and (names := reach.unconfirmed(job, readings)):
        notes.append(
            f"The log does not record {', '.join(names)}, so nothing confirms that the script "
            "obeyed it."
        )
    folders = ({each.parent for each in watching.logs_of(run)} for run in progress.runs)
    if is_other and max(map(len, folders)) > 1:
        notes.append("A run wrote several logs, and is scored on the longest that has a return.")
    found = None
    if job.origin and job.origin.signal and usual and not scores.error:
        name = SignalName(job.origin.signal)
        seeds = [
            r.signals[name].series
            for (arm, _), r in readings.items()
            if arm == usual.name and name in r.signals
        ]
        diverged = any(
            s is None and run.arm == usual
            for run, s in zip(progress.runs, scores.of_runs, strict=True)
        )
        found = reproduction.compare(job.origin, seeds, diverged)
    return Scores(scores.of_runs, scores.steps, scores.error, notes, found)


def _of_late_episodes(progress: Progress, readings: "Readings") -> Scores:
    curves: dict[int, tuple[Series, int]] = {}
    for number, run in enumerate(progress.runs):
        if run.state == protocol.FINISHED and (curve := _curve(progress.job, run, readings)):
            curves[number] = curve
    ends = [end for _, end in curves.values()]
    steps, scores = min(ends, default=0), dict[int, float]()
    for number, (series, _) in curves.items():
        values, run = series.values[series.steps <= steps], progress.runs[number]
        if not len(values):
            return Scores(
                error=f"{run.arm.name}, seed {run.seed} logged no episode's return in {steps:,} "
                "steps, so it cannot be scored. Give it more steps, or have it log one."
            )
        late = values[series.steps[: len(values)] > (1 - LATE_SHARE) * steps]
        scores[number] = float(np.mean(late if len(late) else values[-1:]))
    notes = []
    if steps < (1 - LATE_SHARE / 2) * max(ends, default=0):
        notes.append(
            f"The runs ended between {steps:,} and {max(ends):,} steps, so all are scored at "
            "the first."
        )
    found = [scores.get(number, np.nan) for number in range(len(progress.runs))]
    return Scores([each if np.isfinite(each) else None for each in found], steps, notes=notes)


def _curve(job: Job, run: RunProgress, readings: "Readings") -> tuple[Series, int] | None:
    """Return a run's raw returns and the step at which it ended; None if it met a NaN."""
    from gammadoctor.diagnosis.doctor import examine
    from gammadoctor.model.diagnosis import Outcome

    reading = readings.get((run.arm.name, run.seed))
    series = returns_of(job, run, reading)
    if reading is None or (job.command and job.command.sb3):
        return series, run.step
    if examine(reading).outcome == Outcome.NON_FINITE:
        return None
    if not len(series):
        return series, run.step
    end = max(int(each.series.steps[-1]) for each in reading.signals.values())
    is_counted = reading.step_unit == "steps" and not reading.home_made
    return series, end if is_counted else int(series.steps[-1])

"""A job as blocks, JSON and charts."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gammadoctor.jobs import statistics
from gammadoctor.jobs.progress import Progress
from gammadoctor.jobs.results import ArmResult, Result
from gammadoctor.jobs.store import Arm, Job
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import count, figure, literal
from gammadoctor.report import as_json, discounting, overlays
from gammadoctor.report.charts import Chart, Line
from gammadoctor.report.outline import Block, Heading, Paragraph, Table

Diagnoses = Mapping[Path, Diagnosis]


def title(job: Job) -> str:
    what = {"train": "Run", "cure": "Trial", "sweep": "Gamma sweep"}.get(job.kind, job.kind)
    return f"{what}: {job.settings['algo'].upper()} on {job.environment.title}"


def diff(job: Job, arm: Arm) -> str:
    changes = {
        k: v for k, v in arm.changes.items() if k != "norm_gamma" or v != arm.changes.get("gamma")
    }
    was = {
        name: f" {literal(job.settings[name])}"
        for name in changes
        if name in job.settings and job.kind != "sweep"
    }
    return ", ".join(
        f"{name}{was.get(name, '')} → {literal(value)}" for name, value in changes.items()
    )


def duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )


def standing(progress: Progress) -> str:
    """'running, 71%, 40 s left'."""
    if progress.state == "finished":
        return progress.state
    left = progress.seconds_left if progress.state == "running" else None
    said = f"{progress.state}, {progress.share:.0%}" + (
        " of the baseline" if progress.job.planning else ""
    )
    return said + (f", {duration(left)} left" if left else "")


def headline(progress: Progress, result: Result | None) -> str:
    job = progress.job
    if result is None or progress.state == "failed":
        return f"{standing(progress).capitalize()}. {progress.error}".strip()
    base, best = result.arms[0], result.best
    if math.isnan(base.mean):
        return "Inconclusive: every seed of every arm diverged."
    if job.kind == "train":
        return (
            f"Finished, with a mean return of {figure(base.mean)} over {job.evaluation_episodes} "
            "fresh episodes."
        )
    if job.kind == "sweep":
        gamma, first = (literal(each.arm.changes["gamma"]) for each in (best, base))
        said = f"γ {gamma} had the highest mean return, {figure(best.mean)}"
        if result.verdict == statistics.INCONCLUSIVE:
            return f"{said}, but these seeds cannot show that it is the best."
        return f"{said}, and clearly beats {'the others' if best is base else f'γ {first}'}."
    best = best if best.gain else max(result.arms[1:], key=lambda each: each.mean, default=best)
    scores = (
        f"{best.arm.name} scored {figure(best.mean)} against the baseline's {figure(base.mean)}"
    )
    if result.verdict == statistics.IMPROVED and best.gain:
        return f"Improved: {scores}, a gain of at least {figure(best.gain.lower)}."
    if result.verdict == statistics.WORSE:
        return f"Worse: {scores}. Keep the baseline."
    return (
        f"Inconclusive: {scores}, which {len(job.seeds)} seed{'s' * (len(job.seeds) > 1)} cannot "
        "show to be a real gain."
    )


def arm_table(job: Job, result: Result) -> Table:
    def bounds(arm: ArmResult) -> str:
        gain = arm.gain
        if gain is None:
            return ""
        return (
            f"{gain.verdict} ({figure(gain.lower)} to {figure(gain.upper)})"
            if math.isfinite(gain.lower)
            else gain.verdict
        )

    rows = [
        (
            arm.arm.name,
            f"{figure(arm.mean)} ± {figure(arm.spread)}",
            "" if arm.explained_variance is None else f"{arm.explained_variance:.2f}",
            f"{arm.diverged} of {len(arm.scores)}",
            bounds(arm),
        )
        for arm in result.arms
    ]
    return Table(
        ("Arm", "Return ± std", "Expl. var.", "Diverged", f"Gain over {result.arms[0].arm.name}"),
        rows,
    )


def run_table(progress: Progress, diagnoses: Diagnoses) -> Table:
    def says(folder: Path) -> str:
        return diagnoses[folder].headline if folder in diagnoses else ""

    rows = [
        (
            f"{run.arm.name}, seed {run.seed}",
            run.state,
            count(run.step),
            run.device,
            run.error or says(run.folder),
        )
        for run in progress.runs
    ]
    return Table(("Run", "State", "Step", "Device", "Diagnosis"), rows)


def of_setup(progress: Progress, result: Result | None) -> Iterator[Block]:
    job = progress.job
    for arm in job.arms:
        if arm.changes and job.kind != "sweep":
            yield Paragraph(diff(job, arm), f"{arm.name}:")
    yield Paragraph(
        ", ".join(f"{name} {literal(value)}" for name, value in job.settings.items()), "Baseline:"
    )
    where = f"Slurm, {job.devices[0]}" if job.cluster else ", ".join(job.devices)
    yield Paragraph(f"{count(job.steps)} steps a run, on {where} ({job.device_reason}).", "Budget:")
    if result is not None and len(result.arms) > 1:
        yield Paragraph(
            f"A seed's score is its mean raw return over {job.evaluation_episodes} fresh "
            "episodes; a "
            "diverged seed takes the worst score seen. Bounds are Welch's, one-sided at 95%, "
            "corrected "
            f"for the {len(result.arms) - 1} arm{'s' * (len(result.arms) > 2)} tried. Improved "
            f"means a lower bound above {figure(result.least_gain)}.",
            "Method:",
        )
    yield from map(Paragraph, job.notes)
    yield Paragraph(str(job.folder / "runs"), "Logs and models:")


def of_job(progress: Progress, result: Result | None, diagnoses: Diagnoses) -> Iterator[Block]:
    job = progress.job
    yield Heading(f"{title(job)} ({job.id})", 1)
    yield Paragraph(headline(progress, result))
    if result is not None and job.kind != "train":
        yield Heading("Arms")
        yield arm_table(job, result)
        if result.verdict == statistics.INCONCLUSIVE and job.kind == "cure":
            yield Paragraph(f"To try more seeds: gammadoctor jobs more {job.id}")
    yield Heading("Runs")
    yield run_table(progress, diagnoses)
    yield Heading("Set-up")
    yield from of_setup(progress, result)


def job_json(progress: Progress, result: Result | None, diagnoses: Diagnoses) -> dict[str, Any]:
    job = progress.job
    scored = {each.arm.name: each for each in result.arms} if result else {}

    def of_arm(arm: Arm) -> dict[str, Any]:
        found: dict[str, Any] = {"name": arm.name, "changes": dict(arm.changes)}
        if each := scored.get(arm.name):
            found |= {"returns": list(each.scores), "mean": each.mean, "std": each.spread}
            found |= {
                "diverged_seeds": each.diverged,
                "explained_variance": each.explained_variance,
            }
            found["gain"] = vars(each.gain) if each.gain else None
        return found

    return {
        "schema": as_json.SCHEMA,
        "id": job.id,
        "kind": job.kind,
        "env": job.environment.name,
        "state": progress.state,
        "error": progress.error or None,
        "progress": progress.share,
        "seconds_left": progress.seconds_left,
        "folder": str(job.folder),
        "settings": dict(job.settings),
        "steps": job.steps,
        "seeds": list(job.seeds),
        "devices": list(job.devices),
        "device_reason": job.device_reason,
        "notices": [{"message": note} for note in job.notes],
        "summary": headline(progress, result),
        "verdict": result.verdict if result and job.kind != "train" else None,
        "best": result.best.arm.name if result else None,
        "least_gain": result.least_gain if result else None,
        "arms": [of_arm(arm) for arm in job.arms],
        "runs": [
            {"arm": run.arm.name, "seed": run.seed, "state": run.state, "step": run.step}
            | {"device": run.device or None, "error": run.error or None, "folder": str(run.folder)}
            | {"diagnosis": found.headline if (found := diagnoses.get(run.folder)) else None}
            for run in progress.runs
        ],
    }


def curves(progress: Progress, diagnoses: Diagnoses) -> Chart:
    """Each arm's training return: the mean of its seeds, in a band of their range."""
    lines = []
    for colour, arm in enumerate(progress.job.arms):
        mine = (diagnoses.get(run.folder) for run in progress.runs if run.arm.name == arm.name)
        series = [
            each.signals[SignalName.RETURN].series
            for each in mine
            if each and SignalName.RETURN in each.signals
        ]
        if series:
            lines.append(overlays.of_curves(series, arm.name, colour))
    banded = ": mean of the seeds, and their range" if len(progress.job.seeds) > 1 else ""
    return Chart(
        f"Training return{banded}",
        lines,
        "steps",
        empty="No episode has ended yet." if progress.active else "No return was logged.",
    )


def sweep_charts(result: Result) -> list[Chart]:
    """Return with its spread, explained variance, and diverged seeds, against gamma."""
    arms = sorted(result.arms, key=lambda each: each.arm.changes["gamma"])
    gammas = [each.arm.changes["gamma"] for each in arms]
    x = np.array([discounting.nines(gamma, 6) for gamma in gammas])
    mean, spread = np.array([(each.mean, each.spread) for each in arms]).T
    fit = np.array([each.explained_variance for each in arms], float)
    ticks = list(zip(x.tolist(), map(literal, gammas), strict=True))
    marks = [
        (place, f"{each.diverged} diverged")
        for place, each in zip(x.tolist(), arms, strict=True)
        if each.diverged
    ]
    charts = [
        Chart(
            "Evaluation return ± std",
            [Line(x, mean, band=(mean - spread, mean + spread))],
            "gamma",
            marks=marks,
            x_ticks=ticks,
        )
    ]
    if np.isfinite(fit).any():
        charts.append(
            Chart(
                "Explained variance",
                [Line(x, fit, colour=1)],
                "gamma",
                x_ticks=ticks,
                squash_y=True,
            )
        )
    return charts


def mark(progress: Progress, result: Result | None) -> tuple[str, str]:
    """A sign and a tone for how a job stands."""
    if progress.state == "failed" or (
        result and result.verdict == statistics.WORSE and progress.job.kind == "cure"
    ):
        return "✖", "bad"
    if progress.active:
        return "►", ""
    settled = result and (progress.job.kind == "train" or result.verdict != statistics.INCONCLUSIVE)
    return ("✔", "good") if settled else ("▲", "warn")

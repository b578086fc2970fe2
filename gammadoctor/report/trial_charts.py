"""A job's curves, and a sweep's results against gamma."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.jobs.job import Arm, Job
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import literal, nines
from gammadoctor.report import overlays
from gammadoctor.report.charts import Chart, Line, Style
from gammadoctor.trials import results, scoring
from gammadoctor.trials.search import ranking
from gammadoctor.trials.standing import Standing

_GREEN, _GREY = 2, 6


def curves(standing: Standing) -> Chart:
    """Draw each arm's training return, as the mean and range of its seeds, and the user's run."""
    job, progress, lines = standing.job, standing.progress, list[Line]()
    logged = {name for each in standing.diagnoses.values() for name in each.signals}
    name = SignalName.RETURN if SignalName.RETURN in logged else SignalName.EVAL_RETURN
    drawn, colour = _drawn(job), 0
    for arm, seeds, stands_out in drawn:
        own = (standing.diagnoses.get(run.folder) for run in progress.of_arms([arm], seeds).runs)
        series = [each.signals[name].series for each in own if each and name in each.signals]
        if series:
            scaled = [replace(e, values=scoring.scale(job, arm) * e.values) for e in series]
            line = overlays.of_curves(scaled, arm.name, colour)
            faint = replace(line, label="", colour=_GREY, style=Style.FAINT)
            lines = [*lines, line] if stands_out else [faint, *lines]
        colour += stands_out
    if lines and job.origin and job.origin.signal == name:
        steps, values = np.array(job.origin.steps), np.array(job.origin.values)
        shared = steps <= 1.05 * max(job.steps, *(each.x[-1] for each in lines))
        label = f"your run, {job.origin.name}"
        lines.append(Line(steps[shared], values[shared], label, colour, Style.DASHED))
    banded = ": mean of the seeds, and their range" if drawn[0][1][1:] else ""
    return Chart(
        f"{'Training' if name == SignalName.RETURN or not lines else 'Evaluation'} return{banded}",
        lines,
        "steps",
        empty="No episode has ended yet." if progress.active else "No return was logged.",
    )


def sweep_charts(standing: Standing) -> list[Chart]:
    """Draw a sweep's raw return against the horizon, so far, and its critics' fit."""
    job, result = standing.job, standing.result
    known = {each.arm.changes.get("gamma", 0): each.scores for each in job.tried if each.scores}
    scores = result.by_gamma if result and job.kind == "sweep" else known
    if job.kind != "sweep" or not scores:
        return []
    gammas = sorted(scores)
    alive = [[each for each in scores[gamma] if each is not None] for gamma in gammas]
    x = np.array([nines(gamma, 6) for gamma in gammas])
    mean, low, high = np.array(
        [(np.mean(each), min(each), max(each)) if each else (np.nan,) * 3 for each in alive]
    ).T
    ticks = [(at, _horizon(gamma)) for at, gamma in zip(x.tolist(), gammas, strict=True)]
    marks = [
        (at, literal(gamma) + (f", {lost} diverged" if lost else ""))
        for at, gamma, own in zip(x.tolist(), gammas, alive, strict=True)
        for lost in [len(scores[gamma]) - len(own)]
    ]
    lines = [Line(x, mean, colour=_GREY, band=(low, high))]
    lines += [Line(x[[n]], mean[[n]], colour=_GREY) for n in range(len(gammas))]
    if found := results.recommendation(job, result):
        span, at = slice(gammas.index(found.low), gammas.index(found.high) + 1), found.gamma
        if found.low < found.high:
            lines.append(Line(x[span], mean[span], "did as well", _GREEN))
        lines.append(Line(x[[gammas.index(at)]], mean[[gammas.index(at)]], f"γ {literal(at)}"))
    label = "horizon, steps"
    charts = [Chart("Raw return at each γ", lines, label, marks=marks, x_ticks=ticks)]
    fits = {a.arm.changes["gamma"]: a.explained_variance for a in result.arms} if result else {}
    if np.isfinite(fit := np.array([fits.get(gamma) for gamma in gammas], float)).any():
        line = Line(x, fit, colour=1)
        charts.append(Chart("Explained variance", [line], label, x_ticks=ticks, squash_y=True))
    return charts


def _horizon(gamma: float) -> str:
    return "∞" if gamma == 1 else f"{effective_horizon(gamma):,.0f}"


def _drawn(job: Job) -> list[tuple[Arm, Sequence[int], bool]]:
    """List each arm to draw, with its seeds and whether it stands out."""
    if job.search is None or job.arms[1:]:
        return [(arm, job.seeds, True) for arm in job.arms]
    best = job.tried[0] if job.kind == "sweep" else ranking.leader(job.tried)
    return [
        (
            each.arm,
            each.seeds,
            job.kind == "sweep" or each in (job.tried[0], best) or not each.showed,
        )
        for each in job.tried
    ]

"""A job's curves, and a sweep's results against gamma."""

from dataclasses import replace

import numpy as np

from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import literal
from gammadoctor.report import discounting, overlays
from gammadoctor.report.charts import Chart, Line, Style
from gammadoctor.trials import scoring
from gammadoctor.trials.results import Result
from gammadoctor.trials.standing import Standing


def curves(standing: Standing) -> Chart:
    """Draw each arm's training return, as the mean and range of its seeds, and the user's run."""
    job, progress, lines = standing.job, standing.progress, []
    logged = {name for each in standing.diagnoses.values() for name in each.signals}
    name = SignalName.RETURN if SignalName.RETURN in logged else SignalName.EVAL_RETURN
    for colour, arm in enumerate(job.arms):
        own = (standing.diagnoses.get(run.folder) for run in progress.runs if run.arm == arm)
        series = [each.signals[name].series for each in own if each and name in each.signals]
        if series:
            scaled = [replace(e, values=scoring.scale(job, arm) * e.values) for e in series]
            lines.append(overlays.of_curves(scaled, arm.name, colour))
    if lines and job.origin and job.origin.signal == name:
        steps, values = np.array(job.origin.steps), np.array(job.origin.values)
        shared = steps <= 1.05 * max(job.steps, *(each.x[-1] for each in lines))
        label = f"your run, {job.origin.name}"
        lines.append(Line(steps[shared], values[shared], label, len(job.arms), Style.DASHED))
    banded = ": mean of the seeds, and their range" if len(job.seeds) > 1 else ""
    return Chart(
        f"{'Training' if name == SignalName.RETURN or not lines else 'Evaluation'} return{banded}",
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
            "Return ± std",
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

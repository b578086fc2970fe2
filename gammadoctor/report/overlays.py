"""Charts of several runs or tags together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gammadoctor.diagnosis import cohort
from gammadoctor.model.run import Run, Series
from gammadoctor.report.charts import Chart, Line, Style, line, smoothed

MOST_LINES = 100


@dataclass(frozen=True)
class Axes:
    """How scalars are shown. `smoothing` is the moving mean's width, as a share of each curve."""

    smoothing: float = 0.0
    by_time: bool = False
    log_x: bool = False
    log_y: bool = False


def of_curves(curves: Sequence[Series], label: str, colour: int, key: object = None) -> Line:
    """One curve as it is; several as their mean, in a band from the least to the greatest."""
    if len(curves) == 1:
        return replace(line(curves[0], label, colour), key=key)
    steps, mean, low, high = cohort.band(curves)
    return Line(steps, mean, label, colour, band=(low, high), key=key)


def of_scalars(runs: Sequence[tuple[str, Run, object]], tags: Sequence[str], axes: Axes) -> Chart:
    """The tags of the (name, run, key) triples, as they were logged."""
    pairs = ((*each, tag) for tag in tags for each in runs if tag in each[1].scalars)
    chosen, lines = list(islice(pairs, MOST_LINES + 1)), []
    longest = (
        max(
            (np.ptp(np.nan_to_num(run.scalars[tag].wall_times)) for _, run, _, tag in chosen),
            default=0,
        )
        if axes.by_time
        else 0
    )
    unit, seconds = (
        ("hours", 3600) if longest > 7200 else ("minutes", 60) if longest > 180 else ("seconds", 1)
    )
    for colour, (name, run, key, tag) in enumerate(chosen[:MOST_LINES]):
        label = tag if len(runs) == 1 else name if len(tags) == 1 else f"{name}: {tag}"
        start = min((float(series.wall_times[0]) for series in run.scalars.values()), default=0.0)
        for number, series in enumerate((run.scalars[tag], *run.abandoned.get(tag, ()))):
            x, y = series.steps.astype(float), series.values
            if axes.by_time:
                x = np.nan_to_num((series.wall_times - start) / seconds, posinf=0, neginf=0)
                order = np.argsort(x, kind="stable")
                x, y = x[order], y[order]
            width = int(axes.smoothing * len(y)) | 1
            if number:
                lines.append(
                    Line(
                        x,
                        y,
                        "" if number > 1 else f"{label} (abandoned)",
                        colour,
                        Style.DASHED,
                        key=key,
                    )
                )
            elif width > 1:
                lines.insert(0, Line(x, y, "", colour, Style.FAINT, key=key))
                lines.append(Line(x, smoothed(y, width), label, colour, key=key))
            else:
                lines.append(Line(x, y, label, colour, key=key))
    title = tags[0] if len(tags) == 1 else f"{len(tags)} tags" if tags else "Scalars"
    if len(chosen) > MOST_LINES:
        title += f" (the first {MOST_LINES} curves)"
    x_label = f"{unit} since the start" if axes.by_time else "step, as logged"
    return Chart(
        title,
        lines,
        x_label,
        log_x=axes.log_x,
        log_y=axes.log_y,
        empty="Choose one or more tags on the left.",
    )

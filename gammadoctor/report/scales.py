"""A chart's axes: values as coordinates, and where the ticks go."""

import math
from collections.abc import Sequence

import numpy as np

from gammadoctor.model.run import Floats
from gammadoctor.model.words import count, figure
from gammadoctor.report.charts import Chart


def to_height(chart: Chart, values: Floats) -> Floats:
    """Values as coordinates on the chart's y axis; NaN for those that are not finite."""
    if chart.log_y:
        return on_log_axis(values)
    if not np.abs(values).max(initial=0) < 1e150:
        values = np.where(np.isfinite(values), values.clip(-1e150, 1e150), np.nan)
    return (
        np.where(values < -1, -1 - np.log10(np.fmax(-values, 1)), values)
        if chart.squash_y
        else values
    )


def from_height(chart: Chart, height: float) -> float:
    """The inverse of `to_height`."""
    if chart.log_y:
        return float(10.0 ** min(height, 308))
    return -float(10.0 ** min(-1 - height, 308)) if chart.squash_y and height < -1 else height


def ticks(low: float, high: float, most: float, whole: bool) -> tuple[list[float], float]:
    """Round coordinates for an axis, and their spacing. `whole` keeps to whole decades."""
    rough = max((high - low) / max(most, 2), 1e-12 * abs(high), 1e-300)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= 0.8 * rough)
    step = max(step, 1) if whole and high - low > 2 else step
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)], step


def tick_label(value: float, spacing: float) -> str:
    """As many digits as tell a tick from its neighbours."""
    if abs(value) < spacing / 2:
        return "0"
    digits = max(1, math.floor(math.log10(abs(value))) - math.floor(math.log10(spacing)) + 1)
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12 and spacing >= 1000:
            return f"{value / size:.{max(digits, 3)}g}{suffix}"
    if 1e-3 <= abs(value) < 1e12:
        return f"{value:,.{max(0, -math.floor(math.log10(spacing)))}f}"
    return f"{value:.{digits}g}".replace("e-0", "e-").replace("e+", "e")


def x_ticks(chart: Chart, low: float, high: float, most: float) -> Sequence[tuple[float, str]]:
    """Coordinates and labels."""
    if chart.x_ticks:
        return [tick for tick in chart.x_ticks if low <= tick[0] <= high]
    places, step = ticks(low, high, most, chart.log_x)
    return [
        (x, figure(10.0 ** min(x, 308)) if chart.log_x else tick_label(x, step)) for x in places
    ]


def y_ticks(chart: Chart, low: float, high: float, most: float) -> Sequence[tuple[float, str]]:
    """Coordinates and labels."""
    if chart.log_y and high - low <= 2 and abs(low) < 300:  # Round values, not round exponents.
        values, step = ticks(10**low, 10**high, most, False)
        if high - low > 1:
            values, step = (
                [n * 10.0**k for k in range(math.floor(low), math.ceil(high)) for n in (1, 3)],
                0,
            )
        rounds = (value for value in values if value > 0 and low <= math.log10(value) <= high)
        return [(math.log10(v), tick_label(v, step) if step else _short(v)) for v in rounds]
    bent = chart.log_y or (chart.squash_y and low < -1)
    places, step = ticks(low, high, most, bent)
    return [(y, _short(from_height(chart, y)) if bent else tick_label(y, step)) for y in places]


def on_log_axis(values: Floats) -> Floats:
    """Decades. Zero and less lie a decade under the rest, so that they are not taken for NaN."""
    with np.errstate(all="ignore"):
        least = float(np.min(values, where=values > 0, initial=np.inf))
        floor = max(least / 10, 5e-324) if least < np.inf else 1.0
        return np.log10(np.where(np.isfinite(values) & (values <= 0), floor, values))


def _short(value: float) -> str:
    return count(value) if abs(value) >= 1e4 else figure(value)

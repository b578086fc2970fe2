"""Ways of turning a library's step counter into environment steps."""

import re

import numpy as np

from gammadoctor.dialects.dialect import Axis, AxisOf
from gammadoctor.model.run import Floats, Run, Series
from gammadoctor.model.settings import Settings, number


def finite_tag(run: Run, pattern: str) -> Series | None:
    """The finite points of the first tag that matches, if there are any."""
    series = next((s for tag, s in run.scalars.items() if re.fullmatch(pattern, tag)), None)
    if series is None or not (finite := np.isfinite(series.values)).any():
        return None
    return series[finite]


def counted_by(pattern: str, otherwise: str, unit: str = "steps") -> AxisOf:
    """Another tag's values are the count of `unit` at each logged step."""

    def axis(run: Run, _: Settings) -> Axis:
        counter = finite_tag(run, pattern)
        if counter is None:
            return Axis(otherwise)
        return Axis(
            unit,
            convert=lambda s: _extended(
                s.steps.astype(float), counter.steps.astype(float), counter.values
            ),
        )

    return axis


def numbered_by(pattern: str) -> AxisOf:
    """Another tag, logged at environment steps, has this one's steps as its values."""

    def axis(run: Run, _: Settings) -> Axis:
        counter = finite_tag(run, pattern)
        if counter is None:
            return Axis()
        return Axis(
            convert=lambda s: _extended(
                s.steps.astype(float), counter.values, counter.steps.astype(float)
            )
        )

    return axis


def by_the_clock(reference: Series) -> Axis:
    """Take the step that `reference` had reached at the same wall time."""
    times = np.maximum.accumulate(np.nan_to_num(reference.wall_times))
    return Axis(convert=lambda series: np.interp(series.wall_times, times, reference.steps))


def timed_against(pattern: str) -> AxisOf:
    """`by_the_clock`, against the first tag that matches."""

    def axis(run: Run, _: Settings) -> Axis:
        reference = finite_tag(run, pattern)
        return Axis() if reference is None else by_the_clock(reference)

    return axis


def in_order() -> Axis:
    """Number the points of a log that gives them all one step."""
    return Axis("log entries", lambda series: np.arange(float(len(series))))


def per_environment(_: Run, settings: Settings) -> Axis:
    """The log counts steps of the vector environment."""
    envs = number(settings, "n_envs")
    if envs is None or envs < 1:
        return Axis("vector steps")
    return Axis(convert=lambda series: series.steps.astype(float) * envs)


def _extended(x: Floats, known_x: Floats, known_y: Floats) -> Floats:
    """Interpolation that carries on at the mean slope past either end."""
    run = known_x[-1] - known_x[0]
    slope = (known_y[-1] - known_y[0]) / run if run else 0.0
    outside = x - np.clip(x, known_x[0], known_x[-1])
    return np.asarray(np.interp(x, known_x, known_y) + slope * outside)

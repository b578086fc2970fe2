"""Converts a tag's sign, coefficient and step axis into those of its signal."""

from dataclasses import replace

import numpy as np

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Axis, Tag
from gammadoctor.model.run import Run, Series
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.signals import Form, Signal, SignalName

_LARGEST_STEP = 2.0**62
_LEAST_WRITES_MISSED = 3


def converted(run: Run, tag: str, way: Tag, axis: Axis, settings: Settings) -> Signal:
    """Make a signal of one tag."""
    factor = way.factor / ((number(settings, way.per) or 1) if way.per else 1)
    axis = way.axis(run, settings) if way.axis else axis

    def convert(series: Series) -> Series:
        if way.form == Form.INCREMENT:
            series = Series(series.steps, np.diff(series.values, prepend=0), series.wall_times)
        if factor != 1:
            series = Series(series.steps, series.values * factor, series.wall_times)
        return moved(series, axis)

    logged = run.scalars[tag]
    series = convert(logged)
    window = way.window and int(number(settings, "stats_window_size") or way.window)
    if tag not in run.restarts:
        return Signal(series, tag, way.form, factor, window=window)
    at = logged.steps.searchsorted(run.restarts[tag]).clip(max=len(logged) - 1)
    return Signal(
        series,
        tag,
        way.form,
        factor,
        window=window,
        abandoned=tuple(map(convert, run.abandoned.get(tag, ()))),
        restarts=tuple(series.steps[at].tolist()),
    )


def moved(series: Series, axis: Axis) -> Series:
    """Put a series on an axis."""
    if axis.convert is None:
        return series
    steps = np.fmax(np.fmin(axis.convert(series), _LARGEST_STEP), -_LARGEST_STEP)
    steps = np.maximum.accumulate(np.rint(steps).astype(np.int64))
    return Series(steps, series.values, series.wall_times)


def on_one_axis(signals: dict[SignalName, Signal], leader: Signal) -> dict[SignalName, Signal]:
    """Move guessed signals that count other steps than `leader` onto its axis, by the clock.

    Users often log returns by episode and losses by update.
    """
    if not leader.series.wall_times[-1] > leader.series.wall_times[0]:
        return signals
    clock = axes.by_the_clock(leader.series)
    for name, signal in signals.items():
        series = signal.series
        if signal.guessed and signal is not leader and clock.convert:
            expected = abs(float(clock.convert(series[-1:])[0]))
            if not 0.5 < (float(series.steps[-1]) + 1) / (expected + 1) < 2:
                signals[name] = replace(signal, series=moved(series, clock))
    return signals


def with_dropped_nans(signals: dict[SignalName, Signal]) -> dict[SignalName, Signal]:
    """Put back the NaNs that a logger left out: the return goes on, and a loss has stopped."""
    if SignalName.RETURN not in signals:
        return signals
    writes = signals[SignalName.RETURN].series
    losses = {SignalName.VALUE_LOSS, SignalName.POLICY_LOSS, SignalName.ENTROPY}
    for name in signals.keys() & losses:
        series = signals[name].series
        missed = writes[writes.steps > series.steps[-1]]
        if len(missed) >= _LEAST_WRITES_MISSED * max(1, len(writes) // (2 * len(series))):
            nans = replace(missed, values=np.full(len(missed), np.nan))
            signals[name] = replace(signals[name], series=Series.joined([series, nans]))
    return signals

"""Reads a run in its library's dialect: signs, coefficients and step axes are converted here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gammadoctor.dialects import axes, guess, identify
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.keys import COMMON_KEYS
from gammadoctor.dialects.spell import Spelling
from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.run import Run, Series, Value
from gammadoctor.model.settings import ASSUMED, Setting, Settings, number
from gammadoctor.model.signals import Signal, SignalName, Signals
from gammadoctor.settings.recover import Recovered, recover
from gammadoctor.settings.surroundings import Surroundings

TagMap = Mapping[SignalName, str]  # The user's corrections; an empty tag means that there is none.

_LARGEST_STEP = 2.0**62
_LEAST_WRITES_MISSED = 3


@dataclass(frozen=True, eq=False)
class Reading:
    """A run in common terms."""

    run: Run
    dialect: Dialect
    spelling: Spelling
    algorithm: str | None
    step_unit: str
    signals: Signals
    settings: Settings
    saved: Mapping[str, Value]
    notices: tuple[str, ...]

    @property
    def off_policy(self) -> bool:
        return ALGORITHMS[self.algorithm or "PPO"].off_policy

    @property
    def is_rl(self) -> bool:
        return bool(self.signals) or self.dialect is not guess.HOME_MADE


def translate(run: Run, corrections: TagMap, around: Surroundings) -> Reading:
    """Identify the run's library, recover its settings and convert its signals."""
    tags = tuple(sorted(run.scalars))
    dialect, algorithm = identify.library(tags)
    corrections = {name: tag for name, tag in corrections.items() if not tag or tag in run.scalars}
    guessed = identify.guessed_tags(dialect, tags)
    is_rl = dialect is not guess.HOME_MADE or guessed or any(corrections.values())
    saved = recover(run, {**COMMON_KEYS, **dialect.keys}, around) if is_rl else Recovered()
    named = saved.settings.get("algo")
    algorithm = identify.algorithm(algorithm, str(named.value) if named else "", run.path.name)
    defaults = dialect.defaults_for(algorithm)
    settings = {name: Setting(value, ASSUMED) for name, value in defaults.items() if is_rl}
    settings |= {**dialect.derive(saved.settings), **saved.settings}

    axis = dialect.axis(run, settings)
    known = identify.known_tags(dialect, algorithm, tags)
    signals = {}
    for name in SignalName:
        ways = [each for each in known.get(name, ()) if corrections.get(name, each[0]) == each[0]]
        usable = [(tag, way) for tag, way in ways if not way.per or number(settings, way.per)]
        if usable:
            signals[name] = _converted(run, *usable[0], axis, settings)
        elif tag := corrections.get(name, guessed.get(name)):
            signal = _converted(run, tag, _unknown_way(name, tag, run), axis, settings)
            signals[name] = replace(signal, guessed=name not in corrections)
    if dialect is guess.HOME_MADE:
        signals = _on_one_axis(signals)
    if dialect.drops_nan:
        signals = _with_dropped_nans(signals)
    launchers = (each for files, each in dialect.launchers.items() if files <= set(saved.sources))
    spelling = next(launchers, dialect.spelling)
    return Reading(
        run,
        dialect,
        spelling,
        algorithm,
        axis.unit,
        signals,
        settings,
        saved.everything,
        tuple(saved.notices),
    )


def _unknown_way(name: SignalName, tag: str, run: Run) -> Tag:
    """An entropy that is called a loss, and is negative, has been negated."""
    values = run.scalars[tag].values
    negated = (
        name == SignalName.ENTROPY and "loss" in tag.rpartition("/")[2].lower() and values[0] < 0
    )
    return Tag(tag, -1 if negated else 1)


def _converted(run: Run, tag: str, way: Tag, axis: Axis, settings: Settings) -> Signal:
    factor = way.factor / ((number(settings, way.per) or 1) if way.per else 1)
    axis = way.axis(run, settings) if way.axis else axis

    def convert(series: Series) -> Series:
        return _moved(
            series if factor == 1 else replace(series, values=series.values * factor), axis
        )

    logged = run.scalars[tag]
    series = convert(logged)
    at = [
        min(int(np.searchsorted(logged.steps, step)), len(logged) - 1)
        for step in run.restarts.get(tag, ())
    ]
    return Signal(
        series,
        tag,
        way.form,
        factor,
        abandoned=tuple(map(convert, run.abandoned.get(tag, ()))),
        restarts=tuple(int(series.steps[index]) for index in at),
    )


def _moved(series: Series, axis: Axis) -> Series:
    if axis.convert is None:
        return series
    steps = np.clip(np.nan_to_num(axis.convert(series)), -_LARGEST_STEP, _LARGEST_STEP)
    return replace(series, steps=np.maximum.accumulate(np.rint(steps).astype(np.int64)))


def _on_one_axis(signals: dict[SignalName, Signal]) -> dict[SignalName, Signal]:
    """Home-made trainers often log returns by episode and losses by update."""
    leader = signals.get(SignalName.RETURN) or signals.get(SignalName.EVAL_RETURN)
    if leader is None or not leader.series.wall_times[-1] > leader.series.wall_times[0]:
        return signals
    clock = axes.by_the_clock(leader.series)
    for name, signal in signals.items():
        moved = _moved(signal.series, clock)
        if not 0.5 < (float(signal.series.steps[-1]) + 1) / (abs(float(moved.steps[-1])) + 1) < 2:
            signals[name] = replace(signal, series=moved)
    return signals


def _with_dropped_nans(signals: dict[SignalName, Signal]) -> dict[SignalName, Signal]:
    """Where the return goes on and a loss has stopped, that loss was not finite."""
    if SignalName.RETURN not in signals:
        return signals
    writes = signals[SignalName.RETURN].series
    for name in signals.keys() & {
        SignalName.VALUE_LOSS,
        SignalName.POLICY_LOSS,
        SignalName.ENTROPY,
    }:
        series = signals[name].series
        missed = writes[writes.steps > series.steps[-1]]
        if len(missed) >= _LEAST_WRITES_MISSED * max(1, len(writes) // (2 * len(series))):
            nans = replace(missed, values=np.full(len(missed), np.nan))
            signals[name] = replace(signals[name], series=Series.joined([series, nans]))
    return signals

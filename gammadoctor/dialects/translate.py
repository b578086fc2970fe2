"""Reads a run in its library's dialect: its algorithm, its settings and its signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from gammadoctor.dialects import axes, conversion, guess, identify, plausible
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.identify import Tags
from gammadoctor.dialects.keys import COMMON_KEYS
from gammadoctor.dialects.spell import Spelling
from gammadoctor.model.algorithms import Algorithm
from gammadoctor.model.run import Run, Series, Value
from gammadoctor.model.settings import ASSUMED, Setting, Settings, number
from gammadoctor.model.signals import SignalName, Signals
from gammadoctor.settings.recover import Keys, Recovered, recover
from gammadoctor.settings.surroundings import Surroundings

TagMap = Mapping[SignalName, str]  # The user's corrections; "" means none, and -TAG its negative.

_MOST_CANDIDATES = 6


@dataclass(frozen=True, eq=False)
class Reading:
    """A run in common terms.

    Attributes:
        reward_terms: The curve of each term that the reward is the sum of, by its name.
        files: Each file that its settings were read from, with why that is taken for its own.
    """

    run: Run
    dialect: Dialect
    spelling: Spelling
    algorithm: Algorithm
    is_rl: bool
    step_unit: str
    signals: Signals
    reward_terms: Mapping[str, Series]
    settings: Settings
    saved: Mapping[str, Value]
    files: Mapping[str, str]
    notices: tuple[str, ...]

    @property
    def home_made(self) -> bool:
        return self.dialect is guess.HOME_MADE

    def candidates(self) -> tuple[str, ...]:
        """List the tags that may be the return, likeliest first."""
        taken = {s.tag for name, s in self.signals.items() if name != SignalName.EPISODE_LENGTH}
        tags = identify.unclaimed_tags(self.dialect, self.run.tags)
        curves = (
            tag for tag in tags if tag not in taken and plausible.is_a_curve(self.run.scalars[tag])
        )
        return tuple(guess.may_measure_progress(curves)[:_MOST_CANDIDATES])


def translate(
    run: Run, corrections: TagMap, around: Surroundings, attached: Sequence[Path] = ()
) -> Reading:
    """Identify the run's library, recover its settings and convert its signals."""
    tags = run.tags
    dialect, algorithm = identify.library(tags)
    corrections = {
        name: tag
        for name, tag in corrections.items()
        if not tag or tag in run.scalars or (tag[0] == "-" and tag[1:] in run.scalars)
    }
    is_rl = identify.is_rl(dialect, tags) or any(corrections.values())
    # Users who replace SB3's logger still save its models.
    saves_models = algorithm if dialect.saves_models or dialect is guess.HOME_MADE else None
    saved = recover(run, _keys(dialect), around, saves_models, attached) if is_rl else Recovered()
    found = {**dialect.derive(saved.settings), **saved.settings}
    named = found.get("algo")
    algorithm = identify.algorithm(algorithm, str(named.value) if named else "", run.path.name)
    settings = {**_assumed(dialect, algorithm.name), **found}
    axis = dialect.axis(run, settings)
    if dialect is guess.HOME_MADE and not any(each.steps[-1] for each in run.scalars.values()):
        axis = axes.in_order()
    terms = identify.reward_terms(dialect, tags)
    terms_axis = dialect.reward_terms_axis(run, settings) if dialect.reward_terms_axis else axis
    launchers = (each for files, each in dialect.launchers.items() if files <= saved.files.keys())
    return Reading(
        run=run,
        dialect=dialect,
        spelling=next(launchers, dialect.spelling),
        algorithm=algorithm,
        is_rl=is_rl,
        step_unit=axis.unit,
        signals=_signals(run, tags, dialect, algorithm, settings, axis, corrections)
        if is_rl
        else {},
        reward_terms={
            name: conversion.moved(run.scalars[t], terms_axis) for name, t in terms.items()
        },
        settings=settings,
        saved=saved.everything,
        files=saved.files,
        notices=tuple(saved.notices),
    )


@lru_cache
def _keys(dialect: Dialect) -> Keys:
    return Keys({**COMMON_KEYS, **dialect.keys})


@lru_cache
def _assumed(dialect: Dialect, algorithm: str) -> Settings:
    defaults = dialect.defaults_for(algorithm)
    return {name: Setting(value, ASSUMED) for name, value in defaults.items()}


def _signals(
    run: Run,
    tags: Tags,
    dialect: Dialect,
    algorithm: Algorithm,
    settings: Settings,
    axis: Axis,
    corrections: TagMap,
) -> Signals:
    known = identify.known_tags(dialect, algorithm.name, tags)
    guessed = identify.guessed_tags(dialect, tags)
    signals = {}
    for name in dict.fromkeys((*known, *guessed, *corrections)):
        ways = [
            (tag, way)
            for tag, way in known.get(name, ())
            if corrections.get(name, tag) == tag and (not way.per or number(settings, way.per))
        ]
        is_guess = not ways and name not in corrections
        if is_guess:
            ways = list(plausible.ways(name, guessed.get(name, ()), run, algorithm))
        elif not ways and (tag := corrections[name]):
            is_negated = tag not in run.scalars
            ways = [
                (tag[1:], Tag(tag, -1)) if is_negated else (tag, plausible.way_of(name, tag, run))
            ]
        if ways:
            signal = conversion.converted(run, *_first_in_use(name, ways, run), axis, settings)
            signals[name] = replace(signal, guessed=True) if is_guess else signal
    if guessed and signals:
        own = (signal for signal in signals.values() if not signal.guessed)
        leader = next(own, None) or next(iter(signals.values()))
        signals = conversion.on_one_axis(signals, leader)
    return conversion.with_dropped_nans(signals) if dialect.drops_nan else signals


def _first_in_use(name: SignalName, ways: Sequence[tuple[str, Tag]], run: Run) -> tuple[str, Tag]:
    """Pass over a tag that is not in use, such as a group reward of POCA that is always 0."""
    if len(ways) == 1:
        return ways[0]

    def is_in_use(series: Series) -> bool:
        return (
            plausible.is_a_curve(series)
            if name == SignalName.TEMPERATURE
            else bool(series.values.any())
        )

    return next((each for each in ways if is_in_use(run.scalars[each[0]])), ways[0])

"""Symptoms in the measure of progress itself."""

import numpy as np

from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Observation, symptom
from gammadoctor.model.signals import MEASURE_WORDS
from gammadoctor.model.words import count, figure, times

# Of the logged returns. An agent that finds its reward this seldom has next to nothing to go on.
FLAT_SHARE = 0.95
# Of the return's size. Within this two returns are the same, as a small cost for effort varies.
SAME_RETURN = 1e-3
# Of the return's range, or of its size. Noise about a level spreads far wider than this below it.
ON_THE_FLOOR = 0.03
# Falls; one fewer will do if it never got up again. Healthy DQN and A2C commonly dip once or twice.
REPEATED_FALLS = 3
# Of the run since it first did well. Briefer dips cost little, and a checkpoint gets round them.
TIME_LOST = 0.25
# Of the way from its start to a tuned return. Untuned settings commonly get further than this.
FAR_FROM_TUNED = 0.25


@symptom(f"a return of zero or less that is the same at {FLAT_SHARE:.0%} of its points")
def flat_return(run: Features) -> Observation | None:
    curve = run.measure
    # A steady positive return may as well be the most that the task pays.
    if curve is None or curve.typical > 0:
        return None
    same = np.abs(curve.values - curve.typical) <= SAME_RETURN * abs(curve.typical)
    if same.mean() < FLAT_SHARE:
        return None
    share = "every" if same.all() else "nearly every"
    evidence = f"The {_words(run)} was {figure(curve.typical)} at {share} point of the run."
    return Observation(evidence, curve.span, run.measure_name, onset=curve.end)


@symptom("a negative return that mostly sits at its lowest")
def on_its_floor(run: Features) -> Observation | None:
    curve = run.measure
    if curve is None or curve.lowest >= 0:
        return None
    nearly = ON_THE_FLOOR * min(curve.highest - curve.lowest, -curve.lowest)
    # A good share of successes, each paid far more, is a signal although most episodes fail.
    if curve.typical - curve.lowest > nearly or curve.values.mean() > curve.lowest / 2:
        return None
    evidence = (
        f"The {_words(run)} mostly sits at its lowest, about {figure(curve.typical)}, so the agent "
        "seldom collects anything."
    )
    return Observation(evidence, curve.span, run.measure_name, onset=curve.end)


@symptom("a return that ends below its start")
def ends_lower(run: Features) -> Observation | None:
    if run.trend is None or not run.trend.ends_lower:
        return None
    evidence = f"The {_words(run)} ends below where it began."
    return Observation(evidence, run.trend.curve.span, run.measure_name)


@symptom("a return that ends above its start, and near its best")
def ends_higher(run: Features) -> Observation | None:
    trend = run.trend
    if trend is None or not trend.ends_higher or trend.swing or trend.has_slipped:
        return None
    evidence = f"The {_words(run)} has risen, but too little so far to tell from noise or drift."
    return Observation(evidence, trend.curve.span, run.measure_name)


@symptom("a return that has levelled off")
def levelled_off(run: Features) -> Observation | None:
    if run.trend is None or not run.trend.plateau:
        return None
    evidence = f"The {_words(run)} has stopped rising."
    return Observation(evidence, run.trend.curve.late_span, run.measure_name)


@symptom("a return that slides steadily to well below its start")
def steady_decline(run: Features) -> Observation | None:
    if run.trend is None or not run.trend.declined:
        return None
    levels = f"from {figure(run.trend.best)} to {figure(run.trend.final)}"
    evidence = f"The {_words(run)} fell steadily, {levels}, to below where it began."
    return Observation(evidence, run.trend.curve.span, run.measure_name)


@symptom("a rise in the last third of the run")
def rise_has_begun(run: Features) -> Observation | None:
    if run.trend is None or not run.trend.begins_to_rise:
        return None
    evidence = f"The {_words(run)} is rising at the end of the log."
    return Observation(evidence, run.trend.curve.late_span, run.measure_name)


@symptom(
    f"{REPEATED_FALLS} or more falls from a level that it had reached, which cost "
    f"{TIME_LOST:.0%} of the run since"
)
def repeated_falls(run: Features) -> Observation | None:
    trend = run.trend
    if trend is None or not trend.rose:
        return None
    falls = trend.falls()
    if len(falls) + run.failed < REPEATED_FALLS or trend.share_lost() < TIME_LOST:
        return None
    evidence = (
        f"The {_words(run)} rose to as much as {figure(trend.best)}, but lost half of its gain or "
        f"more {times(len(falls))}."
    )
    return Observation(evidence, (falls[0], trend.curve.end), run.measure_name)


@symptom(f"a return that has settled under {FAR_FROM_TUNED:.0%} of the way to a tuned agent's")
def far_from_published(run: Features) -> Observation | None:
    tuned, trend = run.published, run.trend
    if tuned is None or trend is None or not trend.plateau:
        return None
    if trend.best - trend.start >= FAR_FROM_TUNED * (tuned.mean_return - trend.start):
        return None
    evidence = (
        f"The {_words(run)} has settled at about {figure(trend.final)}, while a tuned "
        f"{tuned.algorithm} reaches {figure(tuned.mean_return)} in {count(tuned.steps)} steps."
    )
    return Observation(evidence, trend.curve.late_span, run.measure_name)


@symptom("another run of the same task that did clearly better on equal steps")
def trails_a_sibling(run: Features) -> Observation | None:
    if run.behind is None:
        return None
    evidence = (
        f"Over {run.over(run.behind.steps)} its {_words(run)} averaged {figure(run.behind.own)}, "
        f"and that of {run.behind.name} {figure(run.behind.theirs)}."
    )
    return Observation(evidence, run.behind.steps, run.measure_name)


def _words(run: Features) -> str:
    return MEASURE_WORDS[run.measure_name]

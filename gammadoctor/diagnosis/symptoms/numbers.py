"""Symptoms of a NaN, an infinity or a value far off the scale."""

import numpy as np

from gammadoctor.diagnosis.curve import times_it_ends
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.non_finite import REWARDS
from gammadoctor.diagnosis.symptom import Observation, symptom
from gammadoctor.diagnosis.symptoms import critic
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

# Times the squared errors just before. Divergence by bootstrapping is never this quick.
BLOW_UP = 1e5
# Of the finite points. NaNs that come more often mark writes without an update.
RARE_NAN = 0.25

_CALM_POINTS = 3


@symptom("a loss, a std or a return that ends in NaN or infinity")
def ends_non_finite(run: Features) -> Observation | None:
    if not run.broken:
        return None
    steps = min(run.broken.values())
    first = [name for name, span in run.broken.items() if span == steps]
    tags = ", ".join(run.reading.signals[name].tag for name in first)
    evidence = f"{tags} turned NaN or infinite at {run.at(steps[0])}."
    if run.reading.dialect.drops_nan:
        evidence = f"{tags} stopped at {run.at(steps[0])}, which is how this library logs a NaN."
    elif set(first) <= set(REWARDS):
        evidence += " The losses were still finite, which points to the environment."
    return Observation(evidence, steps, first[0])


@symptom(f"a value loss that grew {BLOW_UP:,.0f}-fold in one update, and did not come back")
def loss_blows_up(run: Features) -> Observation | None:
    error = run.squared_error
    if error is None or len(error) <= _CALM_POINTS or error.highest < BLOW_UP:
        return None
    values, later = error.values, error.values[_CALM_POINTS:]
    # Out of a calm: a loss that was already climbing, and is merely logged seldom, is diverging.
    recent = np.array([values[n : n - _CALM_POINTS] for n in range(_CALM_POINTS)])
    climbing = (recent[0] < recent[1]) & (recent[1] < recent[2]) & (recent[2] > 2 * recent[0])
    worst_yet = np.maximum.accumulate(values)[_CALM_POINTS - 1 : -1]
    leaps = ~climbing & (later > BLOW_UP * np.maximum(recent.max(axis=0), 1))
    leaps &= later > critic.LOSS_SPIKE * worst_yet
    at = int(leaps.argmax()) + _CALM_POINTS
    got_over_it = error.last < critic.LOSS_SPIKE * values[at - 1] and not run.progress.failure
    is_one_of_many = times_it_ends(error.spikes(critic.LOSS_SPIKE)) > critic.RECURRING
    if not leaps.any() or got_over_it or is_one_of_many:
        return None
    before, step = error.steps[at - 1 : at + 1].tolist()
    evidence = (
        f"In one update, at {run.at(step)}, the critic's squared error went from "
        f"{figure(values[at - 1])} to {figure(values[at])}."
    )
    return Observation(evidence, (step, error.end), SignalName.VALUE_LOSS, before)


@symptom("a value loss that was NaN now and then")
def passing_nan(run: Features) -> Observation | None:
    signal = run.reading.signals.get(SignalName.VALUE_LOSS)
    loss = run.curves.get(SignalName.VALUE_LOSS)
    if signal is None or loss is None or len(loss) == len(signal.series):
        return None
    series = signal.series
    steps = series.steps[~np.isfinite(series.values) & (series.steps > loss.begin)]
    if not 0 < len(steps) <= RARE_NAN * len(loss):
        return None
    evidence = f"{signal.tag} was NaN or infinite at {len(steps):,} of its points, then recovered."
    return Observation(evidence, (int(steps[0]), int(steps[-1])), SignalName.VALUE_LOSS)

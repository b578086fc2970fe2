"""Symptoms in the critic: its error, its fit and its estimates."""

import math

import numpy as np

from gammadoctor.diagnosis.curve import Curve, quantile, times_it_ends
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import FROM_THE_OUTSET, Observation, symptom
from gammadoctor.model.settings import number
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import figure, times

# Points. With fewer, a curve has no early and late level to compare.
LEAST_POINTS = 8
# Squared error. Under this the targets are within a few units, which any network reaches.
SMALL_ERROR = 10.0
# Squared error. A network that starts near 0 takes very long to reach targets that are 20 off.
LARGE_ERROR = 400.0
# Squared error. Targets that are 100 off are out of reach within any usual budget.
HUGE_ERROR = 10_000.0
# Squared error. Under this the targets hardly vary, so there is no variance to explain.
NO_ERROR = 0.01
# Of RLlib's cap on the squared error. A mean this high needs most samples to be at the cap.
AT_THE_CAP = 0.85
# Explained variance. Within this of 0, the critic predicts much the same for every state.
PINNED = 0.1
# Explained variance. The classic checklist calls 0.8 good; healthy runs hover a little under it.
GOOD_FIT = 0.7
# Of the squared error, from its early level: errors that have grown tenfold.
ERROR_GROWTH = 100.0
# Times the largest value that the rewards allow. Honest overestimates stay within a factor of 2.
BEYOND_REWARDS = 3.0
# Times the largest value that the rewards allow. A fresh network with inputs near 1 outputs near 0.
FAR_BEYOND_REWARDS = 100.0
# Of the value estimate in the middle of the run. One that has settled moves by less.
STILL_DRIFTING = 1.2
# Times the level between spikes: errors ten times the usual, which one batch seldom has by chance.
LOSS_SPIKE = 100.0
# Spikes. One is an accident that the run gets over.
RECURRING = 2

_NATS_A_STEP = 10  # A generous bound on the entropy that SAC adds to each step's reward.
_RLLIB_CAP = 10.0


def _error(run: Features) -> Curve | None:
    error = run.squared_error
    return error if error and len(error) >= LEAST_POINTS and error.form != Form.CAPPED else None


def _of_error(error: Curve) -> Observation:
    size = error.late_floor
    evidence = (
        f"In the second half of the run the critic is mostly off by {figure(math.sqrt(abs(size)))} "
        f"or more (a squared error of {figure(size)})."
    )
    return Observation(evidence, error.span, SignalName.VALUE_LOSS)


@symptom(f"a squared critic error that stays under {SMALL_ERROR:g}")
def small_error(run: Features) -> Observation | None:
    error = run.squared_error
    if error is None or error.form == Form.CAPPED or error.size >= SMALL_ERROR:
        return None
    evidence = f"The critic's squared error is only about {figure(error.late)}."
    return Observation(evidence, error.span, SignalName.VALUE_LOSS)


@symptom(f"a squared critic error that stays above {LARGE_ERROR:g}")
def large_error(run: Features) -> Observation | None:
    error = _error(run)
    return _of_error(error) if error and error.late_floor >= LARGE_ERROR else None


@symptom(f"a squared critic error above {HUGE_ERROR:,.0f} from start to end")
def huge_error(run: Features) -> Observation | None:
    error = _error(run)
    if error is None or error.late_floor < HUGE_ERROR or error.early < HUGE_ERROR:
        return None
    return _of_error(error)


@symptom(f"a squared critic error between {NO_ERROR} and {LARGE_ERROR:g}")
def fair_error(run: Features) -> Observation | None:
    error = run.squared_error
    if error is None or not NO_ERROR < error.late_floor < LARGE_ERROR or capped_error.detect(run):
        return None
    evidence = f"The targets are of a fair size (a squared error of {figure(error.second_half)})."
    return Observation(evidence, error.span, SignalName.VALUE_LOSS)


@symptom("a value loss that sits at the library's cap")
def capped_error(run: Features) -> Observation | None:
    error, cap = run.squared_error, number(run.settings, "value_cap") or _RLLIB_CAP
    if error is None or error.form != Form.CAPPED or not AT_THE_CAP * cap <= error.late <= cap:
        return None
    evidence = (
        f"The value loss sits at {figure(error.late)}, against its cap of {figure(cap)}. Errors "
        "above the cap give the critic no gradient."
    )
    return Observation(evidence, error.span, SignalName.VALUE_LOSS)


@symptom(f"explained variance that stays within {PINNED} of 0")
def fit_is_pinned(run: Features) -> Observation | None:
    fit = run.fit
    if fit is None or len(fit) < LEAST_POINTS or fit.late_size >= PINNED:
        return None
    evidence = "Explained variance stays near 0, so the critic predicts the same for every state."
    return Observation(evidence, fit.span, SignalName.EXPLAINED_VARIANCE)


@symptom(f"explained variance that is typically under {GOOD_FIT}")
def fit_is_poor(run: Features) -> Observation | None:
    fit = run.fit
    if fit is None or len(fit) < LEAST_POINTS or fit.second_half >= GOOD_FIT:
        return None
    evidence = f"Explained variance is typically only {figure(fit.second_half)} in the second half."
    return Observation(evidence, fit.span, SignalName.EXPLAINED_VARIANCE)


@symptom(f"explained variance that ends above {GOOD_FIT}")
def fit_is_good(run: Features) -> Observation | None:
    fit = run.fit
    if fit is None or fit.late < GOOD_FIT:
        return None
    evidence = f"The critic fits (explained variance {figure(fit.late)})."
    return Observation(evidence, fit.late_span, SignalName.EXPLAINED_VARIANCE)


@symptom(f"a squared critic error that grew {ERROR_GROWTH:g}-fold and has outgrown the rewards")
def error_runs_away(run: Features) -> Observation | None:
    error = _error(run)
    if error is None or error.highest < ERROR_GROWTH:
        return None
    early, late = min(error.first, error.early), error.late
    if not 0 < ERROR_GROWTH * early <= late or late < ERROR_GROWTH:
        return None
    # Errors grow in step with the returns of an agent that learns. They do not outgrow them.
    size = run.value_size
    if size is None:
        allowed = ERROR_GROWTH * math.sqrt(early)
    else:
        allowed = size * BEYOND_REWARDS if run.learned else size / 2
    since = error.since(error.values > math.sqrt(ERROR_GROWTH) * early)
    if math.sqrt(late) < allowed or since is None or late < error.second_half / 2:
        return None
    evidence = f"The critic's squared error grew from {figure(early)} to {figure(error.final)}"
    evidence += f", while the rewards allow values of only about {figure(size)}." if size else "."
    return Observation(evidence, (since, error.end), SignalName.VALUE_LOSS)


@symptom(f"a value estimate of {BEYOND_REWARDS:g} times what the rewards allow, and growing")
def values_run_away(run: Features) -> Observation | None:
    values, bound = run.curves.get(SignalName.Q_VALUE), _largest_value(run)
    if values is None or bound is None or len(values) < LEAST_POINTS or run.known("norm_reward"):
        return None
    if abs(values.late) < max(BEYOND_REWARDS * bound, STILL_DRIFTING * abs(values.middle)):
        return None
    evidence = (
        f"The value estimate reached {figure(values.final)} and is still growing, while the "
        f"rewards allow only about {figure(bound)}."
    )
    since = values.first_where(np.abs(values.values) > bound)
    return Observation(evidence, (since, values.end), SignalName.Q_VALUE)


@symptom("a value estimate that is still drifting")
def values_drift(run: Features) -> Observation | None:
    values = run.curves.get(SignalName.Q_VALUE)
    if values is None or abs(values.late) <= STILL_DRIFTING * abs(values.middle):
        return None
    evidence = f"The value estimate is still drifting (now {figure(values.final)})."
    return Observation(evidence, values.late_span, SignalName.Q_VALUE)


@symptom(f"first value estimates or errors of {FAR_BEYOND_REWARDS:g} times what the rewards allow")
def huge_first_values(run: Features) -> Observation | None:
    size, values = run.value_size, run.curves.get(SignalName.Q_VALUE)
    if size is None:
        return None
    limit, error = FAR_BEYOND_REWARDS * max(size, 1), run.squared_error
    if values and abs(values.first) > limit:
        said, curve, signal = f"estimate is {figure(values.first)}", values, SignalName.Q_VALUE
    elif error and error.first > limit * limit:
        said, curve, signal = f"loss is {figure(error.first)}", error, SignalName.VALUE_LOSS
    else:
        return None
    evidence = f"The very first value {said}, though the rewards add up to about {figure(size)}."
    return Observation(evidence, (curve.begin, curve.begin), signal, FROM_THE_OUTSET)


@symptom(f"a value loss that keeps leaping {LOSS_SPIKE:g}-fold, beyond what usual rewards explain")
def error_spikes(run: Features) -> Observation | None:
    error = run.squared_error
    # A near-perfect critic's loss jumps a millionfold, harmlessly.
    if error is None or error.highest < 2 * LARGE_ERROR:
        return None
    ordinary = _ordinary_surprise(run)
    high = error.spikes(LOSS_SPIKE) & (error.values >= max(2 * LARGE_ERROR, ordinary * ordinary))
    leaps = times_it_ends(high)
    if leaps < RECURRING or not (ordinary or run.failed):
        return None
    spike, usual = quantile(error.values[high]), quantile(error.floor[high])
    if usual < NO_ERROR and math.sqrt(spike) < 2 * ordinary:
        return None
    evidence = (
        f"The critic's squared error leapt {times(leaps)} from about {figure(usual)} to about "
        f"{figure(spike)}, more than the usual rewards can account for."
    )
    return Observation(evidence, error.span_of(high), SignalName.VALUE_LOSS)


def _largest_value(run: Features) -> float | None:
    alpha = run.curves.get(SignalName.TEMPERATURE)
    if run.value_size is None:
        return None
    bonus = _NATS_A_STEP * alpha.late * min(run.horizon, run.budget.end) if alpha else 0
    return max(run.value_size, 1) + bonus


def _ordinary_surprise(run: Features) -> float:
    """Estimate the error that an unremarkable event, such as an early end, can cause."""
    length, returns = run.episode_length, run.returns
    if returns is None:
        return 0
    if length is None or run.kl is None:
        # The loss of a few steps is logged as it is: one crash can cost a whole return.
        return returns.size
    return abs(returns.typical) * min(1, run.horizon / length)

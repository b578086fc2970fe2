"""Now and then a batch holds something far outside the rest."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import LIKELY, STRONG, Cause, Remedy, Sighting
from gammadoctor.diagnosis.curve import quantile
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

LOSS_SPIKE, GRADIENT_SPIKE = 100.0, 10.0  # Times the level between spikes.
LEAST_SPIKES = 3
LEAST_SQUARED_ERROR = 1000.0  # A near-perfect critic's loss jumps a millionfold, harmlessly.


def _detect(case: Case) -> Sighting | None:
    return _in_value_loss(case) or _in_gradients(case)


def _in_value_loss(case: Case) -> Sighting | None:
    error = case.squared_error
    if error is None or error.highest < LEAST_SQUARED_ERROR:
        return None
    high, _ = error.spikes(LOSS_SPIKE)
    value = _ordinary_surprise(case)
    high &= error.values >= max(LEAST_SQUARED_ERROR, value * value)
    times = int(np.count_nonzero(high[:-1] & ~high[1:]))
    if times < 2:
        return None
    spike, usual = quantile(error.values[high]), quantile(error.floor[high])
    if times < LEAST_SPIKES and spike < LOSS_SPIKE**1.5 * usual:
        return None
    if (usual < 1e-2 and spike < 4 * value * value) or not (case.troubled or value):
        return None
    evidence = (
        f"The critic's squared error leapt {times} times from about {figure(usual)} to about "
        f"{figure(spike)}, more than the usual rewards can account for."
    )
    return Sighting(evidence, error.span_of(high), STRONG, SignalName.VALUE_LOSS)


def _ordinary_surprise(case: Case) -> float:
    """The error that an unremarkable event, such as an episode that ends early, can cause."""
    length, returns = case.episode_length, case.returns
    if returns is None:
        return 0.0
    if length is None or "PPO" not in (case.reading.algorithm or ""):
        # The loss of a few steps is logged as it is: one crash can cost a whole return.
        return quantile(np.abs(returns.values), 0.95)
    return abs(returns.level(0)) * min(1, case.horizon / length)


def _in_gradients(case: Case) -> Sighting | None:
    norm = case.curve(SignalName.GRADIENT_NORM)
    if norm is None or not case.troubled:
        return None
    high, times = norm.spikes(GRADIENT_SPIKE)
    if times < LEAST_SPIKES:
        return None
    evidence = (
        f"The gradient norm leapt {times} times from about {figure(quantile(norm.floor[high]))} to "
        f"as much as {figure(norm.values[high].max())}."
    )
    return Sighting(evidence, norm.span_of(high), LIKELY, SignalName.GRADIENT_NORM)


def _prescribe(case: Case) -> Iterator[Remedy]:
    yield Remedy(
        "clip_rewards",
        "Normalise and clip the rewards",
        "The clip at 10 bounds what one step can do to a batch. If those rare rewards are meant, "
        "the agent will now weigh them less; if they are a bug, mend the environment instead.",
        {"norm_reward": True},
        changes_objective=True,
    )
    yield remedies.larger_batches(case, "An outlier then weighs less in its batch.")
    yield remedies.slow_down(case, "An outlier then moves the weights less.")


CAUSE = Cause(
    id="outlier_batches",
    title="Outlier batches",
    clause="rare outliers keep upsetting its updates",
    looks_for=f"Recurring leaps of the value loss to {LOSS_SPIKE:g} times its usual level, beyond "
    f"what the usual rewards allow; or, in a run that failed, {LEAST_SPIKES} or more leaps of the "
    f"gradient norm to {GRADIENT_SPIKE:g} times its level.",
    why="One extreme reward or observation dominates its batch: it drags the critic away, and "
    "after advantages are normalised the other samples teach next to nothing.",
    look_alikes="The tiny loss of a solved task jumps by large factors too. One point at twice the "
    "median is no spike, however quiet the rest.",
    detect=_detect,
    prescribe=_prescribe,
    explains=("reward_scale",),
)

"""Symptoms in the size of the updates."""

import math

import numpy as np

from gammadoctor.diagnosis.curve import quantile, times_it_ends
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Observation, of_setting, symptom
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import count, figure, literal

# KL of an update. Float32 rounding alone gives about 1e-9.
NIL_KL = 1e-7
# KL of an update: a twentieth of PPO's usual 0.01. The policy then needs thousands of updates.
TINY_KL = 5e-4
# Share of samples clipped. At PPO's usual pace it is 0.05 to 0.2.
RARELY_CLIPPED = 0.02
# KL of an update. Healthy PPO keeps under about 0.06, whatever the folklore limit of 0.02 says.
HIGH_KL = 0.1
# KL of an update. Late in long healthy runs a narrow policy's reaches 0.3, but not this.
VERY_HIGH_KL = 0.5
# KL of an update. The new policy then gives the old one's actions under 1% of their probability.
RUINOUS_KL = 5.0
# Of the run. A running mean of episodes shows a fall up to this long after the update behind it.
LAG = 0.25
# Learning rate. Adam then moves a weight by less than 0.01 in 10,000 steps.
TINY_RATE = 1e-6
# Times the library's usual rate. Tuned rates lie within a factor of 10 of it.
HIGH_RATE = 12.0
# Learning rate. Small networks are often tuned to 0.001 or 0.002, whatever the default.
HIGH_FOR_ANY_NETWORK = 3e-3
# Times the library's usual rate. Fine-tuning goes this low, but learning from scratch crawls.
LOW_RATE = 0.1
# Times the level between spikes. Gradient norms of healthy runs vary two- or threefold.
GRADIENT_SPIKE = 10.0
# Spikes. Fewer are too seldom to matter.
RECURRING_SPIKES = 3
# Environment steps. No library's default waits longer than this for its first update.
LONGEST_WARM_UP = 50_000

_LOSSES = (SignalName.VALUE_LOSS, SignalName.POLICY_LOSS, SignalName.Q_VALUE)


@symptom("a KL divergence of nil")
def kl_is_nil(run: Features) -> Observation | None:
    kl = run.curves.get(SignalName.KL)
    if kl is None or len(kl) <= 2 or kl.size >= NIL_KL:
        return None
    return Observation("The KL divergence of its updates is nil.", kl.span, SignalName.KL)


@symptom(f"a KL divergence that is typically under {literal(TINY_KL)}")
def kl_is_tiny(run: Features) -> Observation | None:
    kl = run.kl
    if kl is None or len(kl) <= 2 or abs(kl.typical) >= TINY_KL:
        return None
    evidence = f"An update's KL divergence is typically {figure(kl.typical)}; about 0.01 is usual."
    return Observation(evidence, kl.span, SignalName.KL)


@symptom("a tiny KL divergence, with never a large one")
def kl_stays_tiny(run: Features) -> Observation | None:
    return (
        kl_is_tiny.detect(run) if kl_is_calm.detect(run) and not rate_is_high.detect(run) else None
    )


@symptom(f"a clip fraction under {RARELY_CLIPPED}")
def rarely_clipped(run: Features) -> Observation | None:
    clipped = run.curves.get(SignalName.CLIP_FRACTION)
    if clipped is None or clipped.typical >= RARELY_CLIPPED:
        return None
    evidence = f"The policy barely moves: the clip fraction is typically {figure(clipped.typical)}."
    return Observation(evidence, clipped.span, SignalName.CLIP_FRACTION)


@symptom(f"a KL divergence that never passes {HIGH_KL}")
def kl_is_calm(run: Features) -> Observation | None:
    kl = run.kl
    if kl is None or kl.highest >= HIGH_KL:
        return None
    evidence = f"No update was large (a KL divergence of {figure(kl.highest)} at most)."
    return Observation(evidence, kl.span, SignalName.KL)


@symptom(f"a KL divergence above {HIGH_KL} for a quarter of the run")
def kl_is_high(run: Features) -> Observation | None:
    kl = run.kl
    if kl is None or kl.highest < HIGH_KL or len(kl) <= 2 or max(kl.quarters) < HIGH_KL:
        return None
    evidence = (
        f"An update's KL divergence was typically {figure(max(kl.quarters))} for a quarter of the "
        f"run; healthy updates stay under {HIGH_KL}."
    )
    return Observation(evidence, kl.span_of(kl.values >= HIGH_KL), SignalName.KL)


@symptom(f"a KL divergence that stays above {VERY_HIGH_KL}")
def kl_is_very_high(run: Features) -> Observation | None:
    kl = run.kl
    is_high = kl is not None and kl.highest >= VERY_HIGH_KL and kl.late >= VERY_HIGH_KL
    return kl_is_high.detect(run) if is_high else None


@symptom(f"an update with a KL divergence above {VERY_HIGH_KL} that the failure followed")
def kl_jumps(run: Features) -> Observation | None:
    kl, failure = run.kl, run.progress.failure
    if kl is None or kl.highest < VERY_HIGH_KL:
        return None
    suspect = kl.values >= (VERY_HIGH_KL if failure else 2 * VERY_HIGH_KL)
    if failure:
        lag = LAG * (kl.end - kl.begin)
        suspect &= (kl.steps >= failure[0] - lag) & (kl.steps <= failure[0] + LAG * lag)
    if not suspect.any():
        return None
    peak = int(np.where(suspect, kl.values, 0).argmax())
    evidence = (
        f"The KL divergence of one update reached {figure(kl.values[peak])} at "
        f"{run.at(kl.steps[peak])}; healthy updates stay under {HIGH_KL}."
    )
    onset = kl.first_where(kl.values >= VERY_HIGH_KL)
    return Observation(evidence, kl.span_of(suspect), SignalName.KL, onset)


@symptom(f"a KL divergence above {RUINOUS_KL:g} in one of the last two updates")
def kl_ends_ruinous(run: Features) -> Observation | None:
    kl = run.kl
    if kl is None or kl.highest < RUINOUS_KL or (worst := kl.values[-2:].max()) < RUINOUS_KL:
        return None
    evidence = (
        f"At the end of the log an update's KL divergence is {figure(worst)}; healthy updates stay "
        f"under {HIGH_KL}."
    )
    since = kl.since(kl.values >= RUINOUS_KL) or int(kl.steps[-2:][0])
    onset = kl.first_where(kl.values >= VERY_HIGH_KL)
    return Observation(evidence, (since, kl.end), SignalName.KL, onset)


@symptom(f"a learning rate under {literal(TINY_RATE)} throughout")
def rate_is_nil(run: Features) -> Observation | None:
    rate, logged = run.known("learning_rate"), run.curves.get(SignalName.LEARNING_RATE)
    if rate is None or rate >= TINY_RATE or (logged and logged.highest >= TINY_RATE):
        return None
    if rate and run.usual_learning_rate * LOW_RATE <= TINY_RATE:  # As for a language model.
        return None
    shown = SignalName.LEARNING_RATE if logged else None
    return of_setting(run, f"The learning rate is {literal(rate)}.", shown)


@symptom(f"a learning rate of at most {LOW_RATE} times the usual")
def rate_is_low(run: Features) -> Observation | None:
    rate = run.known("learning_rate")
    if rate is None or run.rate_is_adaptive or rate > LOW_RATE * run.usual_learning_rate:
        return None
    return _of_rate(run, rate)


@symptom(f"a learning rate of {HIGH_RATE:g} times the usual")
def rate_is_high(run: Features) -> Observation | None:
    rate, limit = run.known("learning_rate"), HIGH_RATE * run.usual_learning_rate
    # An adaptive schedule may touch such a rate while the KL is small, and leave it again.
    if rate is None or run.rate_is_adaptive or "learning_rate" not in run.algorithm.settings:
        return None
    return _of_rate(run, rate) if rate >= max(limit, HIGH_FOR_ANY_NETWORK) else None


@symptom("a saved model with no updates, or an off-policy learner that logs no loss")
def never_updates(run: Features) -> Observation | None:
    done = run.known("steps_done") or 0
    if run.known("updates_done") == 0 and done >= (run.budget.planned or math.inf):
        return of_setting(
            run, f"The model was saved after {count(done)} steps and no update at all."
        )
    has_losses = any(name in run.reading.signals for name in _LOSSES)
    logs_losses = run.algorithm.off_policy and SignalName.VALUE_LOSS in run.reading.dialect.signals
    if has_losses or not logs_losses or run.budget.steps is None:
        return None
    starts, planned = run.known("learning_starts"), run.budget.planned
    evidence = f"No loss was logged in {run.at(run.budget.end)}, so no update has run."
    if starts is not None and planned is not None and starts >= planned:
        evidence += f" Learning starts at {count(starts)} steps, of {count(planned)} planned."
    elif run.budget.steps <= 2 * max(starts or 0, LONGEST_WARM_UP):
        return None
    return of_setting(run, evidence)


@symptom("a gradient norm of 0 throughout")
def no_gradient(run: Features) -> Observation | None:
    norm = run.curves.get(SignalName.GRADIENT_NORM)
    if norm is None or len(norm) <= 2 or norm.values.any():
        return None
    return Observation("The gradient norm is 0 throughout.", norm.span, SignalName.GRADIENT_NORM)


@symptom(f"a gradient norm that leapt {GRADIENT_SPIKE:g}-fold {RECURRING_SPIKES} times")
def gradient_spikes(run: Features) -> Observation | None:
    norm = run.curves.get(SignalName.GRADIENT_NORM)
    if norm is None or times_it_ends(high := norm.spikes(GRADIENT_SPIKE)) < RECURRING_SPIKES:
        return None
    evidence = (
        f"The gradient norm leapt {times_it_ends(high)} times from about "
        f"{figure(quantile(norm.floor[high]))} to as much as {figure(norm.values[high].max())}."
    )
    return Observation(evidence, norm.span_of(high), SignalName.GRADIENT_NORM)


def _of_rate(run: Features, rate: float) -> Observation:
    usual = literal(run.usual_learning_rate)
    shown = SignalName.LEARNING_RATE if SignalName.LEARNING_RATE in run.curves else None
    return of_setting(run, f"The learning rate is {literal(rate)}, where {usual} is usual.", shown)

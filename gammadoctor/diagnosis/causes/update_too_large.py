"""Each update moves the policy further than its data can vouch for."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import LIKELY, POSSIBLE, STRONG, Cause, Remedy, Sighting
from gammadoctor.diagnosis.curve import Curve, quantile
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, literal

# Healthy PPO keeps its KL under about 0.06, though late in long runs it can reach 0.3.
HIGH_KL, VERY_HIGH_KL = 0.1, 0.5
JUMP_KL, RUINOUS_KL = 0.5, 5.0


def _detect(case: Case) -> Sighting | None:
    kl = case.curve(SignalName.KL)
    if case.reading.off_policy or kl is None or not kl.values.any():
        return _without_kl(case)
    if kl.highest < HIGH_KL:
        return None
    return _jump(case, kl) or _sustained(case, kl)


def _jump(case: Case, kl: Curve) -> Sighting | None:
    """One update that was followed by the fall, or that nothing has followed yet."""
    ruinous = quantile(kl.values[-2:], 1) >= RUINOUS_KL
    suspect = kl.values >= (JUMP_KL if case.course.failure else 2 * JUMP_KL)
    if case.course.failure:  # A running mean of episodes lags behind the policy.
        fell, lag = case.course.failure[0], 0.25 * (kl.end - int(kl.steps[0]))
        suspect &= (kl.steps >= fell - lag) & (kl.steps <= fell + lag / 5)
    if not (suspect.any() and (case.troubled or case.course.failure)):
        if not ruinous:
            return None
        suspect = kl.steps >= (kl.since(kl.values >= RUINOUS_KL) or kl.steps[-2:][0])
    peak = int(np.argmax(np.where(suspect, kl.values, 0)))
    step = int(kl.steps[peak])
    evidence = (
        f"The KL divergence of one update reached {figure(kl.values[peak])} at {case.at(step)}; "
        f"healthy updates stay under {HIGH_KL}.{_context(case, kl.span_of(suspect)[0])}"
    )
    onset = int(kl.steps[np.argmax(kl.values >= JUMP_KL)])
    if case.hasty and kl.first >= HIGH_KL / 5:
        onset = int(kl.steps[0]) - 1
    return Sighting(evidence, kl.span_of(suspect), STRONG, SignalName.KL, onset, critical=ruinous)


def _sustained(case: Case, kl: Curve) -> Sighting | None:
    limit = HIGH_KL if case.troubled or case.hasty else VERY_HIGH_KL
    quarters = [kl.level(start, start + 0.25) for start in (0, 0.25, 0.5, 0.75)]
    if len(kl) < 8 or max(quarters if case.troubled else quarters[2:]) < limit:
        return None
    steps = kl.span_of(kl.values >= limit)
    evidence = (
        f"The KL divergence of an update was typically {figure(max(quarters))} for a quarter of "
        f"the run; healthy updates stay under {HIGH_KL}.{_context(case, steps[0])}"
    )
    return Sighting(evidence, steps, STRONG if case.hasty else LIKELY, SignalName.KL)


def _without_kl(case: Case) -> Sighting | None:
    if not (case.troubled and case.hasty and case.returns):
        return None
    rate = figure(case.known("learning_rate") or 0)
    evidence = (
        f"The learning rate is {rate}, where {literal(case.usual_learning_rate)} is usual. No KL "
        "divergence is logged to confirm that the steps were too large."
    )
    start, end = case.returns.span()
    strength = POSSIBLE if case.reading.off_policy else LIKELY
    return Sighting(evidence, (start, end), strength, SignalName.LEARNING_RATE, onset=-1)


def _context(case: Case, step: int) -> str:
    clipped, said = case.curve(SignalName.CLIP_FRACTION), ""
    if clipped is not None:
        said += f" Up to {min(clipped.highest, 1):.0%} of an update's samples were clipped."
    if case.std is not None:
        said += f" The action std was {figure(case.std.at(step))} when it began."
    if case.hasty:
        said += f" The learning rate is {figure(case.known('learning_rate') or 0)}."
    return said


def _prescribe(case: Case) -> Iterator[Remedy]:
    changes = {"learning_rate": remedies.lower_learning_rate(case)}
    limit = case.known("target_kl")
    if not case.hasty:
        changes["target_kl"] = min(0.03, limit / 2) if limit and limit > 0 else 0.03
    yield Remedy(
        "smaller_updates",
        "Take smaller steps",
        "Each update then stays close to the policy that gathered its data."
        + (
            " If you have a checkpoint from before the fall, resume from it."
            if case.course.failure
            else ""
        ),
        changes,
    )
    yield remedies.larger_batches(case, "Larger batches give steadier gradients at the same rate.")


CAUSE = Cause(
    id="update_too_large",
    title="Updates too large",
    clause="its updates grew too large",
    looks_for=f"A KL divergence above {JUMP_KL} around a fall, or above {RUINOUS_KL:g} at the end; "
    f"or one that stays above {HIGH_KL} while the return suffers ({VERY_HIGH_KL} if it does not). "
    "Without a KL, a learning rate of ten times the usual in a run that failed.",
    why="A policy gradient holds only near the policy that gathered the data. One long step can "
    "land on a policy that no longer finds the reward, and so cannot learn its way back.",
    look_alikes="A KL that rises only after the std or the entropy has all but vanished is a "
    "result of that collapse. A KL of 0.02 to 0.06 with a steady return is healthy.",
    detect=_detect,
    prescribe=_prescribe,
    explains=("entropy_collapse", "entropy_too_high", "outlier_batches", "no_signal", "numerical"),
)

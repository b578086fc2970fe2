"""The policy's weights do not change."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import CERTAIN, LIKELY, Cause, Remedy, Sighting
from gammadoctor.diagnosis.curve import Curve, quantile
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, literal

TINY_RATE = 1e-6
TINY_KL = 1e-7


def _detect(case: Case) -> Sighting | None:
    rate, kl = case.known("learning_rate"), case.curve(SignalName.KL)
    spread = case.std or case.curve(SignalName.ENTROPY)
    witness = spread or kl or case.returns
    if witness is None or (case.learned and rate != 0):
        return None
    frozen = spread is not None and _is_constant(spread)
    unmoved = kl is not None and len(kl) >= 8 and quantile(np.abs(kl.values), 0.95) < TINY_KL
    logged = case.curve(SignalName.LEARNING_RATE)
    idle = rate is not None and rate < TINY_RATE and (logged is None or logged.highest < TINY_RATE)
    # A std can be fixed by design, and a KL can be switched off, so neither is proof alone.
    if not ((idle and (rate == 0 or case.troubled)) or (frozen and unmoved)):
        return None
    seen = [
        f"The learning rate is {figure(rate or 0)}." if idle else "",
        f"The policy's {'std' if case.std else 'entropy'} never changes." if frozen else "",
        "The KL divergence of its updates is nil." if unmoved else "",
    ]
    signal = (
        SignalName.KL if unmoved else SignalName.ENTROPY if frozen else SignalName.LEARNING_RATE
    )
    strength = CERTAIN if idle else LIKELY
    return Sighting(
        " ".join(filter(None, seen)), witness.span(), strength, signal, -3 if idle else None
    )


def _is_constant(spread: Curve) -> bool:
    unmoved = float(np.ptp(spread.values)) <= 1e-4 * spread.first
    return len(spread) >= 8 and spread.first > 0.01 and unmoved


def _prescribe(case: Case) -> Iterator[Remedy]:
    if (case.known("learning_rate") or 0) < 10 * TINY_RATE:
        yield Remedy(
            "raise_learning_rate",
            "Raise the learning rate",
            "This is the library's usual rate. Check also that no schedule brings it to 0 at once.",
            {"learning_rate": case.usual_learning_rate},
        )
    yield Remedy(
        "check_optimiser",
        "Check that the optimiser reaches the policy",
        "Look for frozen or detached parameters, an optimiser that was built on another copy of "
        "the network, and a missing step().",
    )


CAUSE = Cause(
    id="not_updating",
    title="Policy not updating",
    clause="its policy is not being updated",
    looks_for=f"A learning rate under {literal(TINY_RATE)}, or a constant std or entropy together "
    "with a KL divergence of nil.",
    why="The run goes through the motions, but the policy at its end is the one it began with.",
    look_alikes="Huge value gradients can use up the gradient clip and leave the actor almost "
    "still. Some policies have a fixed std by design.",
    detect=_detect,
    prescribe=_prescribe,
    explains=(
        "no_signal",
        "entropy_too_high",
        "horizon_too_long",
        "horizon_too_short",
        "reward_scale",
    ),
)

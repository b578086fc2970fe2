"""The returns are too large for the critic to reach."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import POSSIBLE, STRONG, Cause, Remedy, Sighting
from gammadoctor.diagnosis.curve import Curve, quantile
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import figure

LARGE_ERROR = 1000.0  # Squared. A network that starts near 0 takes very long to reach ±30 and more.
HUGE_ERROR = 10_000.0
PINNED = 0.1  # Explained variance within this of 0.


def is_pinned(fit: Curve) -> bool:
    """Whether the critic has lately predicted much the same for every state."""
    return quantile(np.abs(fit.part(0.6)), 0.75) < PINNED


def _detect(case: Case) -> Sighting | None:
    error, fit = case.squared_error, case.curve(SignalName.EXPLAINED_VARIANCE)
    if error is None or len(error) < 8 or case.known("norm_reward"):
        return None
    size = quantile(error.part(0.6), 0.25)  # The lower quartile: spikes are another cause.
    if error.form == Form.CAPPED:
        return _saturated(case, error, fit)
    if size < (LARGE_ERROR / 2 if case.troubled else LARGE_ERROR):
        return None
    evidence = (
        f"The critic is still off by about {figure(size**0.5)} (squared error {figure(size)})"
    )
    if fit is None or not is_pinned(fit):
        if not case.troubled or min(size, error.level(0, 0.02)) < HUGE_ERROR:
            return None
        return Sighting(
            f"{evidence}, as it was from the start.", error.span(), POSSIBLE, SignalName.VALUE_LOSS
        )
    clipped, share = case.curve(SignalName.CLIP_FRACTION), case.entropy_share
    still = clipped is not None and clipped.level(0.5) < 0.02
    if case.learned:
        decided = share is not None and share.late < 0.25  # It got there without its critic.
        if decided or not (still or case.creeping or size >= HUGE_ERROR):
            return None
    evidence += ", and explained variance is pinned at 0."
    if still and clipped is not None:
        evidence += f" The policy barely moves (clip fraction {figure(clipped.level(0.5))})."
    return Sighting(evidence, error.span(), STRONG, SignalName.VALUE_LOSS)


def _saturated(case: Case, error: Curve, fit: Curve | None) -> Sighting | None:
    cap = case.known("value_cap") or 10.0
    if error.late < 0.85 * cap or not (case.troubled or case.creeping) or (fit and fit.late > 0.3):
        return None
    evidence = (
        f"The value loss sits at {figure(error.late)}, against its cap of {figure(cap)}. Errors "
        "above the cap give the critic no gradient."
    )
    return Sighting(evidence, error.span(), STRONG, SignalName.VALUE_LOSS)


def _prescribe(case: Case) -> Iterator[Remedy]:
    yield remedies.normalise_rewards()
    if case.known("gamma"):
        yield from remedies.shrink_targets(case.gamma)


CAUSE = Cause(
    id="reward_scale",
    title="Rewards too large for the critic",
    clause="its rewards are too large for the critic",
    looks_for=f"A squared critic error that stays above {LARGE_ERROR:,.0f} (half that in a run "
    "that failed) with explained variance pinned at 0, and a policy that barely moves. Without "
    f"explained variance, an error above {HUGE_ERROR:,.0f} throughout a run that failed.",
    why="The critic saturates before it reaches its targets and predicts one value everywhere, so "
    "advantages are mostly noise. Its large gradients also use up the gradient clip that it "
    "shares with the actor.",
    look_alikes="A large value loss alone is harmless: it grows with the square of the reward "
    "scale. A loss that starts small and then grows is divergence.",
    detect=_detect,
    prescribe=_prescribe,
    explains=("no_signal", "not_updating", "entropy_too_high", "horizon_too_long"),
)

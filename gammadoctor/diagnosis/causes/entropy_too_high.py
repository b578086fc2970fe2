"""The entropy bonus outweighs the reward."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import LIKELY, POSSIBLE, STRONG, Cause, Remedy, Sighting
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

GROWN_STD, EXPLODED_STD = 2.0, 5.0  # Times a Gaussian policy's first.
STILL_UNIFORM = 0.9  # Of the most entropy that a discrete policy had.
LARGE_COEFFICIENT = 0.1  # Tuned ones are 0.01 or less.


def _detect(case: Case) -> Sighting | None:
    if case.reading.off_policy:
        return _hot_temperature(case)
    std, share = case.std, case.entropy_share
    if std is not None and std.level(0.95) >= GROWN_STD * std.first:
        if not case.troubled and std.level(0.95) < EXPLODED_STD * max(std.first, 1):
            return None
        since = int(std.steps[np.argmax(std.values >= GROWN_STD * std.first)])
        evidence = f"The action std grew from {figure(std.first)} to {figure(std.values[-1])}."
        signal = SignalName.STD if SignalName.STD in case.curves else SignalName.ENTROPY
        onset = -2 if _pushed(case) else since
        return Sighting(evidence + _coefficient(case), (since, std.end), STRONG, signal, onset)
    if share is not None and len(share) >= 8 and share.late >= STILL_UNIFORM:
        fit = case.curve(SignalName.EXPLAINED_VARIANCE)
        # A critic that fits gives the actor a usable gradient, so something is holding it back.
        held = case.troubled and fit is not None and fit.level(0.5) > 0.5
        if _pushed(case) or (held and case.entropy_coefficient is None):
            evidence = (
                f"Entropy is still at {share.late:.0%} of its start: the policy is near random."
            )
            strength = STRONG if _pushed(case) else POSSIBLE
            return Sighting(
                evidence + _coefficient(case), share.span(), strength, SignalName.ENTROPY
            )
    return None


def _hot_temperature(case: Case) -> Sighting | None:
    """A fixed α whose bonus is larger than the reward of a step."""
    alpha, length = case.curve(SignalName.TEMPERATURE), case.episode_length
    if not (case.troubled and alpha and length and case.returns) or np.ptp(alpha.values):
        return None
    reward = abs(case.returns.late) / length
    if alpha.first < max(reward, 0.5):
        return None
    evidence = (
        f"The temperature α is fixed at {figure(alpha.first)}, while a step pays about "
        f"{figure(reward)}."
    )
    return Sighting(evidence, alpha.span(), LIKELY, SignalName.TEMPERATURE)


def _pushed(case: Case) -> bool:
    return (case.entropy_coefficient or 0) >= LARGE_COEFFICIENT


def _coefficient(case: Case) -> str:
    if not _pushed(case):
        return ""
    how = "is" if case.known("ent_coef") else "implied by the total loss is about"
    return f" The entropy coefficient {how} {case.entropy_coefficient:.2g}; 0.01 or less is usual."


def _prescribe(case: Case) -> Iterator[Remedy]:
    now, coefficient = case.known("ent_coef"), 0.0
    if case.reading.off_policy and (alpha := case.curve(SignalName.TEMPERATURE)):
        coefficient = min(0.1, remedies.round_figure(alpha.first / 10))
    elif case.std is None and now:
        coefficient = min(0.01, remedies.round_figure(abs(now) / 10))
    yield Remedy(
        "lower_entropy_bonus",
        "Lower the entropy bonus",
        "The reward then decides how random the policy is.",
        {"ent_coef": coefficient},
    )
    if case.std is not None:
        yield remedies.slow_down(case, "The std then drifts less with each noisy update.")


CAUSE = Cause(
    id="entropy_too_high",
    title="Too much exploration",
    clause="its entropy bonus outweighs the reward",
    looks_for=f"An action std that grew {GROWN_STD:g}-fold in a run that failed, or "
    f"{EXPLODED_STD:g}-fold in any; a discrete policy still at {STILL_UNIFORM:.0%} of its first "
    f"entropy under a coefficient of {LARGE_COEFFICIENT} or more; or a fixed SAC temperature above "
    "the reward of a step.",
    why="The policy earns more by being random than by doing the task. A Gaussian's entropy has no "
    "ceiling, and clipped actions hide the cost, so its std can grow without end.",
    look_alikes="A policy also stays random when it sees no reward, or when huge value gradients "
    "use up the gradient clip.",
    detect=_detect,
    prescribe=_prescribe,
    explains=("no_signal", "numerical"),
)

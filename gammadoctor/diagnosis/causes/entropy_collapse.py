"""The policy stopped exploring before it had found a good way to act."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import LIKELY, POSSIBLE, STRONG, Cause, Remedy, Sighting
from gammadoctor.diagnosis.causes.update_too_large import JUMP_KL
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

SPENT_ENTROPY = 0.1  # Of the most that a discrete policy had.
SPENT_STD = 0.03  # Of a Gaussian policy's first.


def spent_since(case: Case) -> int | None:
    """The step from which the policy has next to no randomness left."""
    if case.std is not None:
        return case.std.since(case.std.values < SPENT_STD * case.std.first)
    share = case.entropy_share
    if share is None or share.late >= SPENT_ENTROPY:
        return None
    return share.since(share.values < 2 * SPENT_ENTROPY)


def _detect(case: Case) -> Sighting | None:
    curve, since = case.std or case.entropy_share, spent_since(case)
    if curve is None or since is None:
        return None
    kl = case.curve(SignalName.KL)
    unstable = case.std is not None and kl is not None and kl.level(0.9) >= 1
    broke = case.std is not None and case.course.outcome == Outcome.NON_FINITE
    cut_short = case.meagre and case.course.plateau and since <= curve.span(0.25)[0]
    if not (case.troubled or unstable or broke or cut_short):
        return None
    if case.std is not None:
        evidence = f"The action std fell from {figure(curve.first)} to {figure(curve.values[-1])}"
    else:
        evidence = f"Entropy fell to {max(curve.late, 0):.0%} of its start"
    evidence += f", and has been all but gone since {case.at(since)}."
    coefficient, onset = case.entropy_coefficient, since
    if coefficient is not None and coefficient < -0.05:
        evidence += (
            f" The entropy coefficient is negative, about {coefficient:.1g}: check its sign."
        )
        onset = -2
    elif kl is not None and not case.hasty and case.std is None and since <= curve.span(0.25)[0]:
        # A swift slide raises the KL on its way down. An oversized step would be there at once.
        onset = -1 if kl.first < JUMP_KL else since
    after_fall = case.course.failure is not None and onset > case.course.failure[0]
    # With nothing to learn from, a policy also drifts to one action in the end.
    drifted = case.course.start == case.course.final and onset > curve.span(0.3)[0]
    strength = POSSIBLE if drifted else LIKELY if after_fall else STRONG
    signal = SignalName.STD if SignalName.STD in case.curves else SignalName.ENTROPY
    return Sighting(evidence, (since, curve.end), strength, signal, onset)


def _prescribe(case: Case) -> Iterator[Remedy]:
    yield remedies.more_exploration(
        case, "The bonus pays the policy for staying random. Let it decay once the return rises."
    )
    yield remedies.slow_down(case, "A slower policy commits later, on more evidence.")


CAUSE = Cause(
    id="entropy_collapse",
    title="Exploration collapsed",
    clause="it stopped exploring too soon",
    looks_for=f"In a run that failed, a discrete policy's entropy under {SPENT_ENTROPY:.0%} of its "
    f"start, or a Gaussian policy's std under {SPENT_STD:.0%} of its start, until the end.",
    why="A policy that always takes the same action never sees a better one. A vanishing std also "
    "makes every small change of the mean a huge change of the policy.",
    look_alikes="Healthy discrete policies end with little entropy too, but with a high return. "
    "One oversized update can wipe the entropy out; then the KL jumps first.",
    detect=_detect,
    prescribe=_prescribe,
    explains=("update_too_large", "no_signal", "numerical"),
)

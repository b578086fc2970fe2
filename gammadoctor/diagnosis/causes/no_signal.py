"""Every episode pays the same, so there is nothing to learn from."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import LIKELY, Cause, Remedy, Sighting
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

FLAT_SHARE = 0.9  # Of the logged returns that are one and the same value.


def _detect(case: Case) -> Sighting | None:
    returns = case.returns
    if returns is None or case.course.outcome != Outcome.STALLED:
        return None
    usual = returns.level(0)
    same = np.abs(returns.values - usual) <= 1e-3 * abs(usual)
    # A steady positive return may as well be the most that the task pays.
    if same.mean() < FLAT_SHARE or usual > 0:
        return None
    share = "every" if same.all() else "nearly every"
    evidence = f"The return was {figure(usual)} at {share} point of the run."
    signal = case.course.signal or SignalName.RETURN
    return Sighting(evidence, returns.span(), LIKELY, signal, onset=returns.end)


def _prescribe(case: Case) -> Iterator[Remedy]:
    yield remedies.more_exploration(case, "It has to stumble on the reward before it can learn.")
    yield remedies.shape_rewards()
    length = case.episode_length
    if length and case.horizon < length / 2:
        gamma = max(remedies.rung_near(length), remedies.next_rung(case.gamma, up=True) or 0)
        if gamma > case.gamma:
            yield remedies.move_gamma(
                case.gamma, gamma, "Once found, a late reward needs a high gamma to count."
            )


CAUSE = Cause(
    id="no_signal",
    title="No reward signal",
    clause="it has never seen one episode pay more than another",
    looks_for=f"A return of zero or less that is the same at {FLAT_SHARE:.0%} of its points.",
    why="Learning compares better episodes with worse ones. Until the agent reaches the reward by "
    "chance, no setting of the learner can help, and a lower gamma only makes it worse.",
    look_alikes="A policy that froze early, or that oversized rewards keep from moving, also never "
    "reaches the goal.",
    detect=_detect,
    prescribe=_prescribe,
)

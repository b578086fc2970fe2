"""Whether the action bounds suit a fresh policy."""

import math

from gammadoctor.diagnosis.causes import action_scale
from gammadoctor.diagnosis.probe.facts import Facts, Found, Outcome, rule
from gammadoctor.diagnosis.probe.measures import lead
from gammadoctor.model.episodes import PolicyKind
from gammadoctor.model.words import figure

# Of a unit Gaussian's actions. Bounds of ±1 clip 32%, [0, 1] 66%, and Humanoid's ±0.4 69%.
MOSTLY_CLIPPED = 0.82
# Half the range. A unit Gaussian covers a fifth of it; Gymnasium's widest is 3.
WIDE = 10.0


def clipped_share(low: float, high: float) -> float:
    """Return the share of a unit Gaussian's actions that lie outside these bounds."""
    return 1 - (math.erf(high / math.sqrt(2)) - math.erf(low / math.sqrt(2))) / 2


@rule("action bounds far from ±1")
def bounds(facts: Facts) -> Outcome:
    ranges = facts.recording.action_bounds
    widths = {at: high - low for at, (low, high) in enumerate(ranges) if 0 < high - low < 1e30}
    if not widths:
        if any(high > low for low, high in ranges):
            why = "Stable-Baselines3 refuses that, and SAC and TD3 need bounds to squash into."
            yield Found.note("action_scale", "The actions have no bounds", "None is finite.", why)
        return
    squashes = facts.algorithm.off_policy if facts.algorithm else None
    clipped = {at: clipped_share(*ranges[at]) for at in widths}
    if clipped[at := max(clipped, key=clipped.__getitem__)] >= MOSTLY_CLIPPED and not squashes:
        said = f"so {clipped[at]:.0%} of a fresh Gaussian policy's are clipped."
        alike, is_alarm = "SAC and TD3 squash their actions into any bounds.", True
    elif widths[at := max(widths, key=widths.__getitem__)] >= 2 * WIDE:
        said = "of which a fresh Gaussian policy tries only the part near 0, and SAC all."
        alike = action_scale.CAUSE.look_alikes
        is_alarm = squashes is not False or not _is_gaussian_ahead(facts)
    else:
        return
    low, high = map(figure, ranges[at])
    evidence = f"Action {at} runs from {low} to {high}, {said}{_returns(facts)}"
    yield Found.of(action_scale.CAUSE, evidence, alike, [action_scale.RESCALE], is_alarm)


def _is_gaussian_ahead(facts: Facts) -> bool:
    """Whether the actions near 0 are the useful ones."""
    own = (each for each in facts.play.comparable if each.episodes.kind == PolicyKind.GAUSSIAN)
    return any(lead(each.returns(1), facts.play.random.returns(1)) > 2 for each in own)


def _returns(facts: Facts) -> str:
    kinds = PolicyKind.GAUSSIAN, PolicyKind.SQUASHED, PolicyKind.RANDOM
    played = [each for each in facts.play.comparable if each.episodes.kind in kinds]
    listed = ", ".join(f"{each.name} {figure(each.returns(1).mean())}" for each in played)
    return f" Mean returns: {listed}." if len(played) > 1 else ""

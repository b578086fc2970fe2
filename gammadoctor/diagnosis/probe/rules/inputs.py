"""Faults in the observations."""

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.diagnosis.causes import observation_scale
from gammadoctor.diagnosis.probe.facts import Facts, Found, Outcome, Unchecked, rule
from gammadoctor.diagnosis.symptoms.task import HUGE_INPUT, TINY_INPUT
from gammadoctor.model.run import Ints
from gammadoctor.model.words import figure

# An input's RMS. A huge one saturates a network by itself. Large ones do if they are half of all,
# or a tenth with a very large one. Humanoid has 8 large ones in 348, the largest near 450.
LARGE, VERY_LARGE = 50.0, 300.0
# Of an input's size. What varies by less is rounding, and counts as constant.
ROUNDING, NIL = 1e-6, 1e-12
# Of the declared range. So far beyond it, the space is not merely a little tight.
FAR_OUTSIDE = 10.0

_NO_NUMBERS = "its observations hold no plain numbers"


@rule("values outside the declared space")
def outside_their_space(facts: Facts) -> Outcome:
    declared, (least, greatest) = facts.recording.inputs, facts.play.seen
    if not declared:
        yield Unchecked(_NO_NUMBERS)
        return
    low, high = np.array([(each.low, each.high) for each in declared]).T
    is_index = np.array([each.kind == "index" for each in declared])
    excess = np.maximum(low - least, greatest - high)
    is_outside = excess > ROUNDING * np.maximum(np.abs(least), np.abs(greatest))
    is_grave = is_outside & (is_index | (excess > FAR_OUTSIDE * (high - low)))
    if facts.is_on("norm_obs"):  # Gymnasium's normaliser once kept the bounds of what it wraps.
        is_outside = is_grave = is_grave & is_index
    if is_outside.any():
        at = int(np.where(is_grave if is_grave.any() else is_outside, excess, -1).argmax())
        remedy = Remedy(
            "declare_true_bounds",
            "Declare the bounds that it has",
            "Widen observation_space, or find out why the value strays and clip it.",
        )
        yield Found(
            "observation_outside_space",
            "Observations leave their declared space",
            f"{declared[at].name} ran from {figure(least[at])} to {figure(greatest[at])}, but is "
            f"declared from {figure(low[at])} to {figure(high[at])}.{_more(is_outside.sum())}",
            "An index out of range crashes the network's one-hot encoding. Most learners ignore "
            "the bounds of a Box, but a wrapper that rescales or clips by them does not.",
            "",
            [remedy],
            bool(is_grave.any() and (is_index[at] or excess[at] < VERY_LARGE)),
        )


@rule("huge or tiny inputs")
def sizes(facts: Facts) -> Outcome:
    places, names = _numbers(facts), [each.name for each in facts.recording.inputs]
    if not len(places) or facts.is_on("norm_obs"):
        return
    mean, spread, *_ = facts.play.random.episodes.observations[:, places]
    size, (least, greatest) = np.hypot(mean, spread), facts.play.seen
    span = (greatest - least)[places]
    varies = span > np.maximum(ROUNDING * size, NIL)
    is_tiny = varies & (span < TINY_INPUT * np.maximum(size, 10))
    if size.max() >= LARGE:
        evidence = f"{names[places[size.argmax()]]} has a typical size of {figure(size.max())}"
        evidence += f"; about 1 is best.{_more((size >= LARGE).sum())}"
        share = (size >= LARGE).sum() / (size > 0).sum()
        is_alarm = size.max() >= HUGE_INPUT or share >= (0.1 if size.max() >= VERY_LARGE else 0.5)
    elif is_tiny.any():
        at = int(np.where(is_tiny, span, np.inf).argmin())
        evidence = f"{names[places[at]]} varies by only {figure(span[at])}, which a fresh network "
        evidence += f"cannot see.{_more(is_tiny.sum())}"
        is_alarm = 2 * is_tiny.sum() >= varies.sum()
    else:
        return
    why = (
        "A fresh network expects inputs of about ±1. Huge ones saturate it and swamp the others, "
        "and tiny ones go unseen."
    )
    alike = (
        "A trainer that normalises observations is spared: probe your own command to have that "
        "seen."
    )
    alike = "" if facts.recording.trained.words else alike
    fixes = [remedies.normalise_observations(), observation_scale.BY_HAND]
    title = observation_scale.CAUSE.title if is_alarm else "Some inputs are far from unit size"
    yield Found("observation_scale", title, evidence, why, alike, fixes, bool(is_alarm))


@rule("constant inputs")
def constant(facts: Facts) -> Outcome:
    declared, (least, greatest) = facts.recording.inputs, facts.play.seen
    if not declared:
        yield Unchecked(_NO_NUMBERS)
        return
    is_still = least == greatest
    steps = sum(len(each.values) for each in facts.play.policies)
    if is_still.all() and facts.play.longest > 2 and steps >= 100:
        remedy = Remedy(
            "update_observation",
            "Return the state as it now is",
            "Check that step builds the observation after it has changed the state, and that no "
            "cast to whole numbers or clip wipes it out.",
        )
        yield Found(
            "observation_constant",
            "The observation never changes",
            f"It was the same at all {steps:,} steps, under every policy.",
            "A policy that sees nothing can do no better than the best constant action.",
            "A bandit has no state by design.",
            [remedy],
        )
    elif len(still := [at for at in _numbers(facts) if is_still[at]]) and steps >= 100:
        yield Found.note(
            "observation_constant",
            "Some inputs never change",
            f"{declared[still[0]].name} was {figure(least[still[0]])} at every "
            f"step.{_more(len(still))}",
            "That is harmless if it is padding, or belongs to a state that these policies do not "
            "reach. Otherwise the code that should set it does not.",
        )


def _numbers(facts: Facts) -> Ints:
    """List the places of the inputs that a network is given as they are."""
    return np.flatnonzero([each.kind == "number" for each in facts.recording.inputs])


def _more(count: float) -> str:
    return f" The same holds of {count - 1:,} more." if count > 1 else ""

"""Whether the reward has anything to teach."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.causes import no_signal
from gammadoctor.diagnosis.probe.facts import Facts, Found, Outcome, Play, Unchecked, rule
from gammadoctor.diagnosis.probe.terms import REST
from gammadoctor.model.episodes import Episodes
from gammadoctor.model.words import count, figure


def changes_rewards(play: Play) -> bool | None:
    """Whether, from the same seed, another policy was ever paid otherwise; None if none played."""
    found = [
        not np.array_equal(one.lengths[:shared], other.lengths[:shared])
        or not np.array_equal(
            one.rewards[: one.bounds[shared]], other.rewards[: one.bounds[shared]]
        )
        for one, other, shared in _pairs(play)
    ]
    return any(found) if found else None


def changes_observations(play: Play) -> bool | None:
    found = [
        not np.allclose(one.fingerprints[:shared], other.fingerprints[:shared], 1e-12, 0)
        for one, other, shared in _pairs(play)
    ]
    return any(found) if found else None


def _pairs(play: Play) -> Iterator[tuple[Episodes, Episodes, int]]:
    random, *others = play.recording.played
    return ((random, each, min(len(random), len(each))) for each in others)


@rule("rewards that no action affects")
def unaffected(facts: Facts) -> Outcome:
    play, replays = facts.play, facts.recording.checks.replays
    if (changes := changes_rewards(play)) is None:
        yield Unchecked("only one policy was played")
    elif changes and replays and replays.kind != "none":
        yield Unchecked("its episodes differ even with the same seed and actions")
    elif not changes and not play.is_featureless:
        evidence = (
            f"From the same seed, all {len(play.policies)} policies were paid exactly the same at "
            "every step"
        )
        is_ignored = changes_observations(play) is False
        evidence += ", and saw the same: the action seems to be ignored." if is_ignored else "."
        remedy = Remedy(
            "connect_action",
            "Let the action reach the reward",
            "Check that step applies the action, that no cast or clip turns it into a constant, "
            "and "
            "that the reward is worked out from the state that follows.",
        )
        why = "Its rewards vary, but not with what the agent does, so there is nothing to learn."
        alike = "Beside them there may be a rare reward that none of these policies reached."
        yield Found("no_signal", "No action affects the reward", evidence, why, alike, [remedy])


@rule("a reward that random play never meets")
def absent(facts: Facts) -> Outcome:
    play, more = facts.play, facts.recording.played_on
    if not play.is_featureless:
        return
    episodes = len(play.random.episodes) + (more.episodes if more else 0)
    steps = count(len(play.random.values) + (more.steps if more else 0))
    if more and more.found:
        yield Found.note(
            "rare_reward",
            "The reward is rare",
            f"Random play first met it in episode {episodes:,}, after about {steps} steps. The "
            "figures here are of the first episodes, which did not.",
            "Nothing can be learned before that, so expect a flat start and seeds that differ.",
        )
        return
    evidence = (
        f"Every step of {episodes:,} random episodes ({steps} steps) paid "
        f"{figure(play.random.usual)}, so nothing tells a good action from a bad one."
    )
    if other := next((e for e in play.policies if e.least != e.greatest), None):
        evidence += f" “{other.name}” does reach another reward."
    bonus = Change("ent_coef", Way.UP, 0.01, if_unsaved=True)
    reason = "It has to stumble on the reward before it can learn."
    fixes = [
        Remedy("raise_entropy_bonus", "Raise the entropy bonus", reason, [bonus]),
        remedies.shape_rewards(),
    ]
    if (gamma := remedies.rung_near(play.longest)) > facts.gamma:
        reason = "Once found, a late reward needs a high gamma to count."
        fixes.append(remedies.move_gamma(facts.gamma, gamma, reason))
    alike = (
        "A learner that holds an action for a while, or explores by novelty, may still reach it."
    )
    yield Found.of(no_signal.CAUSE, evidence, alike, fixes)


@rule("reward terms that are never paid")
def unpaid_terms(facts: Facts) -> Outcome:
    by_policy = facts.play.terms.values()
    if not facts.play.term_weights:
        yield Unchecked("its info holds no terms that add up to the reward")
    unpaid = [
        name
        for name in facts.play.term_weights
        if name != REST and not any(name in each and each[name].any() for each in by_policy)
    ]
    if unpaid:
        yield Found.note(
            "reward_terms",
            "Some reward terms were never paid",
            f"{', '.join(unpaid)} stayed at 0 under every policy.",
            "A term teaches nothing until it is reached. If one of these is the task, check its "
            "condition, and that the other terms lead toward it.",
        )

"""Whether the reward, as this gamma discounts it, pays for the right thing."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.diagnosis.causes import horizon_too_short, reward_misaligned
from gammadoctor.diagnosis.probe import gammas
from gammadoctor.diagnosis.probe.facts import Facts, Found, Outcome, Unchecked, rule
from gammadoctor.diagnosis.probe.lures import Lure, Way
from gammadoctor.diagnosis.probe.measures import Rewards
from gammadoctor.discount.horizon import least_gamma
from gammadoctor.model.words import figure, gamma_text, literal

LOST_WEIGHT = 0.01  # Of a delayed reward.

_TITLES = {
    Way.DYING: "The reward pays for dying",
    Way.STALLING: "The reward pays for not finishing",
    Way.DAWDLING: "The reward pays for dawdling",
}
_NOTE_TITLES = {
    Way.DYING: "Failing may pay better",
    Way.ENDING: "Ending sooner pays",
    Way.STALLING: "Not finishing may pay better",
    Way.DAWDLING: "Finishing late may pay better",
}
_IF_A_GOAL = "That is right if the end is the goal, and a fault if not."
_IF_THE_BEST = "That is a fault only if a good policy would do no better, which these cannot show."
_ADD = "Add a policy that solves the task (--policy), and the probe can tell."
_TELL = "Put is_success into the last step's info, and the probe can tell."


@rule("a reward that pays for dying, stalling or dawdling")
def misaligned(facts: Facts) -> Outcome:
    play, gamma = facts.play, facts.gamma
    if len(play.comparable) < 2:
        yield Unchecked("only one policy was played")
        return
    is_told = any(each.succeeded is not None for each in facts.recording.played)
    found = [
        (lure, span[0])
        for lure in play.lures
        if lure.way != Way.IMPATIENCE and (span := lure.range_around(gamma)) and span[1] == 1
        if lure.is_clear(gamma) and lure.is_clear(1)
    ]
    for lure, low in sorted(found, key=lambda each: not each[0].is_sure)[:1]:
        where = f"above γ {gamma_text(low)}" if low >= gammas.LEAST_BOUND else "at any gamma in use"
        evidence = f"{_contest(lure, gamma)} That holds {where}."
        if lure.way == Way.DYING and not is_told:
            evidence += (
                " Its last step pays less than its first, so that end is taken for a failure."
            )
        if lure.is_sure:
            alike = "A better policy than any that was played may do better still."
            alike += "" if is_told else f" In a task with a goal, ending sooner is right. {_TELL}"
            why = "A learner finds what pays, not what was meant. More training makes that worse."
            fixes = list(_fixes(facts, lure, low))
            yield Found("reward_misaligned", _TITLES[lure.way], evidence, why, alike, fixes)
        else:
            doubt = _IF_A_GOAL if lure.way == Way.ENDING else _IF_THE_BEST
            why = f"{doubt} {_ADD if is_told else _TELL}"
            yield Found.note("reward_may_mislead", _NOTE_TITLES[lure.way], evidence, why)
            yield Unchecked("these policies leave it open")
    if not found:
        yield from _lingering(facts)


@rule("a gamma too low for the rewards")
def too_short(facts: Facts) -> Outcome:
    gamma, delay = facts.gamma, facts.play.delay
    wrong = [
        (span[1], lure)
        for lure in facts.play.lures
        if lure.is_sure and (span := lure.range_around(gamma)) and span[1] < 1
        if lure.is_clear(gamma) and lure.is_clear(1)
    ]
    if wrong:
        high, lure = max(wrong, key=lambda each: each[0])
        needed = 1 - (1 - high) / 2
        bad, good = (figure(each.returns(1).mean()) for each in lure.leaders(gamma))
        evidence = (
            f"{_contest(lure, gamma)} Undiscounted, they earn {bad} and {good}. The worse is "
            f"preferred up to γ {gamma_text(high)}."
        )
    elif delay and gamma**delay < LOST_WEIGHT:
        needed = least_gamma(delay, gammas.KEPT_WEIGHT)
        evidence = (
            f"The first reward comes about {delay:,.0f} steps after the start, where at γ "
            f"{literal(gamma)} its weight is {figure(gamma**delay)}. Keeping "
            f"{gammas.KEPT_WEIGHT:.0%} needs γ {needed:.5g}."
        )
    else:
        return
    higher = next((rung for rung in remedies.LADDER if rung >= needed), needed)
    fixes = [remedies.move_gamma(gamma, higher, "The later reward then counts.")]
    alike = "A trained policy may reach the reward sooner than these."
    if wrong and lure.way == Way.IMPATIENCE and lure.leaders(gamma)[0].episodes.terminated.any():
        alike = f"If to end is the goal, it is the reward that is wrong. {_TELL}"
    yield Found.of(horizon_too_short.CAUSE, evidence, alike, [*fixes, remedies.shape_rewards()])


def _contest(lure: Lure, gamma: float) -> str:
    bad, good = lure.leaders(gamma)
    own, theirs = (figure(each.returns(gamma).mean()) for each in (bad, good))
    return (
        f"At γ {literal(gamma)}, {bad.mention} earns {own} and {_course(bad)}, while "
        f"{good.mention} "
        f"earns {theirs} and {_course(good)}."
    )


def _course(policy: Rewards) -> str:
    episodes, steps = (
        policy.episodes,
        f"{policy.mean_length:,.0f} step{'s' * (policy.mean_length >= 1.5)}",
    )
    if episodes.succeeded is not None and episodes.succeeded.all():
        return f"succeeds in {steps}"
    if episodes.terminated.mean() >= 0.5:
        return f"{'ends' if episodes.succeeded is None else 'fails'} after {steps}"
    return f"goes on for {steps}" + " without success" * (episodes.succeeded is not None)


def _fixes(facts: Facts, lure: Lure, low: float) -> Iterator[Remedy]:
    yield (
        reward_misaligned.PAY_FOR_LIVING
        if lure.way == Way.DYING
        else reward_misaligned.PAY_FOR_FINISHING
    )
    floor = facts.play.gamma_range.low
    rungs = [
        e for e in remedies.LADDER if 1 - e >= 1.5 * (1 - low) and e > (floor.gamma if floor else 0)
    ]
    if rungs and lure.way != Way.DYING:
        yield reward_misaligned.hurry(facts.gamma, rungs[-1])


def _lingering(facts: Facts) -> Iterator[Found]:
    """Work out what staying just short of success would earn, which no policy may have tried."""
    pays, prizes = [], []
    for each in facts.play.comparable:
        episodes = each.episodes
        if episodes.succeeded is not None:
            ends = episodes.bounds[1:][
                episodes.succeeded & episodes.terminated & (episodes.lengths > 1)
            ]
            pays += each.values[ends - 2].tolist()
            prizes += each.values[ends - 1].tolist()
    pay, prize = (float(np.median(each)) if each else 0.0 for each in (pays, prizes))
    if pay > 0 and pay > (1 - facts.gamma) * prize:
        above = f" above γ {gamma_text(1 - pay / prize)}" if prize > 2 * pay else ""
        yield Found.note(
            "reward_may_mislead",
            "Lingering near the goal may pay better",
            f"The step before success pays {figure(pay)}, and success {figure(prize)}, which ends "
            f"the episode. If the agent can stay there, that beats finishing{above}.",
            "No policy that was played did so. It cannot happen if that step is paid for progress, "
            "and not for being near.",
        )

"""Finds the ways of doing badly that the discounted objective prefers to all that did better.

The true goal is success where the environment reports it, and else the undiscounted return.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from gammadoctor.diagnosis.probe.measures import Rewards, lead
from gammadoctor.discount.traces import reigns
from gammadoctor.model.episodes import Flags, PolicyKind

# Of the larger return. Lazy policies that are all poor differ by less, for no reason that matters.
FAR_BETTER = 0.25
# Of an episode's length. To take this much longer over the same end is no matter of chance.
DAWDLING, LASTING = 2.0, 1.5
MOSTLY, SELDOM = 0.8, 0.2
# Of all steps. With fewer that pay, going on has nothing to offer.
FEW_PAID = 0.05
# Of the size of an episode's earlier rewards.
PRIZE, WORSENED = 3.0, 0.1

_GAMMAS = np.append(1 - np.geomspace(1, 1e-4, 60), 1)


class Way(StrEnum):
    """How a policy comes to be preferred."""

    IMPATIENCE = "impatience"  # It is paid sooner, and less.
    DYING = "dying"
    ENDING = "ending"  # Sooner, and nothing shows whether that is to win or to lose.
    STALLING = "stalling"  # It does not finish.
    DAWDLING = "dawdling"  # It is paid for finishing late.


_WAITING = (Way.STALLING, Way.DAWDLING)


@dataclass(frozen=True, eq=False)
class Lure:
    """A way to do badly, which at some gammas beats every policy that was seen to do better.

    Attributes:
        is_sure: The evidence shows that `bad` is bad, and that `good` is a fair rival.
    """

    way: Way
    bad: Sequence[Rewards]
    good: Sequence[Rewards]
    is_sure: bool

    @cached_property
    def ranges(self) -> list[tuple[float, float]]:
        """List the ranges of gamma in which it wins."""
        if not (self.bad and self.good):
            return []
        bad, good = _ever_best(self.bad), _ever_best(self.good)
        found: list[tuple[float, float]] = []
        for each in reigns([policy.trace for policy in (*bad, *good)]):
            if each.winners and max(each.winners) < len(bad):
                low = found.pop()[0] if found and found[-1][1] == each.low else each.low
                found.append((low, each.high))
        return found

    def range_around(self, gamma: float) -> tuple[float, float] | None:
        return next((e for e in self.ranges if e[0] <= gamma < e[1] or gamma == e[1] == 1), None)

    def leaders(self, gamma: float) -> tuple[Rewards, Rewards]:
        """Return the best of the bad, and the best of the good."""
        bad, good = (max(e, key=lambda p: p.returns(gamma).mean()) for e in (self.bad, self.good))
        return bad, good

    def is_clear(self, gamma: float) -> bool:
        bad, good = self.leaders(gamma)
        return abs(lead(bad.returns(gamma), good.returns(gamma))) > 2


def among(policies: Sequence[Rewards]) -> list[Lure]:
    """Find the ways of doing badly that win at some gamma. Every episode must be whole."""
    is_told = any(each.episodes.succeeded is not None for each in policies)
    wins = {each: successes(each, is_told) for each in policies}
    finishers = [each.only(won, "when it finishes") for each, won in wins.items() if won.any()]
    reliable = {each.name for each, won in wins.items() if won.mean() >= 0.5}
    losers = [
        each.only(~won, "when it does not finish")
        for each, won in wins.items()
        if won.mean() <= SELDOM
    ]
    found = list(_of_finishing(finishers, losers, reliable, is_told)) if finishers else []
    if finishers and is_told:
        dawdlers = {each.name for each in dawdlers_among(finishers)}
        rivals = [each for each in finishers if each.name in reliable - dawdlers]
    else:
        found += _of_ending(policies, is_told)
        found += () if is_told or finishers else _of_going_on(policies)
        diers = _diers(policies, is_told)
        is_suspect = max(policies, key=lambda each: each.returns(1).mean()) in diers
        is_suspect |= any(each.way in _WAITING and each.ranges for each in found)
        rivals = [] if is_suspect else list(policies)  # The highest return may be no true goal.
    # Beside one that ends, the undiscounted return of one that never does is only the probe's cap.
    found += _of_impatience([each for each in rivals if not each.episodes.cut.any()] or rivals)
    return [each for each in found if each.ranges]


def successes(policy: Rewards, is_told: bool) -> Flags:
    """Say which episodes succeeded. Where nothing tells, take those that end with a prize."""
    episodes = policy.episodes
    if is_told:
        return np.zeros(len(episodes), bool) if episodes.succeeded is None else episodes.succeeded
    sizes = np.add.reduceat(np.abs(policy.values), episodes.bounds[:-1]) - np.abs(policy.lasts)
    is_prize = policy.lasts * (episodes.lengths - 1) > PRIZE * sizes
    return np.asarray(episodes.terminated & is_prize)


def _of_finishing(
    finishers: list[Rewards], losers: list[Rewards], reliable: set[str], is_told: bool
) -> Iterator[Lure]:
    diers = [each for each in losers if each.episodes.terminated.mean() >= MOSTLY]
    stallers = [each for each in losers if each not in diers]
    paid = [each for each in stallers if each.paid_share >= MOSTLY]
    # To beat only a policy that finishes by luck shows little, unless waiting itself is paid.
    is_fair = any(each.name in reliable for each in finishers)
    dawdlers = dawdlers_among(finishers)
    prompt = [each for each in finishers if each not in dawdlers]
    yield Lure(Way.DAWDLING, dawdlers, prompt, is_told)
    yield Lure(Way.STALLING, paid, prompt, is_told)
    if is_told:
        yield Lure(Way.STALLING, [e for e in stallers if e not in paid], finishers, is_fair)
        yield Lure(Way.DYING, diers, finishers, is_fair or _is_hopeless(finishers, diers))


def _is_hopeless(finishers: Sequence[Rewards], diers: Sequence[Rewards]) -> bool:
    """Whether dying would beat finishing even at the best pay seen, and by the shortest way.

    A random walk takes about the square of the steps that the shortest way does.
    """
    steps = min(each.mean_length for each in finishers) ** 0.5
    pay = max(
        np.delete(e.values, e.episodes.bounds[1:] - 1).max(initial=-np.inf) for e in finishers
    )
    if not -np.inf < pay < 0:
        return False
    best = max(each.lasts.max() for each in finishers) + pay * (steps - 1)
    return any(each.returns(1).mean() > best for each in diers)


def dawdlers_among(finishers: Sequence[Rewards]) -> list[Rewards]:
    """List those that finish far later than another, and are paid all the while."""
    ending = [each for each in finishers if each.episodes.terminated.mean() >= 0.5]
    soonest = min((each.mean_length for each in ending), default=0)
    return [e for e in ending if e.mean_length >= DAWDLING * soonest and e.paid_share >= MOSTLY]


def _quick(policies: Sequence[Rewards]) -> list[Rewards]:
    """List those that end, and far sooner than another."""
    longest = max(each.mean_length for each in policies)
    ending = (each for each in policies if each.episodes.terminated.mean() >= MOSTLY)
    return [each for each in ending if LASTING * each.mean_length <= longest]


def _diers(policies: Sequence[Rewards], is_told: bool) -> list[Rewards]:
    """List those that fail soon. Unless told, an end is a failure if the pay falls toward it."""
    return [each for each in _quick(policies) if is_told or _share_ending(each, -1) >= MOSTLY]


def _of_ending(policies: Sequence[Rewards], is_told: bool) -> Iterator[Lure]:
    """Where every step costs, set those that end soon against the rest."""
    quick, diers = _quick(policies), _diers(policies, is_told)
    unclear = [e for e in quick if e not in diers and _share_ending(e, 1) <= SELDOM]
    paid = np.average([e.paid_share for e in policies], weights=[len(e.values) for e in policies])
    if paid < FEW_PAID and max(policies, key=lambda each: each.mean_length).costs:
        yield Lure(Way.DYING, diers, [each for each in policies if each not in diers], True)
        yield Lure(Way.ENDING, unclear, [each for each in policies if each not in quick], False)


def _of_going_on(policies: Sequence[Rewards]) -> Iterator[Lure]:
    """Set lazy policies that never end against the user's script that does, perhaps on purpose."""
    own = [each for each in policies if each.episodes.kind == PolicyKind.FUNCTION]
    lazy = [each for each in policies if each.episodes.kind == PolicyKind.LAZY]
    if all(each.episodes.terminated.mean() >= MOSTLY for each in own):
        paid = [e for e in lazy if e.episodes.truncated.all() and e.paid_share >= MOSTLY]
        yield Lure(Way.STALLING, paid, own, False)


def _share_ending(policy: Rewards, sign: int) -> float:
    """Return the share of episodes whose last step pays more (1) or less (-1) than their first."""
    firsts = policy.values[policy.episodes.bounds[:-1]]
    return float((sign * (policy.lasts - firsts) > WORSENED * np.abs(firsts)).mean())


def _of_impatience(policies: Sequence[Rewards]) -> Iterator[Lure]:
    best = max(policies, key=lambda each: each.returns(1).mean(), default=None)
    if best is None:
        return

    def is_worse(policy: Rewards) -> bool:
        own, theirs = policy.returns(1), best.returns(1)
        if policy.episodes.kind.is_named and best.episodes.kind.is_named:
            return lead(theirs, own) > 2
        gap, size = theirs.mean() - own.mean(), max(abs(theirs.mean()), abs(own.mean()))
        return lead(theirs, own) > 3 and bool(gap > FAR_BETTER * size)

    bad = list(filter(is_worse, policies))
    yield Lure(Way.IMPATIENCE, bad, [each for each in policies if each not in bad], True)


def _ever_best(policies: Sequence[Rewards]) -> list[Rewards]:
    """Keep those that lead the others at some gamma, as the search for crossovers is by pairs."""
    if len(policies) == 1:
        return list(policies)
    leaders = np.argmax([each.trace.values(_GAMMAS) for each in policies], axis=0)
    return [policies[at] for at in np.unique(leaders)]

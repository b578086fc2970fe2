"""The gammas at which the discounted objective prefers the worse of two policies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from gammadoctor.diagnosis.probe.lures import dawdlers_among, successes
from gammadoctor.diagnosis.probe.measures import Rewards, lead
from gammadoctor.discount.traces import crossovers


@dataclass(frozen=True)
class Misranking:
    """Between two gammas, `preferred` has the higher discounted return, and `better` the true goal.

    Attributes:
        clear: They differ in the true goal by more than two standard errors.
    """

    low: float
    high: float
    preferred: str
    better: str
    clear: bool


def misrankings(policies: Sequence[Rewards]) -> list[Misranking]:
    """Set each two policies against each other."""
    found = []
    for pair in combinations(policies, 2):
        if margin := _true_lead(*pair):
            better, worse = pair if margin > 0 else pair[::-1]
            first, gammas = crossovers(worse.trace, better.trace)
            found += [
                Misranking(low, high, worse.name, better.name, abs(margin) > 2)
                for number, (low, high) in enumerate(pairwise([0.0, *gammas, 1.0]))
                if first * (-1) ** number > 0
            ]
    return found


def _true_lead(one: Rewards, other: Rewards) -> float:
    """Count the standard errors by which one is ahead in the true goal."""
    won = one.episodes.succeeded, other.episodes.succeeded
    if won[0] is not None or won[1] is not None:
        rates = [successes(each, True).astype(float) for each in (one, other)]
        if abs(margin := lead(*rates)) > 2:
            return margin
        if min(each.mean() for each in rates) >= 0.5 and (slow := dawdlers_among([one, other])):
            return math.inf if slow[0] is other else -math.inf
    return lead(one.returns(1), other.returns(1))

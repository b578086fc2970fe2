"""The gammas at which the discounted objective prefers a policy with the lower true return."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from gammadoctor.diagnosis.probe.measures import Rewards
from gammadoctor.discount.traces import crossovers


@dataclass(frozen=True)
class Misranking:
    """Between two gammas, `preferred` has the higher discounted return, and `better` the true.

    Attributes:
        clear: Their true returns differ by more than two standard errors.
    """

    low: float
    high: float
    preferred: str
    better: str
    clear: bool


def misrankings(policies: Sequence[Rewards]) -> list[Misranking]:
    found = []
    totals = {each: each.at(1.0, 1.0).returns for each in policies}
    for pair in combinations(policies, 2):
        worse, better = sorted(pair, key=lambda each: totals[each].mean())
        gap = totals[better].mean() - totals[worse].mean()
        error = np.hypot(
            *(totals[each].std() / max(1, len(totals[each]) - 1) ** 0.5 for each in pair)
        )
        if gap <= 1e-12 * abs(totals[better].mean()):
            continue
        lead, gammas = crossovers(worse.mean_trace(), better.mean_trace())
        names = worse.episodes.policy, better.episodes.policy
        for number, (low, high) in enumerate(pairwise([0.0, *gammas, 1.0])):
            if lead * (-1) ** number > 0:
                found.append(Misranking(low, high, *names, bool(gap > 2 * error)))
    return found

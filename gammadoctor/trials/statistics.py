"""Whether one arm's scores beat another's by more than chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

CONFIDENCE = 0.95
LEAST_SEEDS = 3
LEAST_GAIN_SHARE = 0.05

IMPROVED, INCONCLUSIVE, WORSE = "improved", "inconclusive", "worse"


@dataclass(frozen=True)
class Gain:
    """An arm's mean score less the baseline's, with one-sided bounds."""

    mean: float
    lower: float
    upper: float
    verdict: str


def student_t(probability: float, freedom: float) -> float:
    """A quantile above the median. With t = √n tan θ, the density of θ is cos θ to the n-1."""
    angles = np.linspace(0, math.pi / 2, 20_001)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)
    mass = np.append(0, density.cumsum()) / density.sum()
    return math.sqrt(freedom) * math.tan(float(np.interp(2 * probability - 1, mass, angles)))


def least_gain(baseline: Sequence[float]) -> float:
    """A gain smaller than this is not worth calling a cure."""
    return LEAST_GAIN_SHARE * abs(float(np.mean(baseline))) if len(baseline) else 0.0


def gain(
    baseline: Sequence[float | None], arm: Sequence[float | None], arms: int, least: float
) -> Gain:
    """Compare two arms' seeds. One that diverged has no score, and is worse than any that has.

    An arm is better if clearly fewer of its seeds diverge, or if no more do and the rest score
    clearly higher.
    """
    theirs, ours = ([each for each in scores if each is not None] for scores in (baseline, arm))
    found = _welch(theirs, ours, arms, least)
    if len(baseline) < LEAST_SEEDS:
        return Gain(found.mean, -math.inf, math.inf, INCONCLUSIVE)
    saved = len(ours) - len(theirs)
    if saved and _chance_of_a_lead(abs(saved), len(baseline)) <= (1 - CONFIDENCE) / arms:
        return replace(found, verdict=IMPROVED if saved > 0 else WORSE)
    is_contradicted = saved < 0 if found.verdict == IMPROVED else saved > 0
    return replace(found, verdict=INCONCLUSIVE) if is_contradicted else found


def _chance_of_a_lead(lead: int, seeds: int) -> float:
    """Return the most likely that one of two like arms has so many more survivors (Barnard)."""
    counts, rates = np.arange(seeds + 1), np.linspace(0, 1, 201)[:, None]
    ways = np.array([math.comb(seeds, each) for each in range(seeds + 1)], float)
    chances = ways * rates**counts * (1 - rates) ** (seeds - counts)
    leads = counts[:, None] - counts >= lead
    return float(((chances @ leads) * chances).sum(axis=1).max())


def _welch(baseline: Sequence[float], arm: Sequence[float], arms: int, least: float) -> Gain:
    """Welch's bounds, with Bonferroni's correction for the number of arms tried.

    Seeds often agree exactly, at a task's ceiling or floor, and then seem to leave no doubt. But
    where a seed either solves a task or fails it, three in a row happen by chance. So no arm is
    credited with a spread below a tenth of the gap between the two.
    """
    mean = float(np.mean(arm) - np.mean(baseline)) if baseline and arm else math.nan
    if min(len(baseline), len(arm)) < 2:
        return Gain(mean, -math.inf, math.inf, INCONCLUSIVE)
    sizes = np.array([len(baseline), len(arm)])
    spreads = np.maximum([np.std(baseline, ddof=1), np.std(arm, ddof=1)], abs(mean) / 10)
    margin = 0.0
    if spreads.any():
        shares = (spreads / spreads.max()) ** 2 / sizes
        freedom = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
        margin = student_t(1 - (1 - CONFIDENCE) / arms, freedom) * float(
            spreads.max() * shares.sum() ** 0.5
        )
    lower, upper = mean - margin, mean + margin
    return Gain(
        mean, lower, upper, IMPROVED if lower > least else WORSE if upper < -least else INCONCLUSIVE
    )

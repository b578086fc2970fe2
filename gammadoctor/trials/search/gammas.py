"""Chooses the gammas of a sweep, and recommends one from their scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.words import horizon_steps, literal, nines

MOST_GAMMAS = 7
_FIRST = (0.9, 0.99, 0.999)
_LOWEST, _HIGHEST = 0.5, 0.9999
_FINEST = 0.35  # Nines between two gammas that are not worth splitting: horizons 2.2 times apart.
_EPISODES_SEEN = 10  # A horizon of so many episodes weighs all of one nearly alike.
_STANDARD_ERRORS = 3

Scores = Mapping[float, Sequence[float | None]]  # By gamma; None for a seed that diverged.


@dataclass(frozen=True)
class Recommendation:
    """A gamma, the unbroken range around it that did as well as the best, and all that did."""

    gamma: float
    low: float
    high: float
    good: Sequence[float]


def first(usual: float) -> dict[float, str]:
    """Return the gammas to begin with, the user's own first, each with why."""
    others = [each for each in _FIRST if abs(_nines(each) - _nines(usual)) > _FINEST]
    return {
        usual: "The others are judged against it.",
        **{g: f"It looks {horizon_steps(effective_horizon(g))} ahead." for g in others},
    }


def following(scores: Scores, least: float, episode_length: float | None) -> dict[float, str]:
    """Return the gammas that would best mark out the range that does well, each with why."""
    tried, good, found = sorted(scores), _good(scores, least), dict[float, str]()
    if tried[0] in good and tried[0] > _LOWEST:
        found[max(_LOWEST, _gamma(_nines(tried[0]) - 0.5))] = "The lowest so far did well."
    sees_it_all = effective_horizon(tried[-1]) >= _EPISODES_SEEN * (episode_length or math.inf)
    if tried[-1] in good and tried[-1] < _HIGHEST and not sees_it_all:
        found[min(_HIGHEST, _gamma(_nines(tried[-1]) + 1))] = "The highest so far did well."
    gaps = {pair: _nines(pair[1]) - _nines(pair[0]) for pair in pairwise(tried)}
    for low, high in sorted(gaps, key=lambda pair: -round(gaps[pair], 3)):
        if gaps[low, high] > _FINEST and (ends := [literal(g) for g in (low, high) if g in good]):
            found[_gamma((_nines(low) + _nines(high)) / 2)] = (
                f"It lies between {literal(low)} and {literal(high)}, of which "
                f"{'both' if ends[1:] else ends[0]} did well."
            )
    new = [(gamma, why) for gamma, why in found.items() if gamma not in scores]
    return dict(new[: MOST_GAMMAS - len(scores)])


def recommend(scores: Scores, least: float, is_first_beaten: bool = False) -> Recommendation | None:
    """Pick a gamma; None if every seed diverged.

    It is the first, which is the user's own, if that did as well as any. Otherwise it has the
    highest mean less its standard error; of several within the `least` gain of that, the most
    central. `is_first_beaten` says that a trial's own test has found a better one.
    """
    usual, good = next(iter(scores)), _good(scores, least)
    if is_first_beaten:
        good.pop(usual, None)
    if not good:
        return None
    best = usual if usual in good else max(good, key=good.__getitem__)
    below = max((g for g in scores if g < best and g not in good), default=-1)
    above = min((g for g in scores if g > best and g not in good), default=2)
    span = sorted(gamma for gamma in good if below < gamma < above)
    if best != usual:
        middle = (_nines(span[0]) + _nines(span[-1])) / 2
        level = [gamma for gamma in span if good[best] - good[gamma] <= least]
        best = min(level, key=lambda g: (round(abs(_nines(g) - middle), 6), -good[g]))
    return Recommendation(best, span[0], span[-1], sorted(good))


def _good(scores: Scores, least: float) -> dict[float, float]:
    """Find the gammas that no other clearly beats, each with its mean less its standard error."""
    alive = {g: [s for s in own if s is not None] for g, own in scores.items()}
    most = max(map(len, alive.values()))
    means = {g: float(np.mean(own)) for g, own in alive.items() if own and len(own) == most}
    errors = {gamma: _standard_error(alive[gamma]) for gamma in means}
    usual = float(np.median(list(errors.values()) or [0]))  # A few seeds may agree by chance.

    def is_beaten(gamma: float, other: float) -> bool:
        error = math.hypot(max(errors[gamma], usual), max(errors[other], usual))
        return means[other] - means[gamma] > max(least, _STANDARD_ERRORS * error)

    return {g: means[g] - errors[g] for g in means if not any(is_beaten(g, o) for o in means)}


def _standard_error(scores: Sequence[float]) -> float:
    return float(np.std(scores, ddof=1) / len(scores) ** 0.5) if len(scores) > 1 else 0.0


def _nines(gamma: float) -> float:
    return nines(gamma, 5)


def _gamma(count: float) -> float:
    """Return the round gamma with about so many nines: 0.97, 0.997."""
    return round(1 - float(f"{10**-count:.1g}"), 6)

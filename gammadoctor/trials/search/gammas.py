"""Chooses the gammas of a sweep, and recommends one from their scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.words import horizon_steps, literal

MOST_GAMMAS = 7
_FIRST = (0.9, 0.99, 0.999)
_LOWEST, _HIGHEST = 0.5, 0.9999
_FINEST = 0.35  # Nines between two gammas that are not worth splitting: horizons 2.2 times apart.
_EPISODES_SEEN = 10  # A horizon of so many episodes weighs all of one nearly alike.
_STANDARD_ERRORS = 2

Scores = Mapping[float, Sequence[float | None]]  # By gamma; None for a seed that diverged.


@dataclass(frozen=True)
class Recommendation:
    """A gamma, and the unbroken range of those tried that did as well as the best."""

    gamma: float
    low: float
    high: float
    spans_all: bool


def first(usual: float) -> dict[float, str]:
    """Return the gammas to begin with, the user's own first, each with why."""
    others = [each for each in _FIRST if abs(_nines(each) - _nines(usual)) > _FINEST]
    return {
        usual: "The others are judged against it.",
        **{g: f"It looks {horizon_steps(effective_horizon(g))} ahead." for g in others},
    }


def following(scores: Scores, least: float, episode_length: float | None) -> dict[float, str]:
    """Return the gammas that would best mark out the range that does well, each with why."""
    tried, found = sorted(scores), dict[float, str]()
    if (so_far := recommend(scores, least)) is None:
        return found
    low, high = tried.index(so_far.low), tried.index(so_far.high)
    if low == 0 and so_far.low > _LOWEST:
        found[max(_LOWEST, _gamma(_nines(so_far.low) - 0.5))] = "The lowest so far did well."
    sees_it_all = effective_horizon(so_far.high) >= _EPISODES_SEEN * (episode_length or math.inf)
    if so_far.high == tried[-1] and so_far.high < _HIGHEST and not sees_it_all:
        found[min(_HIGHEST, _gamma(_nines(so_far.high) + 1))] = "The highest so far did well."
    for good, poor in ((low, low - 1), (high, high + 1)):
        if 0 <= poor < len(tried) and abs(_nines(tried[good]) - _nines(tried[poor])) > _FINEST:
            found[_gamma((_nines(tried[good]) + _nines(tried[poor])) / 2)] = (
                f"It lies between {literal(tried[good])}, which did well, and "
                f"{literal(tried[poor])}, which did not."
            )
    new = [(gamma, why) for gamma, why in found.items() if gamma not in scores]
    return dict(new[: MOST_GAMMAS - len(scores)])


def recommend(scores: Scores, least: float) -> Recommendation | None:
    """Pick a gamma; None if every seed diverged.

    Where all did as well, it is the first, which is the user's own. Otherwise it has the highest
    mean less its standard error; of several within the `least` gain of that, the most central.
    """
    alive = {g: [s for s in own if s is not None] for g, own in scores.items()}
    if not any(alive.values()):
        return None
    means = {g: float(np.mean(own)) for g, own in alive.items() if own}
    best = max(means, key=lambda g: (len(alive[g]), means[g]))
    errors = {g: _standard_error(own) for g, own in alive.items() if len(own) == len(alive[best])}

    def did_as_well(gamma: float) -> bool:
        return gamma in errors and all(
            means[other] - means[gamma]
            <= max(least, _STANDARD_ERRORS * math.hypot(errors[other], errors[gamma]))
            for other in errors
        )

    poor = [gamma for gamma in scores if not did_as_well(gamma)]
    below = max((g for g in poor if g < best), default=-1)
    above = min((g for g in poor if g > best), default=2)
    good = sorted(gamma for gamma in scores if below < gamma < above)
    if not poor:
        return Recommendation(next(iter(scores)), good[0], good[-1], spans_all=True)
    middle = (_nines(good[0]) + _nines(good[-1])) / 2
    sure = {gamma: means[gamma] - errors[gamma] for gamma in good}
    level = [gamma for gamma in good if max(sure.values()) - sure[gamma] <= least]
    chosen = min(level, key=lambda g: (round(abs(_nines(g) - middle), 6), -means[g]))
    return Recommendation(chosen, good[0], good[-1], spans_all=False)


def _standard_error(scores: Sequence[float]) -> float:
    return float(np.std(scores, ddof=1) / len(scores) ** 0.5) if len(scores) > 1 else 0.0


def _nines(gamma: float) -> float:
    return -math.log10(max(1 - gamma, 1e-5))


def _gamma(nines: float) -> float:
    """Return the round gamma with about so many nines: 0.97, 0.997."""
    return round(1 - float(f"{10**-nines:.1g}"), 6)

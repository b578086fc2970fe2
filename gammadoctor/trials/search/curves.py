"""Reads a run's level from its episodes, and says when one has no hope of overtaking another."""

import math

import numpy as np

from gammadoctor.model.run import Series

STRETCH = 0.15  # Of a run's steps: a level is the mean return over this much.
FIRST_LOOK = 0.35  # No run is given up sooner.
FIRST_LOOK_IF_SLOW = 0.65  # A longer horizon, smaller updates and more exploration all pay late.
_CLEAR_SHARE = 0.15  # Of what the leader gained in all.
_FEWEST_POINTS = 3


def level(curve: Series, end: float, steps: int) -> tuple[float, float]:
    """Return the mean return in the stretch before a step, and its standard error; else NaN."""
    values = curve.values[(curve.steps > end - STRETCH * steps) & (curve.steps <= end)]
    if len(values) < _FEWEST_POINTS:
        return math.nan, math.nan
    return float(values.mean()), float(values.std(ddof=1) / len(values) ** 0.5)


def average(curve: Series) -> float:
    """Return the mean return over all steps; 0 if there is none."""
    weights = np.diff(curve.steps, prepend=0) * np.isfinite(curve.values)
    return float(np.nansum(weights * curve.values) / max(weights.sum(), 1))


def is_losing(own: Series, step: int, leader: Series, steps: int, is_slow: bool) -> bool:
    """Whether a run is clearly behind the leader, and would not catch up at its present pace."""
    if not (FIRST_LOOK_IF_SLOW if is_slow else FIRST_LOOK) <= step / steps <= 1 - STRETCH:
        return False
    (now, noise), (before, _) = (level(own, step - n * STRETCH * steps, steps) for n in (0, 1))
    (theirs, their_noise), (final, _) = (level(leader, end, steps) for end in (step, steps))
    gained = abs(final - np.mean(leader.values[:_FEWEST_POINTS])) if len(leader) else math.nan
    clear = max(2 * math.hypot(noise, their_noise), _CLEAR_SHARE * float(gained))
    pace = (abs(now - before) + now - before) / 2 / (STRETCH * steps)  # NaN stays NaN.
    return bool(now < theirs - clear and now + pace * (steps - step) < final)

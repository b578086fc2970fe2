"""The shape of a return curve. Every test is a ratio, so its scale does not matter."""

import math
from dataclasses import dataclass

import numpy as np

from gammadoctor.diagnosis.curve import quantile
from gammadoctor.model.run import Floats, Ints

SIGNIFICANT = 4.0  # Standard errors. The best of 40 stretches of noise is about 2.2 above the mean.
LEAST_GAIN = 0.22  # Of the return's size. A running mean of 100 episodes drifts by less.
LEAST_CLEAN_GAIN = 0.03
LEAST_FALL = 0.5  # Of what had been gained.
ALL_BUT_LOST = 0.8  # Such a fall counts even where noise leaves it in doubt.


@dataclass(frozen=True)
class _Stretches:
    """The run in equal ranges of steps: each one's mean return, its standard error and its points.

    `noise` is the scatter of a single point.
    """

    means: Floats
    errors: Floats
    counts: Ints
    noise: float


@dataclass(frozen=True)
class Shape:
    """The return's levels, as shares of its largest size, and the tests on them."""

    stretches: _Stretches
    top: int
    opening: float
    start: float
    start_error: float

    @property
    def best(self) -> float:
        return float(self.stretches.means[self.top])

    @property
    def final(self) -> float:
        return float(self.stretches.means[-1])

    @property
    def gain(self) -> float:
        return self.best - self.start

    @property
    def plateau(self) -> bool:
        means = self.stretches.means
        return self.final - float(means[2 * (len(means) - 1) // 3]) < 0.1 * self.gain

    @property
    def rose(self) -> bool:
        means, errors = self.stretches.means, self.stretches.errors
        if self.gain <= SIGNIFICANT * math.hypot(self.start_error, errors[self.top]):
            return False
        share = self.gain / max(abs(self.start), abs(self.best))
        if not LEAST_CLEAN_GAIN <= share < LEAST_GAIN:
            return share >= LEAST_GAIN
        # A return with a large constant part: its rise is small beside that, but clean, and it
        # arrives at a level that it holds. Any bump of a running mean is clean too.
        wander = float((np.maximum.accumulate(means) - means)[: self.top + 1].max())
        held = np.count_nonzero(means >= self.best - 0.1 * self.gain) >= len(means) / 4
        return bool(held) and self.best - self.opening > max(6 * wander, 10 * self.start_error)

    @property
    def collapsed(self) -> bool:
        means, errors, fall = self.stretches.means, self.stretches.errors, self.best - self.final
        certain = fall > SIGNIFICANT * math.hypot(errors[self.top], errors[-1])
        if self.rose:
            # One that has come back from such dips before is judged by its last fifth.
            recovered = means[: np.flatnonzero(means >= self.best - 0.25 * self.gain)[-1] + 1]
            if (np.maximum.accumulate(recovered) - recovered).max() >= 0.8 * fall:
                fall = self.best - float(means[-max(1, len(means) // 5) :].mean())
            return fall >= (LEAST_FALL if certain else ALL_BUT_LOST) * self.gain
        # It may have begun well, from a saved model. A fall from the very start is a stall.
        lasted = int(np.flatnonzero(means >= self.best - 0.25 * abs(fall))[-1]) >= len(means) // 8
        return certain and lasted and fall >= 0.4 * max(abs(self.best), abs(self.final))


def shape_of(steps: Ints, values: Floats) -> Shape:
    scatter = _scatter(values)
    stretches = _stretches(steps, values, scatter)
    means, errors = stretches.means, stretches.errors
    top = int(np.argmax(means - errors))
    # Learning may be over within the first stretch, so the opening is as short as noise allows.
    needed = (10 * stretches.noise / max(float(np.ptp(means)), 1e-9)) ** 2
    count = max(1, min(len(values) // 20, math.ceil(needed)))
    opening = start = float(values[:count].mean())
    error = (float(scatter[: max(8, len(values) // 4)].mean()) / count) ** 0.5
    # The first episodes to end are the short ones, which flatters the start where steps cost.
    fifth = max(1, len(means) // 5)
    if top >= fifth and means[:fifth].mean() < opening:
        start, error = float(means[:fifth].mean()), float(errors[:fifth].max()) / fifth**0.5
    return Shape(stretches, top, opening, start, error)


def without_strays(values: Floats) -> Floats:
    """Pull in the odd freak episode, but not a last point that is off the scale: that is news."""
    if len(values) < 20:
        return values
    share = max(0.005, 1 / (len(values) - 1))
    low, high = quantile(values, share), quantile(values, 1 - share)
    reach = 2 * (high - low)
    clipped = values.clip(low - reach, high + reach)
    ordinary = np.flatnonzero(values >= low - 5 * max(reach, abs(low)))
    clipped[ordinary[-1] + 1 :] = values[ordinary[-1] + 1 :]
    return clipped


def _scatter(values: Floats) -> Floats:
    """Each point's squared scatter, from second differences, which a trend does not enter.

    The largest few are capped, lest a collapse count as noise.
    """
    bends = np.abs(values[2:] - 2 * values[1:-1] + values[:-2])
    bends = np.minimum(bends, quantile(bends, min(0.99, max(0.5, 1 - 3 / len(bends)))))
    return np.asarray(np.concatenate([bends[:1], bends, bends[-1:]]) ** 2 / 6)


def _stretches(steps: Ints, values: Floats, scatter: Floats) -> _Stretches:
    """As many stretches as the noise allows: a smooth curve shows a late fall sooner."""
    noise = float(scatter.mean()) ** 0.5
    for wanted, tolerated in ((40, 0.04), (20, 0.04), (10, 0.09), (5, 1.0)):
        edges = np.linspace(float(steps[0]), float(steps[-1]), wanted + 1)[:-1]
        starts = (
            steps.searchsorted(edges)
            if steps[-1] > steps[0]
            else np.arange(wanted) * len(steps) // wanted
        )
        starts = starts[np.diff(starts, append=len(steps)) > 0]
        counts = np.diff(starts, append=len(steps))
        means = np.add.reduceat(values, starts) / counts
        if noise * (wanted / len(values)) ** 0.5 <= tolerated * np.ptp(means):
            break
    # Returns scatter more as they grow, so a stretch with enough points is judged by its own.
    variances = (np.add.reduceat(scatter, starts) + 4 * noise * noise) / (counts + 4)
    return _Stretches(means, np.sqrt(variances / counts), counts, noise)


def fall_begins(steps: Ints, values: Floats, shape: Shape) -> int:
    """The first step after which the return never came back near its best."""
    stretches, top = shape.stretches, shape.top
    means, noise = stretches.means, stretches.noise
    near_best = means[top] - 0.25 * (means[top] - means[-1])
    last_good = min(int(np.flatnonzero(means >= near_best)[-1]), len(means) - 2)
    begin = int(stretches.counts[: last_good + 1].sum())
    if noise < 0.05 * (means[top] - means[-1]):  # Smooth enough to name the very point.
        good = np.flatnonzero(values[: begin + stretches.counts[last_good + 1]] >= near_best)
        begin = int(good[-1]) + 1 if len(good) else begin
    return int(steps[min(begin, len(steps) - 1)])

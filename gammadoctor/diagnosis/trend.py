"""Whether a measure of progress rose, fell or went nowhere, beyond its noise."""

import math
from itertools import accumulate, pairwise
from statistics import median

import numpy as np

from gammadoctor.diagnosis.curve import Curve
from gammadoctor.diagnosis.noise import Stretches

# Standard errors. The best of 40 stretches of pure noise is about 2.2 above their mean.
SIGNIFICANT = 4.0
# Standard errors. Nine to one, which will do for the direction of a change that is not in doubt.
PROBABLE = 1.3
# Standard errors, for a rise that is small, or that rests on the first point alone.
VERY_SIGNIFICANT = 10.0
# Of the measure's size. Failing runs drift by up to a fifth as their policy narrows.
CLEAR_CHANGE = 0.22
# Of the measure's size. A smaller rise counts if it is steady, as much of a return can be constant.
STEADY_GAIN = 0.1
# Of the measure's size. A rise this small counts only if it is steady, and then held.
HELD_GAIN = 0.03
# Of a change. A steady curve never goes back by more.
STEADY_SETBACK = 0.17
# Of the gain. Within this of its best, a curve is at that level.
NEAR_BEST = 0.25
# Of the gain. With half of it lost, the run is nearer its start than its best.
LOST = 0.5
# Of the gain. Such a fall counts even where noise leaves it in doubt.
ALL_BUT_LOST = 0.8
# Of the run. A level that it began with was its own only if it lasted this long.
LASTING = 0.25
# Of the gain. A last third that adds less is a plateau.
STILL_RISING = 0.1


class Trend:
    """A curve's levels, and the tests on them. Every test is a ratio, so scale does not matter.

    Attributes:
        start: Where it began, or the trough that its first episodes flattered.
        best: The stretch that is most surely high.
    """

    def __init__(
        self, curve: Curve, stretches: Stretches, scale: float | None = None, is_even: bool = False
    ) -> None:
        """Measure a curve.

        Args:
            curve: Its points.
            stretches: Its means.
            scale: The size of a measure whose zero means nothing, such as an ELO.
            is_even: All episodes are equally long, so the first to end flatter nothing.
        """
        self._is_even = is_even
        self.curve, self._stretches, self._scale = curve, stretches, scale
        means, errors = self._means, self._errors = stretches.means, stretches.errors
        sure = [mean - error for mean, error in zip(means, errors, strict=True)]
        self._top = sure.index(max(sure))
        self.start, self._start_error = self._surest_start()
        self.best, self.final = means[self._top], means[-1]
        self.gain = self.best - self.start
        self.rose = self._rose()

    def share(self, one: float, other: float) -> float:
        """Return the change from one level to another, as a share of the measure's size."""
        return (other - one) / (self._scale or max(abs(one), abs(other)) or 1)

    @property
    def best_step(self) -> int:
        return int(self.curve.steps[self._stretches.starts[self._top]])

    @property
    def plateau(self) -> bool:
        return self.final - self._means[self._last_third] < STILL_RISING * self.gain

    @property
    def probably_rose(self) -> bool:
        """Whether it ends far above its start, probably beyond its noise and with no setback."""
        gain = self.final - self.start
        return (
            gain > PROBABLE * math.hypot(self._start_error, self._errors[-1])
            and self.share(self.start, self.final) >= 2 * CLEAR_CHANGE
            and _setback(self._means) < NEAR_BEST * gain
        )

    @property
    def has_slipped(self) -> bool:
        """Whether it ends plainly below its best."""
        error = math.hypot(self._errors[self._top], self._errors[-1])
        return self.best - self.final > max(STILL_RISING * self.gain, SIGNIFICANT / 2 * error)

    @property
    def ends_lower(self) -> bool:
        """Whether it ends plainly below where it began."""
        return self._ends_apart and self.final < self.start

    @property
    def ends_higher(self) -> bool:
        """Whether it ends plainly above where it began, if not beyond all doubt."""
        return self._ends_apart and self.final > self.start

    @property
    def swing(self) -> tuple[float, float] | None:
        """The least and greatest levels, if it surely swung far wider than its ends show."""
        low, high = min(self._means), max(self._means)
        error = max(self._errors[self._means.index(level)] for level in (low, high))
        is_wide = self.share(low, high) > LOST and LOST * (high - low) > abs(
            self.final - self.start
        )
        return (low, high) if is_wide and high - low > 2 * SIGNIFICANT * error else None

    @property
    def ends_elsewhere(self) -> bool:
        """Whether a plot shows its end apart from its start, be that only noise."""
        return abs(self.share(self.start, self.final)) > STEADY_GAIN

    @property
    def _ends_apart(self) -> bool:
        error = math.hypot(self._start_error, self._errors[-1])
        return self.ends_elsewhere and abs(self.final - self.start) > PROBABLE * error

    @property
    def begins_to_rise(self) -> bool:
        """Whether it ends at its best, and its last third is surely a rise."""
        near_best = self.best - self.final <= NEAR_BEST * self.gain
        return near_best and self._is_sure(-1, self._last_third)

    @property
    def collapsed(self) -> bool:
        """Whether it had a good level, and has lost it."""
        means, fall = self._means, self.best - self.final
        is_sure = self._is_sure(self._top, -1)
        if not self.rose:  # It may have begun well, from a saved model.
            lasted = self._last_above(self.best - NEAR_BEST * fall) + 1 >= LASTING * len(means)
            return is_sure and lasted and self.fell_far
        # One that has come back from such a dip before is judged by its last fifth.
        if _setback(means[: self._last_above(self._good) + 1]) >= ALL_BUT_LOST * fall:
            last = means[-self._fifth :]
            fall = self.best - sum(last) / len(last)
        lasting = max(map(min, pairwise(means)))  # One lucky stretch is no level.
        is_lost = fall - (self.best - lasting) >= LOST * (lasting - self.start)
        return (
            is_sure and is_lost and fall >= LOST * self.gain
        ) or fall >= ALL_BUT_LOST * self.gain

    @property
    def fell_far(self) -> bool:
        """Whether it ends far below its best, for the measure's size."""
        return -self.share(self.best, self.final) >= 2 * CLEAR_CHANGE

    @property
    def fell_at_the_last_point(self) -> bool:
        """Whether only one point shows a fall, and that one is not off the scale."""
        values, halfway = self._stretches.values, self.best - LOST * self.gain
        is_alone = min(values[-2], self._means[-2]) > halfway
        return bool(is_alone and values[-1] > self.start - self.gain)

    @property
    def declined(self) -> bool:
        """Whether it slid steadily from an early level to well below where it began."""
        fall = self.best - self.final
        return (
            self._top <= self._last_third / 2
            and self._is_sure(self._top, -1)
            and -self.share(self.start, self.final) >= CLEAR_CHANGE
            and _setback([-mean for mean in self._means[self._top :]]) <= STEADY_SETBACK * fall
        )

    def falls(self) -> list[int]:
        """List the steps at which it surely lost a level that it had reached."""
        found, peak, base = [], 0, self.start
        for number, mean in enumerate(self._means):
            reached = self._means[peak] - base
            drop = self._means[peak] - mean
            error = math.hypot(self._errors[peak], self._errors[number])
            is_clear = -self.share(self._means[peak], mean) >= CLEAR_CHANGE
            if (
                is_clear
                and reached >= LOST * self.gain
                and drop >= max(LOST * reached, SIGNIFICANT * error)
            ):
                found.append(int(self.curve.steps[self._stretches.starts[number]]))
                peak, base = number, min(mean, self.start)
            elif drop < 0:
                peak = number
        return found

    def share_lost(self) -> float:
        """Return the share of the run, since it first did well, that it spent far below that."""
        since = next(
            n for n, mean in enumerate(self._means) if n == self._top or mean >= self._good
        )
        later = self._means[since:]
        return sum(mean <= self.best - LOST * self.gain for mean in later) / len(later)

    def fall_begins(self) -> int:
        """Find the first step after which it never came back near its best."""
        fall, starts, values = (
            self.best - self.final,
            self._stretches.starts,
            self._stretches.values,
        )
        near_best = self.best - NEAR_BEST * fall
        following = [*starts, len(values)][min(self._last_above(near_best) + 1, len(starts) - 1) :]
        begin = following[0]
        if SIGNIFICANT * self._stretches.scatter < NEAR_BEST * fall:  # The very point can be named.
            good = np.flatnonzero(values[: following[1]] >= near_best)
            begin = int(good[-1]) + 1 if len(good) else begin
        return int(self.curve.steps[min(begin, len(values) - 1)])

    @property
    def _good(self) -> float:
        return self.best - NEAR_BEST * self.gain

    @property
    def _fifth(self) -> int:
        return max(1, len(self._means) // 5)

    @property
    def _first_fifth(self) -> tuple[float, float]:
        """Its level, and the error of that."""
        count = self._fifth
        return sum(self._means[:count]) / count, sum(self._errors[:count]) / count

    @property
    def _last_third(self) -> int:
        return 2 * (len(self._means) - 1) // 3

    def _surest_start(self) -> tuple[float, float]:
        """Choose the opening, the first stretch or the first fifth: whichever is most surely low.

        The first episodes to end are few, and the short ones, which flatters them where steps cost.
        """
        levels = [(self._stretches.opening, self._stretches.opening_error)]
        if self._top >= self._fifth:
            levels.append((self._means[0], self._errors[0]))
            is_a_dive = self._is_even and any(self._is_sure(0, n) for n in range(self._fifth))
            if not is_a_dive and self._first_fifth[0] < max(self._means[0], levels[0][0]):
                levels.append(self._first_fifth)
        return min(levels, key=lambda level: level[0] + 2 * level[1])

    def _rose(self) -> bool:
        stretches, means = self._stretches, self._means
        typical_gain = median(means) - self.start
        wander, top_error = stretches.wander, self._errors[self._top]
        # Were it all noise, both ends would be as noisy. If one is calm, the policy has changed.
        if typical_gain > NEAR_BEST * self.gain:
            wander = min(stretches.wanders[0], stretches.wanders[self._top])
        if typical_gain > SIGNIFICANT * self._start_error > 0:
            top_error = min(top_error, max(self._start_error, top_error / 2))
        error = max(math.hypot(self._start_error, top_error), wander)
        # A few points are too few to show their noise, but chance seldom puts them all in order.
        is_in_order = (
            len(stretches.values) < 2 * len(means) and (np.diff(stretches.values) > 0).all()
        )
        level, its_error = self._first_fifth
        rose_later = self.best - level > SIGNIFICANT * max(math.hypot(its_error, top_error), wander)
        is_sure = self.gain > SIGNIFICANT * error or rose_later
        if not (is_sure or (is_in_order and stretches.are_independent)):
            return False
        is_one_point = self.start == stretches.values[0] and stretches.values[1] >= self._good
        if is_one_point and typical_gain < VERY_SIGNIFICANT * error:
            return False
        share = self.share(self.start, self.best)
        if share >= CLEAR_CHANGE or share < HELD_GAIN:
            return share >= CLEAR_CHANGE
        rise = self.best - stretches.opening
        is_steady = _setback(means) < STEADY_SETBACK * rise
        held = sum(mean >= self.best - STILL_RISING * self.gain for mean in means)
        is_held = held >= LASTING * len(means) and self.gain > VERY_SIGNIFICANT * error
        return is_steady and (share >= STEADY_GAIN or is_held)

    def _is_sure(self, higher: int, lower: int) -> bool:
        error = max(math.hypot(self._errors[higher], self._errors[lower]), self._stretches.wander)
        return self._means[higher] - self._means[lower] > SIGNIFICANT * error

    def _last_above(self, level: float) -> int:
        return max((n for n, mean in enumerate(self._means) if mean >= level), default=self._top)


def _setback(means: list[float]) -> float:
    """Return the largest drop from an earlier level."""
    return max(peak - mean for peak, mean in zip(accumulate(means, max), means, strict=True))

"""The few robust measurements that are made on a signal."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gammadoctor.model.diagnosis import Span
from gammadoctor.model.run import Floats, Ints, Series
from gammadoctor.model.signals import Form, SignalName

Mask = NDArray[np.bool_]

LARGEST = 1e150  # Values are held below this, so that their squares stay finite.
_NEIGHBOURS = 24


def quantile(values: Floats, share: float = 0.5) -> float:
    """Return the value at that share of the sorted points, at a tenth of `np.quantile`'s cost."""
    rank = int(share * (len(values) - 1) + 0.5)
    ordered = values.copy()
    ordered.partition(rank)
    return float(ordered[rank])


class Curve:
    """A signal's finite points; there is at least one. Shares of the run count steps."""

    def __init__(self, steps: Ints, values: Floats, form: Form = Form.PLAIN) -> None:
        self.steps, self.values, self.form = steps, values, form
        self.begin, self.end = int(steps[0]), int(steps[-1])
        self.first, self.last = float(values[0]), float(values[-1])
        self._levels: dict[tuple[float, float], float] = {}

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: slice | Mask) -> "Curve":
        return Curve(self.steps[which], self.values[which], self.form)

    def index(self, share: float) -> int:
        """Find the first point at or after a share of the run."""
        if share <= 0:
            return 0
        if self.end == self.begin:
            return min(int(share * len(self)), len(self) - 1)
        step = min(self.begin + int(share * (self.end - self.begin) + 0.5), self.end)
        return int(self.steps.searchsorted(step))

    def part(self, start: float, end: float = 1.0) -> Floats:
        """Return the points between two shares of the run; never none."""
        first = self.index(start)
        return self.values[first : max(first + 1, self.index(end)) if end < 1 else None]

    def level(self, start: float, end: float = 1.0) -> float:
        """Return the median between two shares of the run."""
        if (start, end) not in self._levels:
            self._levels[start, end] = quantile(self.part(start, end))
        return self._levels[start, end]

    @property
    def early(self) -> float:
        """The median of the first tenth."""
        return self.level(0, 0.1)

    @property
    def middle(self) -> float:
        """The median of the middle fifth."""
        return self.level(0.4, 0.6)

    @property
    def late(self) -> float:
        """The median of the last fifth."""
        return self.level(0.8)

    @property
    def final(self) -> float:
        """The median of the last twentieth."""
        return self.level(0.95)

    @property
    def typical(self) -> float:
        return self.level(0)

    @property
    def second_half(self) -> float:
        return self.level(0.5)

    @property
    def quarters(self) -> list[float]:
        return [self.level(start, start + 0.25) for start in (0, 0.25, 0.5, 0.75)]

    @property
    def late_floor(self) -> float:
        """The lower quartile of the second half: what is usual there, between spikes."""
        return quantile(self.part(0.5), 0.25)

    @property
    def late_size(self) -> float:
        """The size that three quarters of the second half's points stay under."""
        return quantile(np.abs(self.part(0.5)), 0.75)

    @cached_property
    def size(self) -> float:
        """The size that nineteen points in twenty stay under."""
        return quantile(np.abs(self.values), 0.95)

    @cached_property
    def highest(self) -> float:
        return float(self.values.max())

    @cached_property
    def lowest(self) -> float:
        return float(self.values.min())

    @property
    def span(self) -> Span:
        return self.begin, self.end

    @property
    def late_span(self) -> Span:
        return int(self.steps[self.index(0.8)]), self.end

    def span_of(self, mask: Mask) -> Span:
        """Return the steps from the first marked point to the last."""
        marked = self.steps[mask]
        return int(marked[0]), int(marked[-1])

    def first_where(self, mask: Mask) -> int:
        """Return the step of the first marked point."""
        return int(self.steps[mask.argmax()])

    def since(self, mask: Mask) -> int | None:
        """Find the step from which `mask` holds at nine points in ten until the end, if it does."""
        held = np.cumsum(mask[::-1])[::-1] >= 0.9 * np.arange(len(mask), 0, -1)
        held &= mask
        return self.first_where(held) if held.any() else None

    def before(self, step: int) -> float:
        """Return the last value before that step, or the first of all."""
        return float(self.values[max(0, int(self.steps.searchsorted(step)) - 1)])

    @cached_property
    def floor(self) -> Floats:
        """For each point, the lower quartile of its neighbours: what is usual between spikes."""
        width = min(_NEIGHBOURS, len(self))
        starts = np.minimum(np.arange(0, len(self), width), len(self) - width)
        blocks = np.sort(self.values[starts[:, None] + np.arange(width)], axis=1)
        return np.repeat(blocks[:, width // 4], width)[: len(self)]

    def spikes(self, ratio: float) -> Mask:
        """Mark the points that are that many times their floor."""
        high = (self.values > ratio * self.floor) & (self.floor > 0)
        high[: high.argmin()] = False  # A curve may well start high.
        return high


Curves = Mapping[SignalName, Curve]


def finite_curve(series: Series, form: Form = Form.PLAIN) -> Curve | None:
    """Make a curve of the finite points, if there are any."""
    if not series.values @ series.values <= LARGEST:
        series = series[np.isfinite(series.values)]
        series.values.clip(-LARGEST, LARGEST, out=series.values)
    return Curve(series.steps, series.values, form) if len(series) else None


def times_it_ends(mask: Mask) -> int:
    """Count the stretches of marked points that came to an end."""
    return int(np.count_nonzero(mask[:-1] > mask[1:]))

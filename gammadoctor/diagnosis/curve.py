"""The few robust measurements that the rules make on a signal."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gammadoctor.model.diagnosis import Span
from gammadoctor.model.run import Floats, Ints
from gammadoctor.model.signals import Form

Mask = NDArray[np.bool_]

LARGEST = 1e150  # Values are held below this, so that their squares stay finite.
_NEIGHBOURS = 24


def quantile(values: Floats, share: float = 0.5) -> float:
    """The value at that share of the sorted points; a tenth of the cost of `np.quantile`."""
    rank = int(share * (len(values) - 1) + 0.5)
    ordered = values.copy()
    ordered.partition(rank)
    return float(ordered[rank])


class Curve:
    """A signal's finite points; there is at least one. Shares of the run count points."""

    def __init__(self, steps: Ints, values: Floats, form: Form = Form.PLAIN) -> None:
        self.steps, self.values, self.form = steps, values, form

    def __len__(self) -> int:
        return len(self.values)

    def part(self, start: float, end: float = 1.0) -> Floats:
        """The points between two shares of the run; never none."""
        first = min(int(start * len(self)), len(self) - 1)
        return self.values[first : max(first + 1, int(end * len(self)))]

    def level(self, start: float, end: float = 1.0) -> float:
        """The median between two shares of the run."""
        return quantile(self.part(start, end))

    @cached_property
    def early(self) -> float:
        return self.level(0, 0.1)

    @cached_property
    def late(self) -> float:
        return self.level(0.8)

    @cached_property
    def highest(self) -> float:
        return float(self.values.max())

    @property
    def first(self) -> float:
        return float(self.values[0])

    @property
    def end(self) -> int:
        return int(self.steps[-1])

    def span(self, start: float = 0.0) -> Span:
        """The steps from a share of the run to its end."""
        return int(self.steps[min(int(start * len(self)), len(self) - 1)]), self.end

    def span_of(self, mask: Mask) -> Span:
        """From the first marked point to the last."""
        marked = self.steps[mask]
        return int(marked[0]), int(marked[-1])

    def since(self, mask: Mask) -> int | None:
        """The step from which `mask` holds at nine points in ten until the end, if it does."""
        held = np.cumsum(mask[::-1])[::-1] >= 0.9 * np.arange(len(mask), 0, -1)
        held &= mask
        return int(self.steps[held.argmax()]) if held.any() else None

    def at(self, step: int) -> float:
        """The last value before that step, or the first of all."""
        return float(self.values[max(0, int(self.steps.searchsorted(step)) - 1)])

    @cached_property
    def floor(self) -> Floats:
        """For each point, the lower quartile of its neighbours: what is usual between spikes."""
        width = min(_NEIGHBOURS, len(self))
        starts = np.minimum(np.arange(0, len(self), width), len(self) - width)
        blocks = np.sort(self.values[starts[:, None] + np.arange(width)], axis=1)
        return np.repeat(blocks[:, width // 4], width)[: len(self)]

    def spikes(self, ratio: float) -> tuple[Mask, int]:
        """Points that many times their floor, and how often the curve came back down from one."""
        high = (self.values > ratio * self.floor) & (self.floor > 0)
        high[: np.argmin(high)] = False  # A curve may well start high.
        return high, int(np.count_nonzero(high[:-1] & ~high[1:]))

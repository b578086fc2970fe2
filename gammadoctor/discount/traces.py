"""Which of several reward sequences wins at which gamma."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from gammadoctor.model.run import Floats

LONGEST_HORIZON = 1e9
_GRID = np.concatenate(  # Where signs are compared: fine near both ends.
    [
        np.geomspace(1e-9, 0.004, 30, endpoint=False),
        np.linspace(0.004, 0.9, 448, endpoint=False),
        1 - 1 / np.geomspace(10, LONGEST_HORIZON, 400),
    ]
)
_BLOCK = 1024
_TIE = 1e-11  # Of the sum of the terms' sizes: what rounding can do.


@dataclass(frozen=True, eq=False)
class Trace:
    """Rewards, then a loop that repeats for ever, if there is one."""

    name: str
    rewards: Floats
    loop: Floats = field(default_factory=lambda: np.empty(0))

    def values(self, gammas: Floats) -> Floats:
        """Its return at each gamma.

        >>> Trace("late", np.array([0.0, 0, 0, 0, 0, 20])).values(np.array([0.5, 0.95])).round(3)
        array([ 0.625, 15.476])
        """
        value = _polynomial(self.rewards, gammas)
        if not self.loop.any():
            return value
        with np.errstate(all="ignore"):
            rounds = -1 / np.expm1(len(self.loop) * np.log(gammas))
            for_ever = gammas ** len(self.rewards) * _polynomial(self.loop, gammas) * rounds
        # Undiscounted, a loop that sums to nothing swings about the mean of its partial sums.
        limit = (
            math.copysign(math.inf, net)
            if (net := math.fsum(self.loop))
            else self.loop.cumsum().mean()
        )
        return np.asarray(value + np.where(gammas < 1, for_ever, limit))

    def first(self, count: int) -> Floats:
        """The rewards of its first steps."""
        rest = np.resize(self.loop if len(self.loop) else 0.0, max(0, count - len(self.rewards)))
        return np.append(self.rewards[:count], rest)

    def after(self, count: int) -> "Trace":
        """What is left once some steps are over."""
        return Trace(
            self.name, self.rewards[count:], np.roll(self.loop, -max(0, count - len(self.rewards)))
        )


@dataclass(frozen=True)
class Reign:
    """A range of gamma, and the traces (by their place) that share the highest return in it."""

    low: float
    high: float
    winners: tuple[int, ...]


def crossovers(a: Trace, b: Trace) -> tuple[int, list[float]]:
    """Who leads at the lowest gammas (1 for a, -1 for b, 0 for a tie), and where the lead changes.

    >>> now, later = Trace("", np.array([10.0])), Trace("", np.array([0.0] * 5 + [20]))
    >>> lead, gammas = crossovers(now, later)
    >>> lead, round(gammas[0], 4)
    (1, 0.8706)
    """
    # Steps on which they agree decide nothing, and a thousand of them would underflow the rest.
    count = max(len(a.rewards), len(b.rewards))
    enough = count + len(a.loop) + len(b.loop)  # Two loops that agree for this long always do.
    firsts = a.first(enough) - b.first(enough)
    differ = np.flatnonzero(firsts)
    if not len(differ):
        return 0, []
    skip = int(differ[0])
    gap = firsts[skip:count]
    loops = [Trace("", np.zeros(len(gap)), each.after(max(count, skip)).loop) for each in (a, b)]
    if np.array_equal(loops[0].first(enough), loops[1].first(enough)):
        loops = [Trace("", gap[:0])] * 2

    def difference(gammas: Floats) -> Floats:
        return _polynomial(gap, gammas) + loops[0].values(gammas) - loops[1].values(gammas)

    size = _polynomial(np.abs(gap), _GRID) + sum(np.abs(each.values(_GRID)) for each in loops)
    values = difference(_GRID)
    clear = np.abs(values) > _TIE * size
    lead = 1 if firsts[skip] > 0 else -1
    gammas, signs = np.append(0, _GRID[clear]), np.append(lead, np.sign(values[clear]))
    change = np.flatnonzero(signs[1:] != signs[:-1])
    low, high = gammas[change], gammas[change + 1]
    for _ in range(45 if len(change) else 0):
        middle = (low + high) / 2
        before = np.sign(difference(middle)) == signs[change]
        low, high = np.where(before, middle, low), np.where(before, high, middle)
    return lead, [float(f"{gamma:.12g}") for gamma in high]


def reigns(traces: Sequence[Trace]) -> list[Reign]:
    """From gamma 0 to 1, who wins."""
    pairs = {
        (i, j): crossovers(a, b)
        for i, a in enumerate(traces)
        for j, b in enumerate(traces)
        if i < j
    }
    edges = sorted({0.0, 1.0, *(gamma for _, gammas in pairs.values() for gamma in gammas)})
    found: list[Reign] = []
    for low, high in pairwise(edges):
        leads = {
            pair: lead * (-1) ** sum(g <= low for g in gammas)
            for pair, (lead, gammas) in pairs.items()
        }
        beaten = {j if lead > 0 else i for (i, j), lead in leads.items() if lead}
        winners = tuple(index for index in range(len(traces)) if index not in beaten)
        if found and (not winners or winners == found[-1].winners):
            found[-1] = Reign(found[-1].low, high, found[-1].winners)
        else:
            found.append(Reign(low, high, winners))
    return found


def _polynomial(rewards: Floats, gammas: Floats) -> Floats:
    """Σ rₜγᵗ in blocks, so that a million steps cost one matrix product."""
    width = max(1, min(_BLOCK, len(rewards)))
    blocks = np.pad(rewards, (0, -len(rewards) % width)).reshape(-1, width)

    def powers(exponents: Floats) -> Floats:
        with np.errstate(under="ignore"):
            table = gammas ** exponents[:, None]
        return np.where(table < 1e-280, 0.0, table)  # Subnormal numbers are very slow.

    within = blocks @ powers(np.arange(width, dtype=float))
    with np.errstate(under="ignore"):
        return np.asarray(
            (within * powers(width * np.arange(len(blocks), dtype=float))).sum(axis=0)
        )

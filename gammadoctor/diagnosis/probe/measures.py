"""What one policy's rewards are like: the facts that hold at any gamma, and those at one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gammadoctor.discount import recurrences
from gammadoctor.discount.traces import Trace
from gammadoctor.model.episodes import Episodes, Flags
from gammadoctor.model.run import Floats, Ints

CLIP = 10.0  # VecNormalize's default.
SPARSE = 0.1  # Of the steps.


@dataclass(frozen=True, eq=False)
class AtGamma:
    """Returns are from an episode's first step; targets are the returns from every step.

    Attributes:
        divisor: What a reward normaliser would come to divide by.
        clipped: The least and greatest size of the rewards that its clip would then cut.
    """

    gamma: float
    returns: Floats
    target_rms: float
    advantage_spread: float
    divisor: float
    clipped_share: float
    clipped: tuple[float, float] | None


def lead(one: Floats, other: Floats) -> float:
    """Count the standard errors by which one sample's mean is above the other's."""
    gap = float(one.mean() - other.mean())
    if abs(gap) <= 1e-9 * abs(one.mean()):
        return 0.0
    # One episode shows nothing of its spread, so it is given the other's.
    spreads = [each.var(ddof=1) for each in (one, other) if len(each) > 1] or [math.inf]
    error = math.sqrt(spreads[0] / len(one) + spreads[-1] / len(other))
    return gap / error if error else math.copysign(math.inf, gap)


class Rewards:
    """One policy's rewards.

    Attributes:
        mention: Its name within a sentence.
        density: The share of steps that pay anything.
        delay: Where rewards are rare, the typical steps until an episode's first.
        prize: The reward of the greatest size.
    """

    def __init__(self, episodes: Episodes, which: str = "") -> None:
        self.mention = f"“{episodes.policy}”" + f" ({which})" * bool(which)
        self.episodes, self.values = episodes, episodes.rewards.clip(-1e100, 1e100)
        self.name, self._returns = episodes.policy, dict[float, Floats]()
        self._terminated = episodes.terminated.astype(float)
        ordered = np.sort(self.values)
        self._sizes = np.sort(np.abs(ordered))
        self.least, self.usual, self.greatest = (
            float(ordered[i]) for i in (0, len(ordered) // 2, -1)
        )
        self.density = np.count_nonzero(ordered) / len(ordered)
        # A prize may stand out from a small cost at every step, as well as from nothing.
        is_prize = np.abs(self.values) > 10 * abs(self.usual)
        is_sparse = (
            0 < is_prize.mean() <= SPARSE and (self.values == self.usual).mean() >= 1 - SPARSE
        )
        self.delay = float(np.median(self.waits_for(is_prize))) if is_sparse else None
        self.prize = max(self.least, self.greatest, key=abs)

    def waits_for(self, is_reached: Flags) -> Ints:
        """For each episode that has one of these steps, return the number of its first."""
        steps, bounds = np.flatnonzero(is_reached), self.episodes.bounds
        owners, firsts = np.unique(bounds.searchsorted(steps, "right") - 1, return_index=True)
        return np.asarray(steps[firsts] - bounds[owners])

    @cached_property
    def mean_length(self) -> float:
        return float(self.episodes.lengths.mean())

    @cached_property
    def lasts(self) -> Floats:
        """The reward of each episode's last step."""
        return self.values[self.episodes.bounds[1:] - 1]

    @cached_property
    def paid_share(self) -> float:
        """The share of steps with a positive reward, leaving out each episode's last."""
        paid = np.count_nonzero(self.values > 0) - np.count_nonzero(self.lasts > 0)
        return float(paid / max(1, len(self.values) - len(self.episodes)))

    @cached_property
    def costs(self) -> bool:
        """Whether going on costs anything, leaving out each episode's last step."""
        return bool(np.count_nonzero(self.values < 0) > np.count_nonzero(self.lasts < 0))

    @cached_property
    def trace(self) -> Trace:
        return self.trace_of(self.name, self.values)

    def trace_of(self, name: str, values: Floats) -> Trace:
        """Average the first episodes' values by step. That trace's return is their mean return."""
        count = int(self.episodes.bounds.searchsorted(len(values)))
        return Trace(
            name, np.bincount(self.episodes.steps[: len(values)], values).astype(float) / count
        )

    def returns_of(self, values: Floats, gamma: float) -> Floats:
        """Discount the first episodes' values as if they were their rewards."""
        bounds = self.episodes.bounds
        return recurrences.returns(values, bounds[bounds <= len(values)], float(gamma))[0]

    def only(self, kept: Flags, which: str = "") -> "Rewards":
        """Keep some episodes. `which` says what they share."""
        return self if kept.all() else Rewards(self.episodes.only(kept), which)

    def returns(self, gamma: float) -> Floats:
        """Return each episode's return from its first step."""
        if gamma not in self._returns:
            self._keep(gamma, self.returns_of(self.values, gamma))
        return self._returns[gamma]

    def at(self, gamma: float, lam: float) -> AtGamma:
        bounds = self.episodes.bounds
        returns, mean, rms = recurrences.returns(self.values, bounds, float(gamma))
        self._keep(gamma, returns)
        divisor = recurrences.normaliser_scale(self.values, bounds, float(gamma))
        cut = self._sizes[self._sizes.searchsorted(CLIP * divisor, "right") :]
        clipped = (float(cut[0]), float(cut[-1])) if len(cut) else None
        spread = self._spread(gamma, lam, mean)
        return AtGamma(gamma, returns, rms, spread, divisor, len(cut) / len(self.values), clipped)

    def sweep(self, gammas: Floats, lambdas: tuple[float, ...]) -> tuple[Floats, Floats]:
        """The targets' RMS at each gamma, and the advantages' spread at each (λ, gamma)."""
        rows = []
        for gamma in gammas.tolist():
            _, mean, rms = recurrences.returns(self.values, self.episodes.bounds, gamma)
            rows.append([rms, *(self._spread(gamma, lam, mean) for lam in lambdas)])
        table = np.array(rows).T
        return table[0], table[1:]

    def _keep(self, gamma: float, returns: Floats) -> None:
        """Keep those of the latest gamma, and the undiscounted ones."""
        self._returns = {k: v for k, v in self._returns.items() if k == 1} | {gamma: returns}

    def _spread(self, gamma: float, lam: float, value: float) -> float:
        bounds = self.episodes.bounds
        return recurrences.advantage_spread(
            self.values, bounds, self._terminated, float(gamma), float(lam), value
        )

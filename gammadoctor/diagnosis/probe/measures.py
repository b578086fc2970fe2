"""What one policy's rewards are like: the facts that hold at any gamma, and those at one."""

from dataclasses import dataclass

import numpy as np

from gammadoctor.discount import recurrences
from gammadoctor.discount.traces import Trace
from gammadoctor.model.episodes import Episodes
from gammadoctor.model.run import Floats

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


class Rewards:
    """Attributes:
    density: The share of steps that pay anything.
    delay: Where rewards are rare, the typical steps until an episode's first.
    """

    def __init__(self, episodes: Episodes) -> None:
        self.episodes, self.values = episodes, episodes.rewards.clip(-1e100, 1e100)
        self._terminated = episodes.terminated.astype(float)
        ordered = np.sort(self.values)
        self._sizes = np.sort(np.abs(ordered))
        self.least, self.usual, self.greatest = (
            float(ordered[i]) for i in (0, len(ordered) // 2, -1)
        )
        self.density = np.count_nonzero(ordered) / len(ordered)
        # A prize may stand out from a small cost at every step, as well as from nothing.
        prizes = np.flatnonzero(np.abs(self.values) > 10 * abs(self.usual))
        self.delay: float | None = None
        if (
            0 < len(prizes) <= SPARSE * len(ordered)
            and (self.values == self.usual).mean() >= 1 - SPARSE
        ):
            owners, firsts = np.unique(
                episodes.bounds.searchsorted(prizes, "right") - 1, return_index=True
            )
            self.delay = float(np.median(prizes[firsts] - episodes.bounds[owners]))

    def at(self, gamma: float, lam: float) -> AtGamma:
        bounds = self.episodes.bounds
        returns, mean, rms = recurrences.returns(self.values, bounds, float(gamma))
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

    def mean_trace(self) -> Trace:
        """The mean reward of each step, whose return at any gamma is the mean return."""
        episodes = self.episodes
        steps = np.arange(len(self.values)) - np.repeat(episodes.bounds[:-1], episodes.lengths)
        return Trace(episodes.policy, np.bincount(steps, self.values).astype(float) / len(episodes))

    def _spread(self, gamma: float, lam: float, value: float) -> float:
        bounds = self.episodes.bounds
        return recurrences.advantage_spread(
            self.values, bounds, self._terminated, float(gamma), float(lam), value
        )

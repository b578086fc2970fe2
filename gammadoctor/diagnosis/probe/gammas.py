"""The range of gamma that a probe's delays and rankings allow."""

from collections.abc import Sequence
from dataclasses import dataclass

from gammadoctor.diagnosis.probe.lures import Lure, Way
from gammadoctor.discount.horizon import least_gamma

KEPT_WEIGHT = 0.1  # Of a delayed reward.
# Any task is misjudged by a learner that looks only a step or two ahead.
LEAST_BOUND = 0.5


@dataclass(frozen=True)
class Bound:
    """`reason` says what happens beyond it."""

    gamma: float
    reason: str


@dataclass(frozen=True)
class GammaRange:
    low: Bound | None
    high: Bound | None

    @property
    def is_empty(self) -> bool:
        return self.high is not None and self.high.gamma <= (self.low.gamma if self.low else 0)


def allowed(delay: float | None, lures: Sequence[Lure]) -> GammaRange:
    lows, highs = [], []
    if delay:
        reason = f"a reward {delay:,.0f} steps away keeps under {KEPT_WEIGHT:.0%} of its weight"
        lows.append(Bound(least_gamma(delay, KEPT_WEIGHT), reason))
    for lure in (each for each in lures if each.is_sure and each.is_clear(1)):
        for low, high in lure.ranges:
            bad, good = lure.leaders(1 if high == 1 else (low + high) / 2)
            reason = f"{bad.mention} beats {good.mention}"
            how = (
                ", which earns more undiscounted"
                if lure.way == Way.IMPATIENCE
                else f" by {lure.way}"
            )
            if high == 1:
                highs.append(Bound(low, reason + how))
            elif lure.is_clear((low + high) / 2):
                lows.append(Bound(high, reason + how))
    return GammaRange(
        max((e for e in lows if e.gamma >= LEAST_BOUND), key=lambda e: e.gamma, default=None),
        min(highs, key=lambda each: each.gamma, default=None),
    )

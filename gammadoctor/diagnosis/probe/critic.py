"""Sets a critic's values beside the returns that its policy really earned."""

from dataclasses import dataclass

import numpy as np

from gammadoctor.discount import recurrences
from gammadoctor.model.episodes import Episodes
from gammadoctor.model.run import Floats


@dataclass(frozen=True, eq=False)
class Critique:
    """By step. Beyond a time limit, what is `earned` is taken from the critic, as in training."""

    predicted: Floats
    earned: Floats

    @property
    def bias(self) -> float:
        return float(self.predicted.mean() - self.earned.mean())

    @property
    def explained_variance(self) -> float | None:
        variance = self.earned.var()
        return float(1 - (self.earned - self.predicted).var() / variance) if variance else None


def of(episodes: Episodes, gamma: float) -> Critique | None:
    """Judge the critic as if it were for this gamma; None if the policy has none."""
    if len(episodes.values) != len(episodes.rewards) + len(episodes):
        return None
    ends = episodes.bounds[1:] + np.arange(len(episodes))
    beyond = np.where(episodes.terminated, 0.0, episodes.values[ends])
    earned = recurrences.returns_to_go(episodes.rewards, episodes.bounds, float(gamma), beyond)
    return Critique(np.delete(episodes.values, ends), earned)

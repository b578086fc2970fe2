"""The episodes that one policy played in a probe."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from gammadoctor.model.run import Floats, Ints

Flags = np.typing.NDArray[np.bool_]


class PolicyKind(StrEnum):
    RANDOM = "random"
    FUNCTION = "function"
    GREEDY = "greedy"  # A saved model's likeliest action.
    SAMPLED = "sampled"
    LAZY = "lazy"  # One action throughout.
    GAUSSIAN = "gaussian"
    SQUASHED = "squashed"

    @property
    def is_named(self) -> bool:
        """Whether the user asked for it, and it plays the whole number of episodes."""
        return self not in (self.LAZY, self.GAUSSIAN, self.SQUASHED)


@dataclass(frozen=True, eq=False)
class Episodes:
    """At least one episode, with raw rewards laid end to end. Every policy's nth has one seed.

    Attributes:
        bounds: Where each episode begins, then where the last one ends.
        terminated: For each episode; `truncated` is by a time limit, `cut` by the probe's caps.
        observations: Rows of mean, standard deviation, least and greatest, by dimension.
        succeeded: For each episode; None if its `info` never said.
        fingerprints: For each episode, a number that differs if its observations do.
        info: The numbers in each step's `info`, for as many of the first steps as they are long.
        values: A critic's, for each step and then one more for each episode's end.
    """

    policy: str
    rewards: Floats
    bounds: Ints
    terminated: Flags
    cut: Flags
    observations: Floats
    kind: PolicyKind = PolicyKind.RANDOM
    succeeded: Flags | None = None
    fingerprints: Floats = field(default_factory=lambda: np.empty(0))
    info: Mapping[str, Floats] = field(default_factory=dict)
    values: Floats = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def truncated(self) -> Flags:
        return ~(self.terminated | self.cut)

    @property
    def steps(self) -> Ints:
        """Each step's number within its episode."""
        return np.arange(len(self.rewards)) - np.repeat(self.bounds[:-1], self.lengths)

    def only(self, kept: Flags) -> "Episodes":
        """Keep the rewards and endings of some episodes."""
        return replace(
            self,
            rewards=self.rewards[np.repeat(kept, self.lengths)],
            bounds=np.append(0, self.lengths[kept].cumsum()),
            terminated=self.terminated[kept],
            cut=self.cut[kept],
            succeeded=None if self.succeeded is None else self.succeeded[kept],
            fingerprints=np.empty(0),
            info={},
            values=np.empty(0),
        )

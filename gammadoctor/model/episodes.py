"""What a probe recorded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gammadoctor.model.environment import Environment
from gammadoctor.model.run import Floats, Ints


@dataclass(frozen=True, eq=False)
class Episodes:
    """One policy's episodes, at least one, with their raw rewards laid end to end.

    Attributes:
        bounds: Where each episode begins, then where the last one ends.
        terminated: For each episode; `truncated` is by a time limit, `cut` by the probe's caps.
        observations: Rows of mean, standard deviation, least and greatest, by dimension.
    """

    policy: str
    rewards: Floats
    bounds: Ints
    terminated: np.typing.NDArray[np.bool_]
    cut: np.typing.NDArray[np.bool_]
    observations: Floats

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def truncated(self) -> np.typing.NDArray[np.bool_]:
        return ~(self.terminated | self.cut)


@dataclass(frozen=True, eq=False)
class Recording:
    """A probe's result. After an error it holds the episodes that had ended.

    Attributes:
        played: By policy, the random one first; a policy that ended no episode is left out.
        step_seconds: The environment's own `dt`, if it has one.
        images: Whether its observations hold images.
        details: The user's traceback, and the end of what the environment printed.
    """

    environment: Environment
    played: Sequence[Episodes]
    step_seconds: float | None = None
    notices: Sequence[str] = ()
    error: str = ""
    details: str = ""
    images: bool = False

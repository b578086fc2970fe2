"""The form of a cause. Each lives in a file of its own under `causes/`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from gammadoctor.diagnosis.case import Case
from gammadoctor.model.diagnosis import Span
from gammadoctor.model.run import Value
from gammadoctor.model.signals import SignalName

# How firmly evidence points to a cause.
CERTAIN, STRONG, LIKELY, POSSIBLE = 4, 3, 2, 1


@dataclass(frozen=True)
class Sighting:
    """A cause's evidence in one run.

    Attributes:
        onset: When it first showed, if not at the beginning of `steps`.
        critical: It ruins the run even if the return has yet to show it.
    """

    evidence: str
    steps: Span
    strength: int
    signal: SignalName
    onset: int | None = None
    critical: bool = False

    @property
    def began(self) -> int:
        return self.steps[0] if self.onset is None else self.onset


@dataclass(frozen=True)
class Remedy:
    """A fix before it is fitted to a library. Settings that the library lacks are left out."""

    id: str
    title: str
    reason: str
    changes: Mapping[str, Value] = field(default_factory=dict)
    changes_objective: bool = False


@dataclass(frozen=True)
class Cause:
    """One way in which training fails. The window and the manual show these same words.

    Attributes:
        clause: Ends the verdict: 'PPO_8 collapsed at 221k steps: <clause>'.
        looks_for: The rule, in words.
        explains: Causes that are mere symptoms when they show after this one.
    """

    id: str
    title: str
    clause: str
    looks_for: str
    why: str
    look_alikes: str
    detect: Callable[[Case], Sighting | None]
    prescribe: Callable[[Case], Iterable[Remedy]]
    explains: tuple[str, ...] = ()

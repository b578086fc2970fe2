"""The form of a cause and of its remedies. Each cause has a file of its own under `causes/`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.run import Value
from gammadoctor.model.signals import SignalName


class Way(Enum):
    UP = auto()
    DOWN = auto()
    TO = auto()  # The value itself is the point, as with a switch.


@dataclass(frozen=True)
class Change:
    """A new value for one setting.

    Attributes:
        if_unsaved: Whether the symptoms show that this value lies the right way from the one in
            force, even where that is not saved.
    """

    name: str
    way: Way
    value: Value
    if_unsaved: bool = False


@dataclass(frozen=True)
class Remedy:
    """A fix before it has passed the gate. One with no changes lies in the user's own code.

    Attributes:
        in_words: Stands for the changes where the values in force are unknown: 'to a third'.
    """

    id: str
    title: str
    reason: str
    changes: Sequence[Change] = ()
    changes_objective: bool = False
    in_words: str = ""


@dataclass(frozen=True)
class Cause:
    """One way in which training fails. The window and the manual show these same words.

    Attributes:
        clause: Ends the verdict: 'PPO_8 collapsed at 221k steps: <clause>'.
        explains: Causes that are mere consequences when they show after this one.
        ruled_out_by: The signals that would show it. With these logged, silence rules it out.
    """

    id: str
    title: str
    clause: str
    why: str
    look_alikes: str
    prescribe: Callable[[Examination], Iterable[Remedy]]
    explains: tuple[str, ...] = ()
    ruled_out_by: tuple[SignalName, ...] = ()

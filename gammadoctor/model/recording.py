"""All that a probe recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gammadoctor.model.environment import Environment
from gammadoctor.model.episodes import Episodes
from gammadoctor.model.run import Value


@dataclass(frozen=True)
class Input:
    """One number of an observation, with its declared bounds."""

    name: str
    kind: Literal["number", "index", "pixel"]
    low: float
    high: float


@dataclass(frozen=True)
class Replays:
    """How one seeded episode differed when it was played again after others.

    Attributes:
        input: What first differed, at `step`: an input by its place, 'reward' or 'end'.
        values: Two that it had there.
    """

    kind: Literal["none", "leak", "unknown"]
    step: int = 0
    input: int | str = 0
    values: Sequence[float] = ()


@dataclass(frozen=True)
class Checks:
    """The tests of the environment's code. Each is None if it was not made.

    Attributes:
        overwriting: 'step' and 'reset' if they change an earlier observation; 'action'.
        gymnasium: What its checker said.
    """

    replays: Replays | None = None
    overwriting: Sequence[str] | None = None
    gymnasium: Sequence[str] | None = None


@dataclass(frozen=True)
class SavedModel:
    """A checkpoint that was played.

    Attributes:
        was_wrapped: It was trained under VecNormalize; None if its file cannot show that.
        normaliser: The file of the statistics that it was played with.
        passed_over: The files of statistics that were found, and did not fit or were too many.
        last_inputs: What its network last saw in training, a row for each environment.
    """

    name: str
    algorithm: str
    gamma: float
    was_wrapped: bool | None
    normaliser: str
    passed_over: Sequence[str]
    last_inputs: Sequence[Sequence[float]]


@dataclass(frozen=True)
class PlayedOn:
    """More random play, after episodes that were all alike. It ends with the first that is not."""

    episodes: int
    steps: int
    found: bool


@dataclass(frozen=True)
class Trained:
    """What the user's command, or their run, showed of how the environment is trained on.

    Attributes:
        project: The folder of the command's `words`.
        copies: The trainer's vector environment copies each observation.
        logs: The folder that it logs to.
    """

    words: Sequence[str] = ()
    project: str = ""
    settings: Mapping[str, Value] = field(default_factory=dict)
    copies: bool = False
    logs: str = ""


@dataclass(frozen=True, eq=False)
class Recording:
    """A probe's result. After an error it holds the episodes that had ended.

    Attributes:
        played: By policy: the random one, the user's, then the lazy and fresh ones. A policy that
            ended no episode is left out.
        step_seconds: The environment's own `dt`, if it has one.
        details: The user's traceback, and the end of what the environment printed.
        layers: The names of its wrappers, outermost first, and then its own.
        action_bounds: The least and greatest of each continuous action.
        failures: By lazy or fresh policy, the error that only it met.
        max_steps: Where an episode that goes on is cut.
        sources: The files of the user's own code that were imported.
    """

    environment: Environment
    played: Sequence[Episodes]
    step_seconds: float | None = None
    notices: Sequence[str] = ()
    error: str = ""
    details: str = ""
    layers: Sequence[str] = ()
    inputs: Sequence[Input] = ()
    action_bounds: Sequence[tuple[float, float]] = ()
    checks: Checks = Checks()
    models: Sequence[SavedModel] = ()
    played_on: PlayedOn | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    max_steps: int = 0
    trained: Trained = Trained()
    sources: Sequence[str] = ()

    @property
    def images(self) -> bool:
        return any(each.kind == "pixel" for each in self.inputs)

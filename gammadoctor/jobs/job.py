"""What a job is made of, as it is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from gammadoctor.folders import jobs_folder
from gammadoctor.model.environment import Environment
from gammadoctor.model.run import Value
from gammadoctor.runtime.slurm import Cluster

BASELINE = "baseline"


class Way(StrEnum):
    """How a value gets into a command."""

    PLACEHOLDER = "placeholder"
    FLAG = "flag"
    SWITCH = "switch"  # A flag with no value, which is there or not.
    OVERRIDE = "override"  # Hydra's.
    YAML = "yaml"


@dataclass(frozen=True)
class Edit:
    """One value, under the command's own name for it. Only an edit of YAML has a `file`."""

    way: Way
    name: str
    value: Value = None
    file: str = ""


@dataclass(frozen=True)
class Arm:
    """One configuration: the baseline with some changes.

    Attributes:
        edits: What makes the changes in a command.
        hooked: The changes that are made inside the command's Python process instead.
        code: The command or the lines that would make the changes permanent.
    """

    name: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    edits: Sequence[Edit] = ()
    hooked: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "edits": [Edit(**each) for each in data.get("edits", ())]})


@dataclass(frozen=True)
class Options:
    """What a command can be told.

    Attributes:
        flags: From its --help: each flag, and whether it takes a value.
        overrides: Hydra's configuration, by dotted path.
        files: The text of each YAML file that it reads, by its absolute path.
        parsed: The value that argparse gave each flag, be it only its default.
    """

    flags: Mapping[str, bool] = field(default_factory=dict)
    overrides: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    parsed: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Command:
    """The user's own training command, and what a rehearsal showed of it.

    Attributes:
        base: What every run is given: the settings that the user asked for.
        steps: The edits that give every run the steps that the user asked for.
        seed: The edits that set the seed, less their value.
        library: As a diagnosis names it; empty for a home-made trainer.
        model: Where an SB3 script builds its model; empty for any other trainer.
        variable: What the script calls that model.
        scheduled: The settings that follow a schedule there.
        fixed: The settings that cannot be changed there.
        is_limited: Its length is not its own, so it is ended where the baseline would end.

    The rest are as in the worker's `CommandSpec`.
    """

    words: Sequence[str]
    project: str
    variables: Mapping[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    base: Arm = field(default_factory=lambda: Arm(BASELINE))
    steps: Sequence[Edit] = ()
    seed: Sequence[Edit] = ()
    library: str = ""
    model: str = ""
    variable: str = "model"
    scheduled: Sequence[str] = ()
    fixed: Sequence[str] = ()
    device: str = ""
    calls: int = 0
    stretch: float = 1.0
    is_limited: bool = False

    @property
    def sb3(self) -> bool:
        return bool(self.model)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        parts = {"options": Options(**data["options"]), "base": Arm.from_json(data["base"])}
        edits = {name: [Edit(**each) for each in data[name]] for name in ("steps", "seed")}
        return cls(**{**data, **parts, **edits})


@dataclass(frozen=True)
class Origin:
    """The user's run that a job began from, with its curve of `signal`, thinned."""

    path: str
    name: str
    attempt: int
    signal: str
    steps: Sequence[float]
    values: Sequence[float]
    diverged: bool


class Showed(StrEnum):
    """What came of a candidate, against the one that it came from."""

    NOTHING_YET = ""
    MEASURED = "measured"  # The baseline, and each gamma of a sweep.
    BETTER = "better"
    ALIKE = "alike"
    WORSE = "worse"
    DROPPED = "stopped early"
    DIVERGED = "diverged"
    FAILED = "could not be tested"


@dataclass(frozen=True)
class Candidate:
    """A configuration that a search tries.

    Attributes:
        why: A sentence on what led to it.
        idea: Names the step that was taken, such as 'gamma up'.
        parent: The name of the candidate that the step was taken from.
        steps: What its runs took, together.
        scores: One for each seed, or None if it diverged. Of a dropped run, its latest level.
        noise: The standard error of a score, from its own episodes.
        average: Its return over all of its training, which is lower if it learned late.
        remark: Its diagnosis, or its error.
    """

    arm: Arm
    seeds: Sequence[int]
    why: str = ""
    idea: str = ""
    parent: str = ""
    showed: Showed = Showed.NOTHING_YET
    steps: int = 0
    scores: Sequence[float | None] = ()
    noise: float = 0.0
    average: float = 0.0
    remark: str = ""

    @property
    def score(self) -> float | None:
        found = [each for each in self.scores if each is not None]
        return sum(found) / len(found) if found else None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "arm": Arm.from_json(data["arm"]), "showed": Showed(data["showed"])})


@dataclass(frozen=True)
class Search:
    """A job's search for a fix or for a gamma. Its `arms` stay empty until that has ended.

    Attributes:
        budget: In runs of the baseline's length.
        offered: The fixes that the user's run or a probe suggested, which are tried first.
    """

    budget: int
    offered: Sequence[Arm] = ()
    tried: Sequence[Candidate] = ()

    @property
    def steps_used(self) -> int:
        return sum(each.steps for each in self.tried)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            data["budget"],
            [Arm.from_json(each) for each in data["offered"]],
            [Candidate.from_json(each) for each in data["tried"]],
        )


@dataclass(frozen=True)
class Job:
    """A corrected run (`train`), a trial (`cure`) or a gamma `sweep`.

    Attributes:
        environment: For a `command`, only its name, if that is known.
        settings: The baseline's. For the built-in trainer they are complete.
        steps: Of each run; 0 if a command has not shown how long it trains.
        cwd: Where it was launched, which is where `module:Id` is looked for.
        least_gain: In units of return; by default, a share of the baseline's.
        planning: Arms are still to be found, by its `search`, or by diagnosing the baseline.
        stands_in_for: The trainer of the `origin`, if the built-in one is not that.
        host: The server that it runs on, whose `python` and `devices` these are; empty for here.
        project_is_there: The command's project is a folder of that server.
    """

    kind: str
    environment: Environment
    settings: Mapping[str, Any]
    arms: Sequence[Arm]
    steps: int
    seeds: Sequence[int]
    python: str
    cwd: str = ""
    devices: Sequence[str] = ("cpu",)
    device_reason: str = ""
    cluster: Cluster | None = None
    evaluation_episodes: int = 20
    least_gain: float | None = None
    planning: bool = False
    notes: Sequence[str] = ()
    id: str = ""
    created: float = 0.0
    command: Command | None = None
    origin: Origin | None = None
    stands_in_for: str = ""
    search: Search | None = None
    host: str = ""
    project_is_there: bool = False

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Read any version. Each has only added fields."""
        parts = {
            "environment": Environment(**data["environment"]),
            "arms": [Arm.from_json(each) for each in data["arms"]],
            "cluster": data["cluster"] and Cluster(**data["cluster"]),
            "command": data.get("command") and Command.from_json(data["command"]),
            "origin": data.get("origin") and Origin(**data["origin"]),
            "search": data.get("search") and Search.from_json(data["search"]),
        }
        return cls(**{**data, **parts})

    @property
    def folder(self) -> Path:
        return jobs_folder() / self.id

    @property
    def name(self) -> str:
        """What Slurm knows it by."""
        return f"gammadoctor-{self.id}"

    @property
    def tried(self) -> Sequence[Candidate]:
        return self.search.tried if self.search else ()

    def having_tried(self, tried: Sequence[Candidate]) -> Self:
        assert self.search
        return replace(self, search=replace(self.search, tried=tried))

    def runs(self) -> list[tuple[Arm, int, Path]]:
        """List the search's runs, then the arms', so that each keeps its place as more come."""
        planned = [*((c.arm, c.seeds) for c in self.tried), *((a, self.seeds) for a in self.arms)]
        arms = {(arm.name, seed): arm for arm, seeds in planned for seed in seeds}
        folder = self.folder / "runs"
        return [(arm, seed, folder / name / f"seed-{seed}") for (name, seed), arm in arms.items()]

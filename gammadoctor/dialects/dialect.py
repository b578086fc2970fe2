"""The form in which a library is described."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum

from gammadoctor.model.run import Floats, Run, Series, Value
from gammadoctor.model.settings import Settings
from gammadoctor.model.signals import Form, Name

SAC_FAMILY = ("SAC", "TQC", "CrossQ")  # Those with a temperature.
OFF_POLICY = frozenset({*SAC_FAMILY, "TD3", "DDPG", "TD3/DDPG", "DQN", "QRDQN", "C51"})


@dataclass(frozen=True)
class Axis:
    """What a run's steps count, and how to get there from the steps that were logged."""

    unit: str = "steps"
    convert: Callable[[Series], Floats] | None = None


AxisOf = Callable[[Run, Settings], Axis]


@dataclass(frozen=True)
class Tag:
    """One way in which a library logs a signal.

    Attributes:
        pattern: A regular expression for the whole tag.
        factor: Multiplies the logged value.
        per: A setting that the library multiplied the value by.
        only: The algorithms for which the tag means this; all if empty.
        axis: For a tag that counts other steps than the rest of the log.
    """

    pattern: str
    factor: float = 1.0
    per: str = ""
    form: Form = Form.PLAIN
    only: tuple[str, ...] = ()
    axis: AxisOf | None = None


class Syntax(Enum):
    """How settings are written: the format of one, and what separates two."""

    KEYWORDS = ("{name}={value}", ", ")
    ASSIGNMENTS = ("{name} = {value}", "\n")
    FLAGS = ("--{name}={value}", " ")
    OVERRIDES = ("{name}:{value}", " ")
    YAML = ("{name}: {value}", "\n")


@dataclass(frozen=True)
class Spelling:
    """How a fix is written for a library.

    Attributes:
        frame: Holds the settings at {settings}; it may name the {algorithm}.
        names: The library's name for each setting that it has. Dots nest in YAML.
        off_policy: The names that differ for off-policy algorithms.
        recipes: Code for the changes that are more than a setting; it may use {gamma}, {value}
            and, for a library without a normaliser, the {scale} that would do its work.
    """

    syntax: Syntax
    frame: str
    names: Mapping[str, str]
    off_policy: Mapping[str, str] = field(default_factory=dict)
    recipes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dialect:
    """One library.

    Attributes:
        fingerprints: It wrote the log if every pattern of one of these matches some tag.
        algorithms: (algorithm, pattern) pairs; the first pattern that matches a tag decides.
        signals: For each signal, the ways it may be logged, best first.
        keys: Where its saved settings differ from the common names: endings of dotted paths.
        defaults: The library's own, by algorithm; "" holds those of all.
        derive: Settings that follow from others.
        how_to_log: For a signal that it can be made to log.
        launchers: Other spellings, for runs whose settings were found in all of these files.
        drops_nan: It leaves out non-finite values, so that a diverged loss just stops.
        users_add_tags: Scripts commonly log their own returns beside its tags.
    """

    name: str
    fingerprints: tuple[tuple[str, ...], ...]
    signals: Mapping[Name, tuple[Tag | str, ...]]
    spelling: Spelling
    algorithms: tuple[tuple[str, str], ...] = ()
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    defaults: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    derive: Callable[[Settings], Settings] = lambda _: {}
    axis: AxisOf = lambda *_: Axis()
    how_to_log: Mapping[Name, str] = field(default_factory=dict)
    launchers: Mapping[frozenset[str], Spelling] = field(default_factory=dict)
    drops_nan: bool = False
    users_add_tags: bool = False

    def defaults_for(self, algorithm: str | None) -> dict[str, Value]:
        return {**self.defaults.get("", {}), **self.defaults.get(algorithm or "", {})}


def same(names: str) -> dict[str, str]:
    """The settings that a library calls what we do."""
    return {name: name for name in names.split()}

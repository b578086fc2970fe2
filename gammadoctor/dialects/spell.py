"""Writes a fix the way the user's library takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from gammadoctor.model.algorithms import Algorithm
from gammadoctor.model.run import Value
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.words import literal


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


@dataclass(frozen=True)
class SetUp:
    """What decides how a change is spelled for one run, and whether it would take effect.

    Attributes:
        settings: As in force, under our names.
        saved: The whole saved configuration, under the trainer's own names.
    """

    spelling: Spelling
    algorithm: Algorithm
    settings: Settings
    saved: Mapping[str, Value] = field(default_factory=dict)


def same(names: str) -> dict[str, str]:
    """The settings that a library calls what we do."""
    return {name: name for name in names.split()}


def name_in(set_up: SetUp, setting: str) -> str:
    """The library's name for a setting; empty if it has none."""
    name = set_up.spelling.names.get(setting, "")
    if not set_up.algorithm.off_policy:
        return name
    own = set_up.spelling.off_policy
    return own.get(f"{set_up.algorithm.name}.{setting}", own.get(setting, name))


def takes_effect(set_up: SetUp, setting: str) -> bool:
    """Whether a change of this setting can be spelled, and the library would then obey it."""
    return setting in set_up.spelling.recipes or bool(name_in(set_up, setting))


def spell(set_up: SetUp, changes: Mapping[str, Value], scale: float) -> str:
    """Code to paste.

    Args:
        set_up: The run's.
        changes: Settings for which `takes_effect` holds.
        scale: A factor that would bring the rewards to a good size.
    """
    spelling = set_up.spelling
    gamma = changes.get("gamma", number(set_up.settings, "gamma"))
    gamma = gamma if isinstance(gamma, float) else 0.99
    blanks = {
        "gamma": literal(gamma),
        "scale": literal(scale),
        "horizon": round(1 / max(1 - gamma, 1e-6)),
    }
    parts = [
        spelling.recipes[name].format(value=literal(value), **blanks)
        for name, value in changes.items()
        if name in spelling.recipes
    ]
    plain = {name_in(set_up, k): v for k, v in changes.items() if k not in spelling.recipes}
    if plain:
        settings = _written(spelling.syntax, plain)
        parts.append(
            spelling.frame.format(
                settings=settings, algorithm=(set_up.algorithm.name or "PPO").split("/")[0]
            )
        )
    return (" " if all(part.startswith("--") for part in parts) else "\n").join(parts)


def _written(syntax: Syntax, settings: Mapping[str, Value]) -> str:
    if syntax is Syntax.YAML:
        return _nested(settings)
    form, separator = map(str, syntax.value)
    text = {k: repr(v) if isinstance(v, str) else literal(v) for k, v in settings.items()}
    return separator.join(form.format(name=name, value=value) for name, value in text.items())


def _nested(settings: Mapping[str, Value]) -> str:
    lines, opened = [], set()
    for path, value in sorted(settings.items()):
        *parents, name = path.split(".")
        for depth, parent in enumerate(parents):
            if tuple(parents[: depth + 1]) not in opened:
                opened.add(tuple(parents[: depth + 1]))
                lines.append(f"{'  ' * depth}{parent}:")
        text = literal(value)
        if isinstance(value, float) and "." not in text:  # YAML 1.1 takes 3e-4 for a string.
            text = text.replace("e", ".0e")
        lines.append(f"{'  ' * len(parents)}{name}: {text}")
    return "\n".join(lines)

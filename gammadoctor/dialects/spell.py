"""Writes a fix the way the user's library takes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum

from gammadoctor.model.algorithms import Algorithm
from gammadoctor.model.run import Value
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.words import literal

_MOST_MINIBATCHES = 4096  # Bounds a search whose size comes from a saved file.


class Syntax(Enum):
    """How settings are written: the format of one, and what separates two."""

    KEYWORDS = ("{name}={value}", ", ")
    ASSIGNMENTS = ("{name} = {value}", "\n")
    FLAGS = ("--{name}={value}", " ")
    OVERRIDES = ("{name}:{value}", " ")
    UPDATES = ("{name}={value}", " ")
    YAML = ("{name}: {value}", "\n")


@dataclass(frozen=True)
class Change:
    """One setting's new value, with what else may be needed to write it.

    Attributes:
        fix: Every change of the fix that this one is part of.
        gamma: As code: a number if it is known or being changed, else the user's own variable.
        scale: A factor that would bring the rewards, as the learner now gets them, to a good size.
    """

    value: Value
    fix: Mapping[str, Value]
    gamma: str
    scale: float

    @property
    def number(self) -> float:
        """The value, for a setting that is a number."""
        if not isinstance(self.value, int | float):
            raise TypeError(f"{self.value!r} is not a number")
        return self.value


@dataclass(frozen=True)
class Argument:
    """A setting that the library takes in other units, or obeys only together with others.

    Attributes:
        value: Gives what to write under `name`.
        alongside: Gives the other arguments to write, under the library's names.
    """

    name: str
    value: Callable[[Change], Value] = lambda change: change.value
    alongside: Callable[[Change], Mapping[str, Value]] = lambda _: {}


Recipe = Callable[[Change], str]  # Gives code. Changes that give the same code share one copy.
Way = str | Argument | Recipe  # A string is the library's name; an empty one, that it has none.


@dataclass(frozen=True)
class Spelling:
    """How a fix is written for a library.

    Attributes:
        frame: Holds the settings at {settings}; it may name the {algorithm}.
        names: The library's name for each setting that it has. Dots nest in YAML.
        off_policy: The names that differ for off-policy algorithms.
        recipes: Code for the changes that are more than a setting; it may use {gamma}, {value}
            and, for a library without a normaliser, the {scale} that would do its work.
        special: Gives the ways that depend on the algorithm or the settings. They come first.
        kl_target: Its name for the KL that an adaptive learning rate aims at.
        own_gamma: The code by which a recipe can refer to the user's gamma.
        clips: Whether its way of normalising rewards also clips outliers.
        saves_all_with: A configuration with this key lists every argument that is accepted.
    """

    syntax: Syntax
    frame: str
    names: Mapping[str, str]
    off_policy: Mapping[str, str] = field(default_factory=dict)
    recipes: Mapping[str, str] = field(default_factory=dict)
    special: Callable[["SetUp"], Mapping[str, Way]] = lambda _: {}
    kl_target: str = ""
    own_gamma: str = "gamma"
    clips: bool = False
    saves_all_with: str = ""


@dataclass(frozen=True)
class SetUp:
    """What decides how a change is spelled for one run, and whether it would take effect.

    Attributes:
        settings: As in force, under our names.
        saved: The whole saved configuration, under the trainer's own names.
        has_help: Flags will be written as the script's --help shows them, switches too.
    """

    spelling: Spelling
    algorithm: Algorithm
    settings: Settings
    saved: Mapping[str, Value] = field(default_factory=dict)
    has_help: bool = False

    def value(self, setting: str) -> Value:
        """Return a setting's value, known or assumed; None if it has none."""
        found = self.settings.get(setting)
        return found.value if found else None

    def knows(self, setting: str) -> bool:
        """Whether a setting was saved or entered, rather than assumed."""
        return setting in self.settings and self.settings[setting].known

    def has_saved(self, ending: str) -> bool:
        """Whether some dotted path of the saved configuration has this ending."""
        return any(f".{path}".endswith(f".{ending}") for path in self.saved)


def same(names: str) -> dict[str, str]:
    """Map the settings that a library calls what we do."""
    return {name: name for name in names.split()}


def code(template: str) -> Recipe:
    """Make a recipe from text that may hold {value}, {gamma} and {scale}."""
    return lambda change: template.format(
        value=literal(change.value), gamma=change.gamma, scale=literal(change.scale)
    )


def together(name: str, others: Mapping[str, Value]) -> Argument:
    """Describe an argument that is obeyed only when others have these values."""
    return Argument(name, alongside=lambda _: others)


def reward_scale(set_up: SetUp, name: str) -> Argument:
    """Describe a multiplier of the rewards, which stands in for a normaliser."""
    present = number(set_up.settings, "reward_multiplier") or 1.0
    return Argument(name, lambda change: present * change.scale)


def at_most(name: str, limit: float | None) -> Argument:
    """Describe a whole number that the library refuses above a limit, if that is known."""
    return Argument(name, lambda change: int(min(change.number, limit or change.number)))


def parts(rollout: int, size: float) -> int:
    """Count the most equal parts of at least this size that a rollout splits into; at least 1."""
    most = min(int(rollout // max(size, 1)), _MOST_MINIBATCHES)
    return next((count for count in range(most, 1, -1) if rollout % count == 0), 1)


def separate_rates(set_up: SetUp, main: str, *actors: str) -> Argument:
    """Describe learning rates that are set apart, and that a fix moves by the same factor.

    Args:
        set_up: Its `learning_rate` is the one called `main`, and its `actor_rate` the others.
        main: The library's name for the critic's rate, or the world model's.
        actors: Its names for the others.
    """
    main_rate = number(set_up.settings, "learning_rate")
    actor_rate = number(set_up.settings, "actor_rate")
    ratio = actor_rate / main_rate if actor_rate and main_rate else 1.0
    return Argument(
        main, alongside=lambda change: dict.fromkeys(actors, float(f"{change.number * ratio:.3g}"))
    )


def name_in(set_up: SetUp, setting: str) -> str:
    """Return the library's name for a setting; empty if it has none, or if it takes a recipe."""
    return _name(_way(set_up, setting))


def takes_effect(set_up: SetUp, setting: str) -> bool:
    """Whether a change of this setting can be spelled, and the library would then obey it."""
    return bool(_way(set_up, setting))


def clips_rewards(set_up: SetUp) -> bool:
    """Whether the spelling of `norm_reward` also clips outliers."""
    return set_up.spelling.clips and takes_effect(set_up, "norm_reward")


def spell(set_up: SetUp, changes: Mapping[str, Value], scale: float) -> str:
    """Write the code to paste: the arguments first, then any recipes.

    Args:
        set_up: The run's.
        changes: Settings for which `takes_effect` holds.
        scale: A factor that would bring the rewards, as the learner now gets them, to a good size.
    """
    arguments, recipes = translated(set_up, changes, scale)
    framed = [_framed(set_up, arguments)] if arguments else []
    return "\n".join([*framed, *dict.fromkeys(recipes)])


def translated(
    set_up: SetUp, changes: Mapping[str, Value], scale: float
) -> tuple[dict[str, Value], list[str]]:
    """Turn changes into the library's own arguments, and code for those that are more."""
    gamma = changes.get("gamma", number(set_up.settings, "gamma", known_only=True))
    gamma_code = set_up.spelling.own_gamma if gamma is None else literal(gamma)
    arguments: dict[str, Value] = {}
    recipes = []
    for setting, value in changes.items():
        way = _way(set_up, setting)
        change = Change(value, changes, gamma_code, scale)
        if not way:
            raise ValueError(f"{setting} would not take effect, so it cannot be spelled")
        if isinstance(way, str):
            arguments[way] = value
        elif isinstance(way, Argument):
            arguments[way.name] = way.value(change)
            arguments.update(way.alongside(change))
        else:
            recipes.append(way(change))
    return arguments, recipes


def _way(set_up: SetUp, setting: str) -> Way:
    way = set_up.spelling.special(set_up).get(setting)
    if way is None:
        way = _usual_way(set_up, setting)
    return "" if _is_refused(set_up, _name(way)) else way


def _usual_way(set_up: SetUp, setting: str) -> Way:
    spelling = set_up.spelling
    if set_up.value("adaptive_rate"):
        if setting == "learning_rate":
            return ""  # It is only where the schedule starts.
        if setting == "target_kl" and spelling.kl_target:
            return spelling.kl_target
    if set_up.algorithm.off_policy and setting in spelling.off_policy:
        return spelling.off_policy[setting]
    if setting in spelling.recipes:
        return code(spelling.recipes[setting])
    return spelling.names.get(setting, "")


def _name(way: Way) -> str:
    if isinstance(way, Argument):
        return way.name
    return way if isinstance(way, str) else ""


def _is_refused(set_up: SetUp, name: str) -> bool:
    """Whether a full list of the trainer's arguments lacks this one, as a fork's may."""
    mark = set_up.spelling.saves_all_with
    if not (name and mark and set_up.has_saved(mark)):
        return False
    return not set_up.has_saved(name.replace("-", "_"))


def _framed(set_up: SetUp, arguments: Mapping[str, Value]) -> str:
    frame = set_up.spelling.frame
    written = _written(set_up.spelling.syntax, arguments)
    algorithm = set_up.algorithm.name
    if "{algorithm}" in frame and not algorithm.isidentifier():
        candidates = algorithm.replace("/", " or ") or "model"
        return f"# Among the arguments of your {candidates}:\n{written}"
    return frame.format(settings=written, algorithm=algorithm)


def _written(syntax: Syntax, arguments: Mapping[str, Value]) -> str:
    if syntax is Syntax.YAML:
        return _nested(arguments)
    form, separator = map(str, syntax.value)
    written = []
    for name, value in arguments.items():
        if syntax is Syntax.FLAGS and value is None:  # A switch.
            written.append(f"--{name}")
        else:
            text = repr(value) if isinstance(value, str) else literal(value)
            written.append(form.format(name=name, value=text))
    return separator.join(written)


def _nested(arguments: Mapping[str, Value]) -> str:
    lines, opened = [], set()
    for path, value in sorted(arguments.items()):
        *parents, name = path.split(".")
        for depth, parent in enumerate(parents):
            if tuple(parents[: depth + 1]) not in opened:
                opened.add(tuple(parents[: depth + 1]))
                lines.append(f"{'  ' * depth}{parent}:")
        lines.append(f"{'  ' * len(parents)}{name}: {in_yaml(value)}")
    return "\n".join(lines)


def in_yaml(value: Value) -> str:
    """Write a value for YAML 1.1, which takes 3e-4 for a string."""
    text = "null" if value is None else literal(value)
    return text.replace("e", ".0e") if isinstance(value, float) and "." not in text else text

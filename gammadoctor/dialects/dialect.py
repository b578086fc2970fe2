"""The form in which a library is described."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gammadoctor.dialects.spell import Spelling
from gammadoctor.model.run import Floats, Run, Series, Value
from gammadoctor.model.settings import Settings
from gammadoctor.model.signals import Form, SignalName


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
        window: It is the mean of the last so many episodes.
    """

    pattern: str
    factor: float = 1.0
    per: str = ""
    form: Form = Form.PLAIN
    only: tuple[str, ...] = ()
    axis: AxisOf | None = None
    window: int = 0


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
        always_logs_returns: It logs a return once an episode ends, with no wrapper or user code.
        logs_every_update: An on-policy learner's losses have one point for each round of updates.
        saves_models: It saves models as Stable-Baselines does, in a zip that holds its settings.
        policy_tags: Tags that belong to one policy, whose name is each pattern's first group.
            The first pattern matches only the policies that learn.
        reward_terms: Matches the tags of the reward's terms; its first group is a term's name.
        reward_terms_axis: Where those count other steps than the rest of the log.
        misleading: Matches tags that their words would have taken for a signal.
    """

    name: str
    fingerprints: tuple[tuple[str, ...], ...]
    signals: Mapping[SignalName, tuple[Tag | str, ...]]
    spelling: Spelling
    algorithms: tuple[tuple[str, str], ...] = ()
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    defaults: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    derive: Callable[[Settings], Settings] = lambda _: {}
    axis: AxisOf = lambda *_: Axis()
    how_to_log: Mapping[SignalName, str] = field(default_factory=dict)
    launchers: Mapping[frozenset[str], Spelling] = field(default_factory=dict)
    drops_nan: bool = False
    always_logs_returns: bool = False
    logs_every_update: bool = False
    saves_models: bool = False
    policy_tags: tuple[str, ...] = ()
    reward_terms: str = ""
    reward_terms_axis: AxisOf | None = None
    misleading: str = ""

    def defaults_for(self, algorithm: str | None) -> dict[str, Value]:
        return {**self.defaults.get("", {}), **self.defaults.get(algorithm or "", {})}

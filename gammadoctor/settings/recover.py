"""Looks named settings up in a run's documents."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gammadoctor.logs.names import MODEL_NAME
from gammadoctor.model.algorithms import Algorithm
from gammadoctor.model.run import Run, Value
from gammadoctor.model.settings import Setting
from gammadoctor.settings.documents import Document
from gammadoctor.settings.embedded import embedded
from gammadoctor.settings.sidecars import Sidecars
from gammadoctor.settings.surroundings import Surroundings

MAX_TEXT_LENGTH = 400

# Parts of a configuration that reuse the agent's words for something else.
_ELSEWHERE = re.compile(
    r"sched|focal|augment|curiosity|gail|(\b|_)rnd|intrinsic|eval|central_value|cloning|cli_args"
    r"|(env|policy|optimizer)_(kwargs|config)\.(?!net_arch)|__",
    re.I,
)
_WORDS: dict[str, Value] = {"true": True, "false": False, "none": None, "null": None, "": None}
_FRACTIONS = ("gamma", "gae_lambda", "norm_gamma")


@dataclass
class Recovered:
    """Settings by name, and what was odd about their files."""

    settings: dict[str, Setting] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # Why each is taken for the run's.
    everything: dict[str, Value] = field(default_factory=dict)  # Of configurations, by path.


class Keys:
    """For each setting, the endings of the dotted paths that may hold it, best first."""

    def __init__(self, endings: Mapping[str, Sequence[str]]) -> None:
        self.endings = endings
        self.by_last_word: dict[str, list[str]] = {}
        for name, each in endings.items():
            for ending in each:
                self.by_last_word.setdefault(ending.rpartition(".")[2], []).append(name)


def recover(
    run: Run,
    keys: Keys,
    around: Surroundings,
    saves_models: Algorithm | None = None,
    attached: Sequence[Path] = (),
) -> Recovered:
    """Find each setting in the log itself, else in an attached file, else in the nearest one.

    Args:
        run: Whose settings are wanted.
        keys: Where to look for each.
        around: Shared between the runs of one load.
        saves_models: The run's algorithm, if its library saves models as SB3 does.
        attached: Files that the user says are the run's.
    """
    sidecars, found = Sidecars(run, around), Recovered()
    own = list(embedded(run))
    for document in (*own, *sidecars.attached(attached), *sidecars.documents(saves_models)):
        if document.reason:
            found.files.setdefault(document.source, document.reason)
        is_state = MODEL_NAME.fullmatch(document.source) or document.source.endswith(".csv")
        if not is_state:  # These also hold the state of training.
            found.everything = {**document.values, **found.everything}
        by_ending: dict[str, list[str]] = {}
        for path in document.values:
            by_ending.setdefault(path.rpartition(".")[2].lower(), []).append(path)
        names = (name for word in by_ending for name in keys.by_last_word.get(word, ()))
        for name in dict.fromkeys(names):
            _look_up(name, keys.endings[name], document, by_ending, found)
    gamma = found.settings.get("gamma")
    if gamma and run.attempt < run.attempts and gamma.source not in [d.source for d in own]:
        found.notices.append(f"{gamma.source} may have been rewritten by a later attempt.")
    # What could not be paired no longer matters once the user has said which file it is.
    notices = [each for each in sidecars.notices if not (attached and "drop it on the run" in each)]
    found.notices = list(dict.fromkeys(notices + found.notices))
    return found


def is_about_something_else(parents: str) -> bool:
    """Whether the settings under this dotted path are a scheduler's, say, and not the agent's."""
    return bool(_ELSEWHERE.search(parents))


def _look_up(
    name: str,
    endings: Sequence[str],
    document: Document,
    by_ending: Mapping[str, Sequence[str]],
    found: Recovered,
) -> None:
    for ending in endings:
        values = {
            path: value
            for path in by_ending.get(ending.rpartition(".")[2], ())
            if f".{path.lower()}".endswith(f".{ending}")
            and not is_about_something_else(path[: len(path) - len(ending)])
            and (value := _typed(document.values[path])) is not None
        }
        if values:
            depth = min(path.count(".") for path in values)
            nearest = {path: value for path, value in values.items() if path.count(".") == depth}
            _accept(name, nearest, document.source, found)
            return


def _accept(name: str, values: Mapping[str, Value], source: str, found: Recovered) -> None:
    value, earlier = next(iter(values.values())), found.settings.get(name)
    if len(set(values.values())) > 1:
        if name == "gamma":
            listed = ", ".join(f"{path} = {each}" for path, each in list(values.items())[:3])
            found.notices.append(f"{source} has several gammas ({listed}), so none is used.")
    elif name in _FRACTIONS and (isinstance(value, str | bool | None) or not 0 <= value <= 1):
        found.notices.append(
            f"{source} gives {name} as {value!r}, no number from 0 to 1; not used."
        )
    elif name == "steps" and not (isinstance(value, int | float) and value > 0):
        pass  # The Zoo's -1 stands for "as in config.yml".
    elif earlier is None:
        found.settings[name] = Setting(value, source)
    elif name == "gamma" and not math.isclose(
        float(str(value)), float(str(earlier.value)), abs_tol=1e-6
    ):
        found.notices.append(
            f"{source} gives gamma as {value}, but {earlier.source} as {earlier.value}, which is "
            "used."
        )


def _typed(value: Value) -> Value:
    """Text tables hold only strings, and YAML 1.1 takes 3e-4 for one."""
    if isinstance(value, str):
        text = value.strip()
        if text.lower() in _WORDS or text.startswith("${"):  # Hydra leaves references unresolved.
            return _WORDS.get(text.lower())
        if text[:1] == "<" and " at 0x" in text:  # W&B writes an object as its address.
            return None
        try:
            value = int(text) if text.isdecimal() else float(text)
        except ValueError:
            return text[:MAX_TEXT_LENGTH]
    return value if value is None or abs(value) < 1e300 else None

"""Which library and algorithm wrote a set of tags, and which tag is which signal."""

import re
from collections.abc import Mapping
from functools import lru_cache

from gammadoctor.dialects import guess
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.libraries import DIALECTS
from gammadoctor.model.signals import SignalName

# Algorithms that log the same tags. Only the settings or the folder's name tell them apart.
_LOOK_ALIKES = {
    "PPO": ("RecurrentPPO", "MaskablePPO", "A2C"),
    "PPO/A2C": ("PPO", "A2C"),
    "SAC": ("TQC", "CrossQ"),
    "DQN": ("QRDQN",),
    "TD3/DDPG": ("TD3", "DDPG"),
}
_ALL = ("PPO", "A2C", "TRPO", "SAC", "TD3", "DDPG", "DQN")

Tags = tuple[str, ...]


@lru_cache(maxsize=128)  # The runs of a sweep share their tags.
def library(tags: Tags) -> tuple[Dialect, str | None]:
    """The dialect, and the algorithm as far as tags tell."""
    for dialect in DIALECTS:
        if any(all(_first(each, tags) for each in mark) for mark in dialect.fingerprints):
            named = (name for name, pattern in dialect.algorithms if _first(pattern, tags))
            return dialect, next(named, None)
    return guess.HOME_MADE, None


def algorithm(from_tags: str | None, saved: str, folder: str) -> str | None:
    """Narrow the tags' answer by the saved settings, or by a folder named as SB3 names it."""
    candidates = _LOOK_ALIKES.get(from_tags, ()) if from_tags else _ALL
    stem = named[1] if (named := re.fullmatch(r"([A-Za-z0-9]+)_\d+", folder)) else ""
    for hint in (saved.lower(), stem.lower()):
        for candidate in candidates:
            if candidate.lower() == hint and (candidate != "A2C" or hint == saved.lower()):
                return candidate
    return from_tags


@lru_cache(maxsize=128)
def known_tags(
    dialect: Dialect, algorithm: str | None, tags: Tags
) -> Mapping[SignalName, list[tuple[str, Tag]]]:
    """For each signal, the tags that the dialect knows it by, best first."""
    return {
        name: [
            (tag, way)
            for way in (Tag(each) if isinstance(each, str) else each for each in ways)
            if (not way.only or algorithm in way.only) and (tag := _first(way.pattern, tags))
        ]
        for name, ways in dialect.signals.items()
    }


@lru_cache(maxsize=128)
def guessed_tags(dialect: Dialect, tags: Tags) -> Mapping[SignalName, str]:
    """Tags that the user's own code added; for a home-made trainer, all. None if it is not RL."""
    if dialect is guess.HOME_MADE:
        found = guess.guess(tags)
        return found if guess.looks_like_rl(found, tags) else {}
    found = guess.guess(tags, [SignalName.GRADIENT_NORM])
    if not dialect.always_logs_returns:
        episodic = (tag for tag in tags if guess.names_episodes(tag))
        found |= guess.guess(episodic, [SignalName.RETURN, SignalName.EPISODE_LENGTH])
    return found


def _first(pattern: str, tags: Tags) -> str | None:
    return next(filter(re.compile(pattern).fullmatch, tags), None)

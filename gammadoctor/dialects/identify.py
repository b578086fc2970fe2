"""Which library and algorithm wrote a set of tags, and which tag is which signal."""

import re
from collections.abc import Mapping
from functools import lru_cache

from gammadoctor.dialects import guess
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.libraries import DIALECTS
from gammadoctor.model.algorithms import ALGORITHMS, Algorithm, Family, of_family
from gammadoctor.model.signals import SignalName

Tags = tuple[str, ...]

_BY_LOWER_CASE = {name.lower(): each for name, each in ALGORITHMS.items()}
_SB3_FOLDER = re.compile(r"([A-Za-z0-9]+)_\d+")
# What users' own code adds to a library's log.
_ADDED_BY_USERS = (
    SignalName.RETURN,
    SignalName.EVAL_RETURN,
    SignalName.SUCCESS_RATE,
    SignalName.ELO,
    SignalName.STEP_REWARD,
    SignalName.EPISODE_LENGTH,
    SignalName.GRADIENT_NORM,
)


@lru_cache(maxsize=128)  # The runs of a sweep share their tags.
def library(tags: Tags) -> tuple[Dialect, Algorithm]:
    """Identify the dialect, and the algorithm as far as tags tell."""
    for dialect in DIALECTS:
        if any(all(_first(each, tags) for each in mark) for mark in dialect.fingerprints):
            named = (name for name, pattern in dialect.algorithms if _first(pattern, tags))
            return dialect, ALGORITHMS.get(next(named, ""), of_family(Family.UNKNOWN))
    return guess.HOME_MADE, of_family(guess.family(guessed_tags(guess.HOME_MADE, tags)))


def algorithm(from_tags: Algorithm, saved: str, folder: str) -> Algorithm:
    """Narrow the tags' answer by the saved settings, or by a folder named as SB3 names it.

    Members of a family can log the same tags. The tags' family is never overruled.
    """
    named = _BY_LOWER_CASE.get(saved.lower())
    if named and from_tags.family in (named.family, Family.UNKNOWN):
        return named
    stem = _SB3_FOLDER.fullmatch(folder)
    named = _BY_LOWER_CASE.get(stem[1].lower()) if stem else None
    if named is None or from_tags.family not in (named.family, Family.UNKNOWN):
        return from_tags
    # Anyone can name a folder, so it cannot turn one algorithm into another that logs differently.
    is_open = not from_tags.name or named.name in from_tags.name.split("/")
    is_variant = named.name in ("RecurrentPPO", "MaskablePPO", "TQC", "CrossQ", "QRDQN")
    return named if is_open or is_variant else from_tags


@lru_cache(maxsize=128)
def known_tags(
    dialect: Dialect, algorithm: str, tags: Tags
) -> Mapping[SignalName, list[tuple[str, Tag]]]:
    """List, for each signal, the tags that the dialect knows it by, best first."""
    return {
        name: [
            (tag, way)
            for way in (Tag(each) if isinstance(each, str) else each for each in ways)
            if (not way.only or algorithm in way.only) and (tag := _first(way.pattern, tags))
        ]
        for name, ways in dialect.signals.items()
    }


@lru_cache(maxsize=128)
def guessed_tags(dialect: Dialect, tags: Tags) -> guess.Guesses:
    """Guess at the tags that the user's own code added; for a home-made trainer, at all."""
    wanted = SignalName if dialect is guess.HOME_MADE else _ADDED_BY_USERS
    return guess.guess(unclaimed_tags(dialect, tags), wanted)


@lru_cache(maxsize=128)
def unclaimed_tags(dialect: Dialect, tags: Tags) -> Tags:
    """List the tags to which the dialect gives no meaning."""
    ways = (way for each in dialect.signals.values() for way in each)
    patterns = [way if isinstance(way, str) else way.pattern for way in ways]
    patterns += filter(None, (dialect.misleading, dialect.reward_terms))
    return tuple(tag for tag in tags if not any(re.fullmatch(each, tag) for each in patterns))


@lru_cache(maxsize=128)
def reward_terms(dialect: Dialect, tags: Tags) -> Mapping[str, str]:
    """Find the tag of each term of the reward."""
    matches = (re.fullmatch(dialect.reward_terms, tag) for tag in tags if dialect.reward_terms)
    return {match[1]: match[0] for match in matches if match}


@lru_cache(maxsize=128)
def is_rl(dialect: Dialect, tags: Tags) -> bool:
    """Whether the tags may be those of reinforcement learning."""
    return dialect is not guess.HOME_MADE or not guess.is_plainly_not_rl(tags)


def _first(pattern: str, tags: Tags) -> str | None:
    return next(filter(re.compile(pattern).fullmatch, tags), None)

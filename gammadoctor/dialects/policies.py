"""Splits the log of several policies into one run for each."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from gammadoctor.dialects import guess, identify
from gammadoctor.dialects.identify import Tags
from gammadoctor.model.run import Part, Run
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import natural_order

MOST_POLICIES = 256


def split(run: Run) -> list[Run]:
    """Return a run for each policy that learns. Each sees its own tags and the shared ones."""
    parts = _parts(tuple(sorted(run.scalars)))
    if len(parts) > MOST_POLICIES:
        notice = f"Only the first {MOST_POLICIES} of its {len(parts):,} policies are diagnosed."
        run = replace(run, notices=(*run.notices, notice))
    return [replace(run, part=part) for part in parts[:MOST_POLICIES]] or [run]


@lru_cache(maxsize=128)
def _parts(tags: Tags) -> tuple[Part, ...]:
    dialect = identify.library(tags)[0]
    patterns = dialect.policy_tags
    if dialect is guess.HOME_MADE and (names := guess.named_agents(tags)):
        patterns = (f"({'|'.join(map(re.escape, names))})/.*",)
    owners = _owners(patterns, tags)
    learners = sorted(set(_owners(patterns[:1], tags).values()), key=natural_order)
    shared = [tag for tag in tags if tag not in owners]
    if len(set(owners.values())) < 2 or (dialect is guess.HOME_MADE and _has_a_policy(shared)):
        return ()
    own: dict[str, list[str]] = {name: [] for name in learners}
    for tag in tags if learners else ():
        own.get(owners.get(tag, ""), own[learners[0]]).append(tag)
    return tuple(
        Part(
            name,
            tags=tuple(sorted([*shared, *(tag for tag in own[name] if owners.get(tag) == name)])),
            counted=tuple(own[name]),
        )
        for name in learners
    )


def _has_a_policy(tags: list[str]) -> bool:
    """Whether these tags hold a policy's loss: agents that share one learn as one."""
    return bool(guess.guess(tags, [SignalName.POLICY_LOSS]))


def _owners(patterns: tuple[str, ...], tags: Tags) -> Mapping[str, str]:
    matches = (re.fullmatch(pattern, tag) for pattern in patterns for tag in tags)
    return {match[0]: match[1] for match in matches if match}

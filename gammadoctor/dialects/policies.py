"""Splits the log of several policies into one run for each."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from gammadoctor.dialects import identify
from gammadoctor.dialects.identify import Tags
from gammadoctor.model.run import Part, Run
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
    patterns = identify.library(tags)[0].policy_tags
    owners = _owners(patterns, tags)
    learners = sorted(set(_owners(patterns[:1], tags).values()), key=natural_order)
    if len(set(owners.values())) < 2:
        return ()
    own: dict[str, list[str]] = {name: [] for name in learners}
    for tag in tags if learners else ():
        own.get(owners.get(tag, ""), own[learners[0]]).append(tag)
    shared = [tag for tag in tags if tag not in owners]
    return tuple(
        Part(
            name,
            tags=tuple(sorted([*shared, *(tag for tag in own[name] if owners.get(tag) == name)])),
            counted=tuple(own[name]),
        )
        for name in learners
    )


def _owners(patterns: tuple[str, ...], tags: Tags) -> Mapping[str, str]:
    matches = (re.fullmatch(pattern, tag) for pattern in patterns for tag in tags)
    return {match[0]: match[1] for match in matches if match}

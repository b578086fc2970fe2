"""The files in which a probe hands over its episodes. The app reads them too: NumPy only."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..protocol import replacing

TERMINATED, TRUNCATED, CUT = range(3)
EPISODES_WITH_INFO = 20  # The first of each policy.
FINISHED = ".finished"  # Ends the name of the file that a worker leaves once it has done its part.


@dataclass
class Episode:
    """One episode.

    Attributes:
        success: What the last `info` said of it, if anything.
        observed: How many observations were summed.
        sums: Rows of their sum, sum of squares, least and greatest.
        values: A critic's, for each observation, the last one too.
        info: The numbers in each step's `info`.
    """

    end: int
    success: bool | None
    observed: int
    rewards: Any
    sums: Any
    values: Any = ()
    info: dict[str, Any] = field(default_factory=dict)


def write(path: Path, episodes: Sequence[Episode]) -> None:
    """Write a line of JSON that describes the episodes, and then all their numbers."""
    headers, arrays = [], [np.empty(0)]
    for each in episodes:
        own = [each.rewards, np.ravel(each.sums), each.values, *each.info.values()]
        headers.append([each.end, each.success, each.observed, [*each.info], [*map(len, own)]])
        arrays += own
    with replacing(path) as partial:
        partial.write_bytes(f"{json.dumps(headers)}\n".encode() + np.concatenate(arrays).tobytes())


def read(path: Path) -> Iterator[Episode]:
    headers, _, rest = path.read_bytes().partition(b"\n")
    numbers, at = np.frombuffer(rest), 0
    for end, success, observed, names, sizes in json.loads(headers):
        parts = []
        for size in sizes:
            parts.append(numbers[at : at + size])
            at += size
        rewards, sums, values, *info = parts
        named = {name: info[place] for place, name in enumerate(names)}
        yield Episode(end, success, observed, rewards, sums.reshape(4, -1), values, named)

"""What a log holds, before anything is known about reinforcement learning."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Value = bool | int | float | str | None
RunKey = tuple[Path, int, str]

_SAYS_NOTHING = re.compile(
    r"(seed|version|run)?[-_=]?\d{1,2}|\.?summar(y|ies)|tb|tensorboard|events|train|logs?"
)


@dataclass(frozen=True, eq=False, slots=True)
class Series:
    """The points of one tag, as three arrays of equal length."""

    steps: Ints
    values: Floats
    wall_times: Floats

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, which: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Series":
        return Series(self.steps[which], self.values[which], self.wall_times[which])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The points of one or more series, one series after another."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.steps for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.wall_times for part in parts]),
        )

    def in_step_order(self) -> "Series":
        """The same points sorted by step. Points that share a step keep their order."""
        if (self.steps[1:] >= self.steps[:-1]).all():
            return self
        return self[np.argsort(self.steps, kind="stable")]


@dataclass(frozen=True)
class Part:
    """One learner's share of a log that several write to.

    Attributes:
        tags: Its own and the shared ones, sorted.
        counted: The tags whose points count as its own, so that every point is counted once.
    """

    name: str
    tags: tuple[str, ...]
    counted: tuple[str, ...]


@dataclass(frozen=True)
class Unpacked:
    """A run's folder in our cache, and the top of the archive or mirror, above which is nothing."""

    folder: Path
    top: Path


@dataclass(frozen=True, eq=False)
class Run:
    """One attempt at training: a launch and whatever resumed it.

    Attributes:
        path: The folder of its event files.
        scalars: Each tag's curve, in step order, none of them empty.
        abandoned: Each tag's branches that a restart from an earlier step superseded.
        restarts: For each tag, the steps at which such a restart took over.
        launches: The wall time at which each of its files was begun.
        attempt: Which of the folder's `attempts` this is, counting from 1.
        part: Which learner is meant, if the log has several.
        unpacked: Where its files really are, if `path` leads into an archive or a server's mirror.
        continued_in: The further folders of a training that went on in others.
        filled: The tags that its log lacks, and that were read from a table beside it.
    """

    path: Path
    scalars: Mapping[str, Series]
    abandoned: Mapping[str, Sequence[Series]] = field(default_factory=dict)
    restarts: Mapping[str, Sequence[int]] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)
    hparams: Mapping[str, Value] = field(default_factory=dict)
    launches: tuple[float, ...] = ()
    notices: tuple[str, ...] = ()
    attempt: int = 1
    attempts: int = 1
    part: Part | None = None
    unpacked: Unpacked | None = None
    continued_in: tuple[Path, ...] = ()
    filled: frozenset[str] = frozenset()

    @property
    def folder(self) -> Path:
        """The folder on disk that holds its files."""
        return self.unpacked.folder if self.unpacked else self.path

    @property
    def key(self) -> RunKey:
        """What tells it from every other run, and stays the same as it grows."""
        return self.path, self.attempt, self.part.name if self.part else ""

    @property
    def tags(self) -> tuple[str, ...]:
        """The tags that speak of it, sorted."""
        return self.part.tags if self.part else tuple(sorted(self.scalars))

    @property
    def name(self) -> str:
        """Its folder's name, with those above where that alone says nothing."""
        parts = self.path.parts
        first = len(parts) - 1
        while first > 1 and len(parts) - first < 3 and _SAYS_NOTHING.fullmatch(parts[first]):
            first -= 1
        name = "/".join(parts[first:])
        if self.attempts > 1:
            name += f" (attempt {self.attempt})"
        return f"{name} [{self.part.name}]" if self.part else name

    @property
    def points(self) -> int:
        """Scalar points read, the abandoned ones included and the filled ones not."""
        tags = self.part.counted if self.part else self.scalars
        lost = sum(len(branch) for tag in tags for branch in self.abandoned.get(tag, ()))
        return lost + sum(len(self.scalars[tag]) for tag in tags if tag not in self.filled)

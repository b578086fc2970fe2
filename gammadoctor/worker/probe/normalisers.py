"""Finds and reads the VecNormalize that was saved with a model, without running anything in it."""

from __future__ import annotations

import pickle
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

_MOST_FILES = 2000
_MOST_BYTES = 200 << 20
_STEPS = re.compile(r"_(\d+)_steps")
_OF_AN_ARRAY = ("_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar")


@dataclass(frozen=True)
class Statistics:
    path: Path
    state: dict[str, Any]

    @property
    def reward_scale(self) -> float:
        """What the critic's values must be multiplied by, to be in raw rewards."""
        variance = self.state["ret_rms"].state["var"] + self.state["epsilon"]
        return float(np.sqrt(variance)) if self.state["norm_reward"] else 1.0

    def normalised(self, observation: Any) -> Any:
        if not self.state["norm_obs"]:
            return observation
        moments = self.state["obs_rms"]
        if isinstance(moments, _Inert):
            return self._scaled(observation, moments)
        return {**observation, **{k: self._scaled(observation[k], v) for k, v in moments.items()}}

    def fits(self, space: Any) -> bool:
        try:
            sample = space.sample()
            return np.shape(self.normalised(sample)) == np.shape(sample) and self.reward_scale > 0
        except (LookupError, ValueError, TypeError, AttributeError):
            return False

    def _scaled(self, values: Any, moments: _Inert) -> Any:
        mean, variance, clip = moments.state["mean"], moments.state["var"], self.state["clip_obs"]
        scaled = (values - mean) / np.sqrt(variance + self.state["epsilon"])
        return np.clip(scaled, -clip, clip).astype(np.float32)


def read(path: Path) -> Statistics | None:
    """Read a file that VecNormalize.save wrote; None if it is anything else."""
    try:
        with path.open("rb") as file:
            if b"Normalize" not in file.read(200) or path.stat().st_size > _MOST_BYTES:
                return None
            file.seek(0)
            state = _ArraysOnly(file).load().state
        return Statistics(path, state) if "ret_rms" in state else None
    except Exception:  # A pickle can fail in any way.
        return None


def beside(model: Path, steps: int) -> list[Path]:
    """List the likeliest files of a model's statistics: one, unless nothing tells them apart.

    SB3 leaves the name to the user, CheckpointCallback numbers it, and the Zoo has a sub-folder.
    """
    for pattern in ("*", "*/*.pkl"):
        files = islice(model.parent.glob(pattern), _MOST_FILES)
        files_here = [e for e in sorted(files) if e.suffix != ".zip" and e.is_file() and read(e)]
        # One in the folder of another model is that model's.
        found = [
            e for e in files_here if e.parent == model.parent or not any(e.parent.glob("*.zip"))
        ]
        if found:
            break
    numbers = {each: int(match[1]) for each in found if (match := _STEPS.search(each.name))}
    words = _words(model)

    def likeness(path: Path) -> tuple[bool, int, int]:
        gap = abs(numbers[path] - steps) if path in numbers else 0
        return numbers.get(path) == steps, -gap, len(words & _words(path))

    best = max(map(likeness, found), default=None)
    return [each for each in found if likeness(each) == best]


def _words(path: Path) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+", path.stem.lower()))


class _Inert:
    """Stands for any object, and keeps its state."""

    state: Any = None

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, *_: Any) -> None:
        pass


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_numpy = re.fullmatch(r"numpy(\._?core\.(multiarray|numeric))?", module)
        return super().find_class(module, name) if is_numpy and name in _OF_AN_ARRAY else _Inert

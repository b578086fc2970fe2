"""Reads observations as rows of numbers, and finds the bounds of the actions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

_MOST_NUMBERS = 1024  # Of each array in an observation, evenly spread.


class Unsound(Exception):
    """The environment returned what no learner can take. The message follows its name."""


class Inputs:
    """The numbers of an observation that the probe follows, as its declared space has them."""

    def __init__(self, space: gym.Space[Any]) -> None:
        self._parts = [
            (path, part, size, 1 + size // (_MOST_NUMBERS + 1))
            for path, part in _parts(space, ())
            if (size := int(np.prod(part.shape)))
        ]

    def read(self, observation: Any) -> Any:
        rows = []
        for path, part, size, stride in self._parts:
            value = observation
            try:
                for key in path:
                    value = value[key]
                row = np.asarray(value).ravel()
                rows.append(row[::stride].astype(float))
            except (LookupError, TypeError, ValueError):
                raise Unsound(
                    f"gives an observation that its observation_space does not describe: "
                    f"{_name(path) or 'it'} should be an array of numbers of shape {part.shape}"
                ) from None
            if len(row) != size:
                raise Unsound(
                    f"gives {_name(path) or 'an observation'} the shape {np.shape(value)}, but its "
                    f"observation_space declares {part.shape}"
                )
        return rows[0] if len(rows) == 1 else np.concatenate([[], *rows])

    def described(self) -> list[dict[str, Any]]:
        """List each number's name, kind and declared bounds."""
        found = []
        for path, part, size, stride in self._parts:
            kind, low, high = _declared(part)
            lows, highs = (np.broadcast_to(e, part.shape).ravel().tolist() for e in (low, high))
            for at in range(0, size, stride):
                name = f"{_name(path)}{f'[{at}]' * (size > 1)}" if path else f"observation[{at}]"
                bounds = {"low": float(lows[at]), "high": float(highs[at])}
                name = name if part.shape or path else "observation"
                found.append({"name": name, "kind": kind, **bounds})
        return found


def action_space(env: gym.Env[Any, Any]) -> gym.Space[Any]:
    """Return the actions that count. ClipAction declares no bounds, but applies those beneath."""
    layer = env
    while isinstance(layer, gym.Wrapper) and layer.action_space == env.action_space:
        if isinstance(layer, gym.wrappers.ClipAction):
            return layer.env.action_space
        layer = layer.env
    return env.action_space


def is_continuous(space: gym.Space[Any]) -> bool:
    return isinstance(space, spaces.Box) and space.low.dtype.kind == "f"


def _parts(space: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(space, spaces.Dict):
        for key, part in space.spaces.items():
            yield from _parts(part, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for at, part in enumerate(space.spaces):
            yield from _parts(part, (*path, at))
    elif isinstance(space, (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)):
        yield path, space


def _declared(space: Any) -> tuple[str, Any, Any]:
    if isinstance(space, spaces.Box):
        is_image = len(space.shape) >= 3 and space.dtype == np.uint8
        return "pixel" if is_image else "number", space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return "index", 0, 1
    start = getattr(space, "start", 0)
    return (
        "index",
        start,
        start + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1,
    )


def _name(path: tuple[Any, ...]) -> str:
    return "observation" + "".join(f"[{key!r}]" for key in path) if path else ""

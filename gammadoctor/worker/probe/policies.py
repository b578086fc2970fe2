"""The policies that need no training: random, freshly initialised and lazy ones."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from .spaces import is_continuous

Act = Callable[[Any], Any]
Policy = Callable[[int], Act]  # Given an episode's seed.

_BATCH = 256
_MOST_CONSTANTS = 18  # As many actions as Atari has.
_MOST_AXES = 3  # With no more actions than this, each is also held at its bounds by itself.


def uniform(space: gym.Space[Any]) -> Policy:
    """As `space.sample()`, which can cost as much as a step, but in batches where it can."""

    def draw(random: np.random.Generator) -> Any:
        if type(space) is spaces.Discrete:
            return (space.start + random.integers(space.n, size=_BATCH)).tolist()
        if type(space) is spaces.Box and is_continuous(space) and space.is_bounded():
            return random.uniform(space.low, space.high, (_BATCH, *space.shape)).astype(space.dtype)
        space.seed(int(random.integers(2**31)))
        return (space.sample() for _ in range(_BATCH))

    return _drawing(draw)


def built_in(space: gym.Space[Any]) -> list[tuple[str, str, Policy]]:
    """List the name, kind and policy of each that is played beside the random one."""
    found = [(name, "lazy", _constant(action)) for name, action in _constants(space)]
    if isinstance(space, spaces.Box) and is_continuous(space):
        found.append(("fresh Gaussian", "gaussian", _drawing(functools.partial(_clipped, space))))
        if space.is_bounded():
            found.append(("fresh SAC", "squashed", _drawing(functools.partial(_squashed, space))))
    return found


def _clipped(space: spaces.Box, random: np.random.Generator) -> Any:
    noise = random.normal(size=(_BATCH, *space.shape))
    return noise.clip(space.low, space.high).astype(space.dtype)


def _squashed(space: spaces.Box, random: np.random.Generator) -> Any:
    share = (1 + np.tanh(random.normal(size=(_BATCH, *space.shape)))) / 2
    return (space.low + share * (space.high - space.low)).astype(space.dtype)


def _drawing(draw: Callable[[np.random.Generator], Any]) -> Policy:
    def seeded(seed: int) -> Act:
        random = np.random.default_rng([seed, 1])  # Not the stream that the environment was given.
        actions = itertools.chain.from_iterable(map(draw, itertools.repeat(random)))
        return lambda _: next(actions)

    return seeded


def _constant(action: Any) -> Policy:
    is_array = isinstance(action, np.ndarray)  # The environment may change it in place.
    return lambda _: (lambda _: action.copy()) if is_array else (lambda _: action)


def _constants(space: gym.Space[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(space, spaces.Discrete):
        spread = np.linspace(0, space.n - 1, min(space.n, _MOST_CONSTANTS)).round().astype(int)
        yield from ((f"always action {each}", each) for each in (space.start + spread).tolist())
    elif isinstance(space, spaces.Box):
        yield from _of_a_box(space)
    elif isinstance(space, (spaces.MultiDiscrete, spaces.MultiBinary)):
        sizes = np.broadcast_to(getattr(space, "nvec", 2), space.shape)
        start = getattr(space, "start", 0)
        if math.prod(sizes.ravel().tolist()) <= _MOST_CONSTANTS:
            for each in np.ndindex(*sizes.ravel()):
                action = (start + np.reshape(each, space.shape)).astype(space.dtype)
                yield f"always {action.ravel().tolist()}", action
        else:
            for name, offset in (
                ("lowest", 0 * sizes),
                ("middle", sizes // 2),
                ("highest", sizes - 1),
            ):
                yield f"always {name}", (start + offset).astype(space.dtype)


def _of_a_box(space: spaces.Box) -> Iterator[tuple[str, Any]]:
    low, high = (np.nan_to_num(each, posinf=1, neginf=-1) for each in (space.low, space.high))
    can_rest = bool(((space.low <= 0) & (space.high >= 0)).all())
    rest = (np.zeros(space.shape) if can_rest else low / 2 + high / 2).astype(space.dtype)
    yield "do nothing" if can_rest else "always middle", rest
    for name, bound in (("lowest", low), ("highest", high)):
        if (bound != rest).any():
            yield f"always {name}", bound.clip(space.low, space.high)
        for axis in range(rest.size) if 1 < rest.size <= _MOST_AXES else ():
            action = rest.copy()
            action.flat[axis] = bound.flat[axis]
            if (action != rest).any():
                yield f"action {axis} {name}", action

"""Seeds every generator that an environment may draw from, whether or not its reset does."""

from __future__ import annotations

import collections
import random
import sys
from typing import Any

import gymnasium as gym
import numpy as np

from ..frozen_code import is_installed

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_MOST_OBJECTS, _MOST_ITEMS = 5000, 200  # That are looked into: in all, and of one container.


class Seeder:
    def __init__(self, env: gym.Env[Any, Any] | None) -> None:
        self._generators = _generators_of(env)

    def seed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed)
        for number, each in enumerate(self._generators, 1):
            if isinstance(each, np.random.Generator):
                each.bit_generator.state = type(each.bit_generator)([seed, 2, number]).state
            elif not isinstance(each, random.SystemRandom):
                each.seed((seed + 7919 * number) % 2**32)


def _generators_of(env: object) -> list[Any]:
    """Search its attributes, and the classes and modules that the user wrote, nearest first."""
    found, seen, queue = [], dict[int, Any](), collections.deque[Any]([env])
    while queue and len(seen) < _MOST_OBJECTS:
        each = queue.popleft()
        if id(each) in seen:
            continue
        seen[id(each)] = each
        if isinstance(each, _GENERATORS):
            found.append(each)
        elif isinstance(each, (dict, list, tuple)):
            items = each.values() if isinstance(each, dict) else each
            queue += items if len(each) <= _MOST_ITEMS else ()
        elif isinstance(each, (gym.Env, gym.Space)) or _is_the_users(type(each)):
            queue += [getattr(each, "np_random", None), *getattr(each, "__dict__", {}).values()]
            for owner in filter(_is_the_users, type(each).__mro__):
                queue += [*vars(owner).values(), *vars(sys.modules[owner.__module__]).values()]
    return found


def _is_the_users(owner: type) -> bool:
    path = getattr(sys.modules.get(owner.__module__), "__file__", None)
    return bool(path) and not is_installed(str(path))

"""The policies that a probe can play."""

from __future__ import annotations

import json
import pickle
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from .environments import load

Act = Callable[[Any], Any]
Policy = Callable[[int], Act]  # Given an episode's seed.

_BATCH = 256


def make_policy(policy: dict[str, str], space: gym.Space[Any]) -> Policy:
    """`policy` has a `kind` (random, function or checkpoint) and its `source`."""
    if policy["kind"] == "checkpoint":
        return _checkpoint(Path(policy["source"]))
    if policy["kind"] == "function":
        function = load(policy["source"])
        return lambda _: function

    def seeded(seed: int) -> Act:
        actions = _random_actions(space, seed)
        return lambda _: next(actions)

    return seeded


def _random_actions(space: gym.Space[Any], seed: int) -> Iterator[Any]:
    """As `space.sample()`, which can cost as much as a step, but in batches where it can."""
    space.seed(seed)
    random = np.random.default_rng([seed, 1])  # Not the stream that the environment was given.
    while True:
        if type(space) is gym.spaces.Discrete:
            yield from (space.start + random.integers(space.n, size=_BATCH)).tolist()
        elif type(space) is gym.spaces.Box and space.is_bounded() and space.low.dtype.kind == "f":
            yield from random.uniform(space.low, space.high, (_BATCH, *space.shape)).astype(
                space.dtype
            )
        else:
            yield space.sample()


def _checkpoint(path: Path) -> Policy:
    """Loading unpickles, so the app does this only when the user names the file."""
    import stable_baselines3 as sb3
    import torch

    torch.set_num_threads(1)
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
    marks = {
        "clip_range": "PPO",
        "target_entropy": "SAC",
        "policy_delay": "TD3",
        "exploration_rate": "DQN",
    }
    algorithm = getattr(sb3, next((name for key, name in marks.items() if key in data), "A2C"))
    model = algorithm.load(path, device="cpu", custom_objects={"buffer_size": 1})
    statistics = path.with_name("vecnormalize.pkl")
    normaliser = pickle.loads(statistics.read_bytes()) if statistics.exists() else None

    def act(observation: Any) -> Any:
        seen = normaliser.normalize_obs(observation) if normaliser else observation
        action = model.predict(seen, deterministic=True)[0]
        return action if action.ndim else action.item()

    return lambda _: act

"""Plays a probe's episodes. Several processes share the folder, each taking the next unplayed.

Every episode is seeded by its number, so the result does not depend on who played it.
"""

from __future__ import annotations

import faulthandler
import math
import os
import random
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from .protocol import CUT, TERMINATED, TRUNCATED, read_json, replacing, write_json

_OBSERVED_STEPS = 4000  # Of each episode, evenly spread.
_OBSERVED_NUMBERS = 1024  # Of each observation.


class BadNumber(Exception):
    """The environment returned NaN or infinity."""


def main(folder: str) -> None:
    path = Path(folder)
    spec = read_json(path / "probe.json")
    faulthandler.enable()
    try:
        _Player(path, spec).play_all()
    except BaseException as error:  # An environment may well call sys.exit.
        # Our own frames are of no use to the user.
        frames = traceback.extract_tb(error.__traceback__)
        ours = os.path.dirname(__file__)
        shown = [f for f in frames if not f.filename.startswith((ours, "<frozen"))]
        summary = traceback.format_exception_only(type(error), error)
        report = {
            "kind": type(error).__name__,
            "message": str(error),
            "traceback": "".join([*traceback.format_list(shown), *summary]),
        }
        write_json(path / "error.json", report, durable=False)
        sys.stdout.flush()
        os._exit(1)
    sys.stdout.flush()
    os._exit(0)  # Threads that the environment left running must not keep us alive.


class _Player:
    def __init__(self, folder: Path, spec: dict[str, Any]) -> None:
        self._folder, self._spec, self._next_beat = folder, spec, 0.0
        self._beat(patience=4)  # Simulators take long to start.
        from .environments import make_env

        self._seed(spec["seed"])
        self._env = make_env(spec["env"])
        self._deadline = time.monotonic() + spec["max_seconds"]

    def play_all(self) -> None:
        from .policies import make_policy

        spec, env = self._spec, self._env
        policies = [make_policy(each, env.action_space) for each in spec["policies"]]
        step_time = getattr(env.unwrapped, "dt", None)
        parts = getattr(env.observation_space, "spaces", {"": env.observation_space})
        facts = {
            "dt": float(step_time)
            if isinstance(step_time, (int, float)) and step_time > 0
            else None,
            "images": isinstance(parts, dict)
            and any(
                len(part.shape or ()) == 3 and part.dtype == "uint8" for part in parts.values()
            ),
        }
        write_json(self._folder / "facts.json", facts, durable=False)
        for episode in range(spec["episodes"]):
            for number, policy in enumerate(policies):
                name = f"{number}-{episode}"
                if (episode == 0 or time.monotonic() < self._deadline) and self._claim(name):
                    self._play(name, policy, spec["seed"] + episode)
        self._beat()
        env.close()

    def _claim(self, name: str) -> bool:
        try:
            (self._folder / f"{name}.taken").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def _play(self, name: str, policy: Any, seed: int) -> None:
        import numpy as np

        self._beat()
        self._seed(seed)
        observation, _ = self._env.reset(seed=seed)
        act, step, clock = policy(seed), self._env.step, time.monotonic
        rewards, seen, every, end = [], [self._numbers(observation)], 1, CUT
        for count in range(1, self._spec["max_steps"] + 1):
            observation, reward, terminated, truncated, _ = step(act(observation))
            reward = reward if isinstance(reward, float) else float(np.asarray(reward).item())
            if not math.isfinite(reward):
                raise BadNumber(
                    f"its reward was {reward} at step {count:,} of the episode with seed {seed}"
                )
            rewards.append(reward)
            if count % every == 0 or terminated or truncated:
                seen.append(self._numbers(observation))
                if len(seen) > _OBSERVED_STEPS:
                    seen, every = seen[::2], 2 * every
            if terminated or truncated:
                end = TERMINATED if terminated else TRUNCATED  # As learners take it, if both.
                break
            if (now := clock()) > self._next_beat:
                self._beat()
                if now > self._deadline:
                    break
        width = min(map(len, seen))
        table = np.array([row[:width] for row in seen], float)
        if not np.isfinite(table).all():
            raise BadNumber(f"an observation held NaN or infinity in the episode with seed {seed}")
        sums = [table.sum(0), (table * table).sum(0), table.min(0), table.max(0)]
        # One array: how it ended, the observations counted, their width, their sums, the rewards.
        with replacing(self._folder / f"{name}.episode") as partial:
            np.concatenate([[end, len(table), width], *sums, rewards]).tofile(partial)

    def _numbers(self, observation: Any) -> Any:
        import numpy as np

        if isinstance(observation, np.ndarray) and observation.dtype.kind in "biuf":
            stride = 1 + observation.size // (_OBSERVED_NUMBERS + 1)
            return observation.flatten() if stride == 1 else observation.ravel()[::stride].copy()
        if isinstance(observation, (dict, tuple, list)):
            parts = observation.values() if isinstance(observation, dict) else observation
            return np.concatenate([[], *map(self._numbers, parts)])
        return np.array(
            [observation] if isinstance(observation, (int, float, np.number)) else [], float
        )

    def _beat(self, patience: int = 1) -> None:
        """Without another beat in time, the process prints where it hangs and exits."""
        if not self._folder.exists() or os.getppid() != self._parent:
            os._exit(0)  # The app is gone.
        faulthandler.dump_traceback_later(patience * self._spec["hang_seconds"], exit=True)
        self._next_beat = time.monotonic() + 0.2

    _parent = os.getppid()

    @staticmethod
    def _seed(seed: int) -> None:
        """Home-made environments often draw from the global generators."""
        import numpy as np

        random.seed(seed)
        np.random.seed(seed % 2**32)

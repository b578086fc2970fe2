"""Plays one episode at a time, and ends the process if the environment hangs."""

from __future__ import annotations

import faulthandler
import math
import os
import re
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from .policies import Act
from .records import CUT, TERMINATED, TRUNCATED, Episode
from .seeding import Seeder
from .spaces import Inputs, Unsound

MOST_OBSERVED = 4000  # Of an episode's steps, evenly spread.
_BEAT_SECONDS = 0.2
_MOST_INFO = 40  # Numbers of a step's `info`, those that are named like a reward first.
_NUMBERS = (int, float, np.integer, np.floating)
_LIKE_A_REWARD = re.compile(r"rew|cost|penal|bonus|^r_", re.IGNORECASE)


class Pulse:
    """Without a beat in time, the process prints where it hangs, and exits."""

    def __init__(self, folder: Path, hang_seconds: float) -> None:
        self._folder, self._seconds, self.parent = folder, hang_seconds, os.getppid()
        self.due = 0.0

    def beat(self, patience: int = 1) -> None:
        if not self._folder.exists() or os.getppid() != self.parent:
            os._exit(0)  # The app is gone.
        faulthandler.dump_traceback_later(patience * self._seconds + _BEAT_SECONDS, exit=True)
        self.due = time.monotonic() + _BEAT_SECONDS


class Player:
    """Attributes:
    table: The observations of the last episode, a row each.
    """

    def __init__(self, env: gym.Env[Any, Any], pulse: Pulse) -> None:
        self.env, self.pulse, self._seeder = env, pulse, Seeder(env)
        self.inputs, self.table = Inputs(env.observation_space), np.empty((0, 0))

    def reset(self, seed: int | None) -> Any:
        if time.monotonic() > self.pulse.due:
            self.pulse.beat()
        if seed is not None:
            self._seeder.seed(seed)
        first = self.env.reset(seed=seed)
        if not (isinstance(first, tuple) and len(first) == 2 and isinstance(first[1], dict)):
            raise Unsound("follows old Gym: its reset must return the observation and an info dict")
        return first[0]

    def play(
        self, act: Act, seed: int | None, most_steps: int, deadline: float, keeps_info: bool = False
    ) -> Episode:
        """Play until the episode ends, or is cut. With no seed, hardly any observation is kept."""
        observation, step, clock = self.reset(seed), self.env.step, time.monotonic
        read, pulse = self.inputs.read, self.pulse
        where = "an episode" if seed is None else f"the episode with seed {seed}"
        rewards, seen, infos, end = [], [read(observation)], [], CUT
        every = most_steps if seed is None else 1
        for count in range(1, most_steps + 1):
            result = step(act(observation))
            if len(result) != 5:
                raise Unsound(
                    "follows old Gym: its step must return terminated and truncated apart"
                )
            observation, reward, terminated, truncated, info = result
            reward = reward if isinstance(reward, float) else _number(reward)
            if not math.isfinite(reward):
                raise Unsound(
                    f"is numerically unsound: its reward was {reward} at step {count:,} of {where}"
                )
            rewards.append(reward)
            if keeps_info:
                infos.append(_flat(info) if info else {})
            if count % every == 0 or terminated or truncated:
                seen.append(read(observation))
                if len(seen) > MOST_OBSERVED:
                    seen, every = seen[::2], 2 * every
            if terminated or truncated:
                end = TERMINATED if terminated else TRUNCATED  # As learners take it, if both.
                break
            if (now := clock()) > pulse.due:
                pulse.beat()
                if now > deadline:
                    break
        table = self.table = np.array(seen)
        if not np.isfinite(table).all():
            raise Unsound(f"is numerically unsound: an observation held NaN or infinity in {where}")
        sums = np.array([table.sum(0), (table * table).sum(0), table.min(0), table.max(0)])
        values = act.values(observation) if hasattr(act, "values") else ()
        return Episode(
            end, _success(info), len(table), np.array(rewards), sums, values, _columns(infos)
        )


def _number(reward: Any) -> float:
    try:
        return float(reward if isinstance(reward, int) else np.asarray(reward).item())
    except (TypeError, ValueError):
        raise Unsound(f"gives {reward!r:.60} as a reward, which must be one number") from None


def _success(info: Any) -> bool | None:
    said = info.get("is_success", info.get("success")) if isinstance(info, dict) else None
    return None if said is None or np.size(said) != 1 else bool(said)


def _flat(info: Any) -> dict[str, Any]:
    """Copy the numbers of an info dict, and of the dicts in it but for a monitor's summary."""
    found = {}
    for name, value in info.items() if isinstance(info, dict) else ():
        if isinstance(value, _NUMBERS):
            found[name] = value
        elif isinstance(value, dict) and name != "episode":
            found.update({f"{name}/{k}": v for k, v in value.items() if isinstance(v, _NUMBERS)})
    return found


def _columns(infos: list[dict[str, Any]]) -> dict[str, Any]:
    names = {name: None for info in infos for name in info}
    kept = sorted(names, key=lambda name: not _LIKE_A_REWARD.search(str(name)))[:_MOST_INFO]
    return {str(name): np.array([info.get(name, 0) for info in infos], float) for name in kept}

"""Tests an environment's code: Gymnasium's checker, shared arrays, and what outlives a reset."""

from __future__ import annotations

import math
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from .playing import Player
from .policies import Policy
from .records import CUT

_RESETS = 3
_STEPS_HELD = 20
_ROUNDING, _PLAIN = 1e-6, 0.02  # Of an input's size.
_EARLY = 2  # Steps. Later, collisions may have grown a solver's rounding into anything.
_UNREPEATABLE = ("Box2D", "pybullet")  # The order of their contacts outlives a reset, harmlessly.
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Called one by one, as check_env stops at its first failure. Each version has some of them.
_OF_THE_ENVIRONMENT = (
    "check_seed_deprecation",
    "check_reset_return_info_deprecation",
    "check_reset_seed",
    "check_reset_seed_determinism",
    "check_reset_options",
    "env_reset_passive_checker",
    "check_step_determinism",
    "check_returned_data_not_reused",
)


def gymnasium_says(env: gym.Env[Any, Any], beat: Callable[[], None]) -> list[str]:
    """List what Gymnasium's checker fails or warns of. It renders nothing, and closes nothing."""
    from gymnasium.utils import env_checker as checker

    def step() -> None:
        env.reset(seed=0)
        env.action_space.seed(0)
        checker.env_step_passive_checker(env, env.action_space.sample())  # type: ignore[attr-defined]

    calls: list[tuple[Any, ...]] = [
        (checker.check_action_space, env.action_space),  # type: ignore[attr-defined]
        (checker.check_observation_space, env.observation_space),  # type: ignore[attr-defined]
        *((getattr(checker, name), env) for name in _OF_THE_ENVIRONMENT if hasattr(checker, name)),
        (step,),
    ]
    said = []
    for function, *arguments in calls:
        beat()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                function(*arguments)
            except (AssertionError, TypeError, gym.error.Error) as error:
                said.append(str(error))
            except Exception:  # The environment's own error, of which the episodes tell.
                pass
        said += [str(each.message) for each in caught if "WARN: " in str(each.message)]
    plain = (" ".join(_COLOUR.sub("", each).replace("WARN: ", "").split()) for each in said)
    return list(dict.fromkeys(each[:300] for each in plain if each))


def overwriting(player: Player, policy: Policy) -> list[str]:
    """List what changes an array that was handed over: 'step', 'reset', or a step its 'action'."""
    act, read, found = policy(0), player.inputs.read, set()
    observation = player.reset(0)
    held = [(observation, read(observation))]

    def note(call: str) -> None:
        if any(not np.array_equal(read(each), copy) for each, copy in held):
            found.add(call)
        held[:] = [(each, read(each)) for each, _ in held]

    for _ in range(_STEPS_HELD):
        action = act(observation)
        before = action.copy() if isinstance(action, np.ndarray) else None
        observation, _, terminated, truncated, _ = player.env.step(action)
        player.pulse.beat()
        if before is not None and not np.array_equal(action, before):
            found.add("action")
        note("step")
        held.append((observation, read(observation)))
        if terminated or truncated:
            break
    del held[:-1]
    player.reset(1)
    note("reset")
    return sorted(found)


class Replays:
    """Plays one seeded episode again after different others, to see what a reset leaves behind.

    It is made just after that episode was played on a new environment.
    """

    def __init__(self, player: Player, policy: Policy, seed: int, first: Any, steps: int) -> None:
        self._player, self._policy, self._seed, self._steps = player, policy, seed, steps
        self._fresh = self._rows(first)

    def verdict(self, other: Policy) -> dict[str, Any]:
        """Say how the plays differ: its `kind` is 'none', 'leak', or 'unknown' if by chance."""
        player, befores, plays = self._player, [], []
        for follows_other in (False, False, False, True, True, False):
            if follows_other:
                player.play(other(self._seed), self._seed + 1, self._steps, math.inf)
            befores.append(player.table[-1])
            episode = player.play(self._policy(self._seed), self._seed, self._steps, math.inf)
            plays.append(self._rows(episode))
        starts = [player.inputs.read(player.reset(self._seed)) for _ in range(_RESETS)]
        if (found := next(self._leaks(befores, plays, starts), None)) is not None:
            return {"kind": "leak", **found}
        is_same = not any(_parting(self._fresh, each) for each in plays)
        return {"kind": "none" if is_same else "unknown"}

    def _leaks(self, befores: Any, plays: Any, starts: Any) -> Iterator[dict[str, Any]]:
        firsts = np.array([each[0, :-2] for each in plays])
        for at in np.flatnonzero((firsts == befores).all(axis=0)).tolist():
            if len(set(firsts[:, at].tolist())) >= 3:  # Each began where the last had ended.
                yield {"step": 0, "input": at, "values": firsts[-2:, at].tolist()}
        if any(not np.allclose(starts[0], each, _ROUNDING) for each in starts):
            return  # The start is drawn by chance, or from a list, beyond the reach of a seed.
        partings = [e for each in plays if (e := _parting(self._fresh, each)) and e.pop("is_plain")]
        repeats = not any(_parting(plays[a], plays[b]) for a, b in ((1, 2), (3, 4)))
        drift = np.diff([each[:, -2].sum() for each in (self._fresh, *plays)])
        is_steady = (drift > 0).all() or (drift < 0).all()
        yield from (each for each in partings if not each["step"] or repeats or is_steady)

    def _rows(self, episode: Any) -> Any:
        """Make a row for each step: the observation, the reward, and whether it is the last."""
        table = self._player.table[: self._steps + 1]
        rows = np.zeros((len(table), table.shape[1] + 2))
        rows[:, :-2], rows[1:, -2] = table, episode.rewards[: len(table) - 1]
        rows[-1, -1] = episode.end != CUT and len(episode.rewards) <= self._steps
        return rows


def _parting(one: Any, other: Any) -> dict[str, Any] | None:
    """Find where two plays first differ: in an `input`, or else in the 'reward' or the 'end'.

    It `is_plain` unless a physics engine's rounding, grown by collisions, could have done it.
    """
    count = min(len(one), len(other))
    one, other = one[:count], other[:count]
    size = np.maximum(np.abs(one).max(axis=0), np.abs(other).max(axis=0))
    gaps = np.abs(one - other) / np.maximum(size, 1e-3 * size[:-2].max(initial=1e-9))
    if not len(steps := np.flatnonzero((gaps > _ROUNDING).any(axis=1))):
        return None
    step = int(steps[0])
    is_early = step <= _EARLY and sys.modules.keys().isdisjoint(_UNREPEATABLE)
    are_inputs_alike = not gaps[: step + 1, :-2].any()
    at = int(gaps[step].argmax() if are_inputs_alike else gaps[step, :-2].argmax())
    return {
        "step": step,
        "input": {len(size) - 2: "reward", len(size) - 1: "end"}.get(at, at),
        "values": [one[step, at], other[step, at]],
        "is_plain": bool(are_inputs_alike or (is_early and gaps[step, at] > _PLAIN)),
    }

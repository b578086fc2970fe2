"""The environment that a probe plays, with its normalisers held still."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym

from ..frozen_code import is_installed
from . import masks, spaces

_UNLISTED = ("PassiveEnvChecker", "OrderEnforcing", "_Tap", "Legal")
_MOST_SOURCES = 200


@dataclass
class Subject:
    """What is played, and what is known of its learner.

    Attributes:
        single: The Gymnasium environment that `env` is or holds; None if it cannot be reached.
        outer: The vector wrappers around it, outermost first.
        copies: The trainer's vector environment copies each observation.
        logs: Where the script logs to.
        as_the_user_names: Turns a path of this process into the user's own.
    """

    env: gym.Env[Any, Any]
    single: gym.Env[Any, Any] | None
    settings: dict[str, Any] = field(default_factory=dict)
    outer: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    copies: bool = False
    logs: str = ""
    as_the_user_names: Callable[[str], str] = os.path.abspath

    def hold_normalisers(self) -> None:
        """Freeze Gymnasium's normalisers, and have each step pay what lies beneath them."""
        tap = None
        for layer in list(_layers(self.single)):
            if isinstance(layer, gym.wrappers.NormalizeObservation):
                self.settings["norm_obs"] = True
                _freeze(layer.obs_rms)
            elif isinstance(layer, gym.wrappers.NormalizeReward):
                self.settings["norm_reward"] = True
                _freeze(layer.return_rms)
                layer.env = tap = _Tap(layer.env)
        if tap:
            self.env = _Raw(self.env, tap)

    def obey_masks(self, learners: list[str]) -> None:
        """Play only legal actions, unless a learner is known not to."""
        known = filter(None, (*learners, self.settings.get("algo")))
        if all("maskable" in each.lower() for each in known) and masks.are_offered(self.env):
            is_single, self.env = self.env is self.single, masks.Legal(self.env)
            self.single = self.env if is_single else self.single
            self.notices.append(
                "It has action_masks, so illegal actions were replaced by legal ones."
            )

    def facts(self) -> dict[str, Any]:
        env, actions = self.single or self.env, spaces.action_space(self.env)
        seconds = getattr(env.unwrapped, "dt", None)
        wrappers = [type(each).__name__ for each in _layers(self.single)]
        modules = (
            getattr(each, "__dict__", {}).get("__file__") for each in [*sys.modules.values()]
        )
        sources = [each for each in modules if isinstance(each, str) and not is_installed(each)]
        box: Any = actions
        bounds = (box.low, box.high) if spaces.is_continuous(actions) else ()
        return {
            "dt": float(seconds) if isinstance(seconds, (int, float)) and seconds > 0 else None,
            "id": getattr(env.unwrapped.spec, "id", None),
            "layers": [
                *self.outer,
                *(each for each in wrappers if each not in _UNLISTED),
            ],
            "action_bounds": [each.ravel().tolist() for each in bounds],
            "settings": self.settings,
            "notices": self.notices,
            "copies": self.copies,
            "logs": self.logs and self.as_the_user_names(self.logs),
            "sources": sorted(map(self.as_the_user_names, sources[:_MOST_SOURCES])),
        }


class _Tap(gym.Wrapper[Any, Any, Any, Any]):
    reward: Any = 0.0

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.reward = result[1]
        return result


class _Raw(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any], tap: _Tap) -> None:
        super().__init__(env)
        self._tap = tap

    def step(self, action: Any) -> Any:
        observation, _, *rest = self.env.step(action)
        return observation, self._tap.reward, *rest


def _freeze(moments: Any) -> None:
    for each in moments.values() if isinstance(moments, dict) else [moments]:
        each.update = lambda _: None


def _layers(env: gym.Env[Any, Any] | None) -> Iterator[Any]:
    while env is not None:
        yield env
        env = env.env if isinstance(env, gym.Wrapper) else None

"""Notes what a script would train, and trains nothing."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from stable_baselines3.common.logger import Logger

from ...recorder import settings_of
from ..context import Context
from .changes import SCHEDULED

MOST_CALLS = 1000  # A script that makes this many is taken to go on for ever.


class Rehearsing:
    def __init__(self, context: Context) -> None:
        self._context, self._calls = context, list[int]()

    def learn(self, model: Any, arguments: dict[str, Any], _: Callable[[], Any]) -> None:
        if not self._calls:
            self._context.sight(
                {
                    "settings": settings_of(model),
                    "scheduled": _scheduled(model),
                    "device": model.device.type,
                }
            )
            model.set_logger(Logger(None, []))
        self._calls.append(int(min(arguments["total_timesteps"], 10**12)))
        before = 0 if arguments["reset_num_timesteps"] else model.num_timesteps
        model.num_timesteps = before + self._calls[-1]
        is_endless = len(self._calls) == MOST_CALLS
        self._context.sight({"calls": [] if is_endless else self._calls})
        if is_endless:
            os._exit(0)


def _scheduled(model: Any) -> list[str]:
    found = {name: getattr(model, name, None) for name in SCHEDULED}
    return [name for name, each in found.items() if callable(each) and each(1.0) != each(0.5)]

"""Notes what a script would train, and trains nothing."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from stable_baselines3.common.logger import Logger

from ... import training
from ...protocol import Sighting
from ...recorder import settings_of
from ..context import Context
from .call_sites import CallSites
from .changes import SCHEDULED

MOST_CALLS = 1000


class Rehearsing:
    def __init__(self, context: Context) -> None:
        self._context, self._calls, self._sites = context, list[int](), CallSites()

    def learn(self, model: Any, arguments: dict[str, Any], _: Callable[[], Any]) -> None:
        self._sites.note()
        before = 0 if arguments["reset_num_timesteps"] else model.num_timesteps
        seen = Sighting() if self._calls else self._of_model(model, before)
        self._calls.append(int(min(arguments["total_timesteps"], 10**12)))
        model.set_logger(Logger(None, []))
        model.num_timesteps = before + self._calls[-1]
        seen["calls"], seen["is_last"] = self._calls, self._sites.is_last()
        self._context.sight({**seen, "may_not_end": self._sites.is_in_a_while_loop()})
        if len(self._calls) == MOST_CALLS:
            os._exit(1)

    def _of_model(self, model: Any, first_step: int) -> Sighting:
        schedules = {name: getattr(model, name, None) for name in SCHEDULED}
        fixed = [] if training.normalisable(model.observation_space) else ["norm_obs"]
        return Sighting(
            settings=settings_of(model),
            variable=self._sites.receiver(),
            scheduled=[k for k, v in schedules.items() if callable(v) and v(1.0) != v(0.5)],
            fixed=[*fixed, *(("net_arch", "policy") if model.num_timesteps else ())],
            trained_steps=int(model.num_timesteps),
            first_step=int(first_step),
            device=model.device.type,
        )

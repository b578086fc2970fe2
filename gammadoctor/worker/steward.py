"""Looks after a training: reports its progress, saves checkpoints, and stops it when told."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from .protocol import Status

REPORT_SECONDS = 0.5
CHECKPOINT_SECONDS = 30.0
_CHECKPOINT_SHARE = 20  # At most a twentieth of the time goes into saving.


class Steward(BaseCallback):
    """One serves all of a run's calls of `learn`.

    Attributes:
        uncounted: The steps of this training that the model's own count leaves out.
    """

    def __init__(
        self,
        report: Callable[[Status], None],
        told_to_stop: Callable[[], bool],
        save: Callable[[], None],
    ) -> None:
        super().__init__()
        self._report, self._told_to_stop, self._save = report, told_to_stop, save
        self.stopped, self.uncounted = False, 0
        self._began, self._first = 0.0, 0

    @property
    def step(self) -> int:
        return self.model.num_timesteps + self.uncounted

    def forget_unlearned_steps(self) -> None:
        """Count back to the start of the rollout that was cut, so that a resume repeats it."""
        self.model.num_timesteps = self._rollout_began

    def update_locals(self, locals_: dict[str, Any]) -> None:
        """It reads none, and copying them at every step takes time."""

    def _on_training_start(self) -> None:
        if not self._began:
            self._began, self._first = time.monotonic(), self.step
            self._next_report, self._next_save = self._began, self._began + CHECKPOINT_SECONDS

    def _on_rollout_start(self) -> None:
        """Saved here, the weights and the step count belong together."""
        self._rollout_began = self.model.num_timesteps
        if (now := time.monotonic()) > self._next_save:
            self._save()
            self._next_save = time.monotonic() + max(
                CHECKPOINT_SECONDS, _CHECKPOINT_SHARE * (time.monotonic() - now)
            )

    def _on_step(self) -> bool:
        if (now := time.monotonic()) > self._next_report:
            self._next_report, seconds = now + REPORT_SECONDS, now - self._began
            rate = (self.step - self._first) / seconds if seconds > REPORT_SECONDS else None
            self._report({"step": self.step, "rate": rate})
            self.stopped = self._told_to_stop()
        return not self.stopped

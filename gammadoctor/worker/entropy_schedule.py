"""An entropy coefficient that changes over training. SB3's own is a plain number."""

from __future__ import annotations

from stable_baselines3.common.callbacks import BaseCallback


class EntropySchedule(BaseCallback):
    """Moves in a straight line from `first` to `last` over `steps`.

    `uncounted` are the steps of this training that the model's own count leaves out.
    """

    def __init__(self, first: float, last: float, steps: int, uncounted: int = 0) -> None:
        super().__init__()
        self._first, self._last, self._steps = first, last, steps
        self._uncounted = uncounted

    def _on_rollout_end(self) -> None:
        done = min(1.0, (self.model.num_timesteps + self._uncounted) / self._steps)
        coefficient = self._first + done * (self._last - self._first)
        self.model.ent_coef = coefficient  # type: ignore[attr-defined]
        self.logger.record("train/entropy_coefficient", coefficient)

    def _on_step(self) -> bool:
        return True

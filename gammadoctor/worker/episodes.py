"""Writes down the raw return of each training episode, by which a run is scored."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnvWrapper, VecMonitor, VecNormalize

from .raw_return import RAW_RETURN
from .reshaped import Reshaped


class Episodes(BaseCallback):
    """Trusts a Monitor that lies beneath every normaliser, as it knows an Atari game's true score.

    Attributes:
        uncounted: The steps of this training that the model's own count leaves out.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self.uncounted = path, 0
        self._lines: list[str] = []
        self._envs: Any = None

    def flush(self) -> None:
        if self._lines:
            with self._path.open("a", encoding="ascii") as file:
                file.writelines(self._lines)
            self._lines = []

    def forget_after(self, step: int) -> None:
        """Drop the episodes that a resumed run will play again."""
        lines = self._path.read_text("ascii").splitlines(True) if self._path.exists() else []
        kept = (each for each in lines if each.endswith("\n") and int(each.split()[0]) <= step)
        self._path.write_text("".join(kept), "ascii")

    def _on_training_start(self) -> None:
        envs: Any = self.training_env
        if envs is not self._envs or self.locals["reset_num_timesteps"]:
            self._envs, self._totals = envs, np.zeros(envs.num_envs)
            self._began = np.full(envs.num_envs, self.n_calls)
        self._beneath: Any = None  # The innermost wrapper that changes rewards.
        above, self._is_hidden = False, False
        while isinstance(envs, VecEnvWrapper):
            above = above or isinstance(envs, VecMonitor)
            if isinstance(envs, (VecNormalize, Reshaped)):
                self._beneath, self._is_hidden = envs, above
            envs = envs.venv
        self._is_monitored = above or _has_monitor(envs)

    def _on_step(self) -> bool:
        if not self._is_monitored or self._is_hidden:
            self._totals += self._raw_rewards()
        dones = self.locals["dones"]
        if True in dones.tolist():
            for index in np.flatnonzero(dones):
                self._end(index, self.locals["infos"][index])
        return True

    def _raw_rewards(self) -> Any:
        if self._beneath is None:
            return self.locals["rewards"]
        is_ours = isinstance(self._beneath, Reshaped)
        return self._beneath.raw if is_ours else self._beneath.get_original_reward()

    def _end(self, index: Any, info: dict[str, Any]) -> None:
        if self._is_monitored and "episode" not in info:  # Only a life was lost.
            return
        is_trusted = self._is_monitored and not self._is_hidden
        raw = float(
            info.get(RAW_RETURN, info["episode"]["r"] if is_trusted else self._totals[index])
        )
        if not self._is_monitored:  # So that SB3 logs it.
            info["episode"] = {"r": raw, "l": int(self.n_calls - self._began[index])}
        self._totals[index], self._began[index] = 0, self.n_calls
        self._lines.append(f"{self.num_timesteps + self.uncounted} {raw!r}\n")


def _has_monitor(envs: Any) -> bool:
    try:
        return all(envs.env_is_wrapped(Monitor))
    except (NotImplementedError, AttributeError, TypeError):  # A simulator's own VecEnv.
        return False

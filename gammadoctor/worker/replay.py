"""Saves and loads the part of a replay buffer that is filled. The rest can be tens of gigabytes."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.save_util import save_to_pkl


def save(model: Any, path: Path) -> None:
    buffer = model.replay_buffer
    # One that saves memory keeps the last next observation in the following row.
    rows, filled = buffer.buffer_size if buffer.full else buffer.pos + 1, copy.copy(buffer)

    def cut(value: Any) -> Any:
        if isinstance(value, dict) and value and all(map(has_rows, value.values())):
            return {name: each[:rows] for name, each in value.items()}
        return value[:rows] if has_rows(value) else value

    def has_rows(value: Any) -> bool:
        return isinstance(value, np.ndarray) and value.shape[:2] == (
            buffer.buffer_size,
            buffer.n_envs,
        )

    vars(filled).update({name: cut(value) for name, value in vars(filled).items()})
    save_to_pkl(path, filled)


def load(model: Any, path: Path) -> None:
    """Put the saved rows at the start of the empty arrays that the model has made."""
    empty = vars(model.replay_buffer)
    model.load_replay_buffer(path, truncate_last_traj=False)
    saved = vars(model.replay_buffer)
    saved.update({name: _widened(value, empty.get(name)) for name, value in saved.items()})
    if hasattr(model.replay_buffer, "truncate_last_trajectory"):  # HER's, as episodes begin afresh.
        model.replay_buffer.truncate_last_trajectory()


def _widened(saved: Any, empty: Any) -> Any:
    if isinstance(saved, dict) and isinstance(empty, dict):
        return {name: _widened(each, empty.get(name)) for name, each in saved.items()}
    if (
        isinstance(saved, np.ndarray)
        and isinstance(empty, np.ndarray)
        and saved.shape != empty.shape
    ):
        empty[: len(saved)] = saved
        return empty
    return saved

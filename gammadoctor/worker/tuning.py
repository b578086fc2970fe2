"""Takes overhead out of Stable-Baselines3 without changing one bit of what it learns."""

from __future__ import annotations

import copy
import gc
from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import dummy_vec_env


def tune_process() -> None:
    """For a process that does nothing but train."""
    torch.set_num_threads(1)  # Each run has a core; more threads only fight over small matrices.
    # Checking every distribution's arguments costs a tenth of the time. Recorder looks for NaN.
    torch.distributions.Distribution.set_default_validate_args(False)
    dummy_vec_env.deepcopy = _copy_infos  # type: ignore[attr-defined, assignment]
    gc.collect()
    gc.freeze()


def tune_model(model: BaseAlgorithm) -> None:
    """On a CPU, torch steps through the parameters one by one unless told otherwise."""
    parts = (model.policy, getattr(model, "actor", None), getattr(model, "critic", None))
    for optimizer in filter(None, (getattr(part, "optimizer", None) for part in parts)):
        for group in optimizer.param_groups:
            group["foreach"] = True


def _copy_infos(value: Any) -> Any:
    """DummyVecEnv deep-copies its infos at every step, though they mostly hold plain numbers."""
    if not isinstance(value, list):
        return copy.deepcopy(value)
    return [
        {k: v if isinstance(v, (int, float)) else copy.deepcopy(v) for k, v in info.items()}
        for info in value
    ]

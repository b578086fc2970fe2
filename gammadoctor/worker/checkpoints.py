"""Saves and restores a run. The last checkpoint is removed only once the next is whole."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

import stable_baselines3 as sb3
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from . import replay
from .protocol import Spec, latest_checkpoint


def save(model: BaseAlgorithm, run: Path, to_resume: bool = True) -> None:
    """Weights that are not finite are never saved. A finished run needs no replay buffer."""
    if not all(torch.isfinite(weights).all() for weights in model.policy.parameters()):
        return
    last, partial = latest_checkpoint(run), run / ".checkpoint"
    number = int(last.name.split("-")[1]) + 1 if last else 1
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir()
        model.save(partial / "model.zip")
        if normaliser := model.get_vec_normalize_env():
            normaliser.save(str(partial / "vecnormalize.pkl"))
        if to_resume and isinstance(model, OffPolicyAlgorithm):
            replay.save(model, partial / "replay_buffer.pkl")
        for path in partial.iterdir():
            with path.open("ab") as file:
                os.fsync(file.fileno())
        whole = partial.rename(run / f"checkpoint-{number:06}-{model.num_timesteps}")
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    for older in set(run.glob("checkpoint-*")) - {whole}:
        shutil.rmtree(older, ignore_errors=True)


def restore(checkpoint: Path, spec: Spec, envs: VecEnv, device: str) -> BaseAlgorithm:
    """The model with its normalisation statistics and replay buffer. Episodes begin afresh."""
    if (checkpoint / "vecnormalize.pkl").exists():
        envs = VecNormalize.load(str(checkpoint / "vecnormalize.pkl"), envs)
    algorithm = getattr(sb3, spec["settings"]["algo"].upper())
    model: BaseAlgorithm = algorithm.load(checkpoint / "model.zip", envs, device)
    # Not the first episodes again.
    model.set_random_seed((spec["seed"] + model.num_timesteps) % 2**32)
    if isinstance(model, OffPolicyAlgorithm) and (checkpoint / "replay_buffer.pkl").exists():
        replay.load(model, checkpoint / "replay_buffer.pkl")
    return model

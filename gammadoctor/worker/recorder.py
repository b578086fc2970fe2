"""A Stable-Baselines3 callback that logs what SB3 leaves out.

    model.learn(total_timesteps, callback=Recorder())

It adds all settings, the gradient norm before clipping, and a mark just before a NaN ends the run.
"""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback

SETTINGS = (
    "gamma gae_lambda learning_rate ent_coef vf_coef max_grad_norm n_steps batch_size n_epochs "
    "target_kl tau buffer_size learning_starts gradient_steps target_update_interval use_sde "
    "sde_sample_freq exploration_fraction exploration_initial_eps exploration_final_eps n_envs "
    "seed normalize_advantage target_entropy policy_delay target_policy_noise"
)


class Diverged(FloatingPointError):
    """Training met a NaN or an infinity, and has logged it."""


class Recorder(BaseCallback):
    """Logs settings and gradient norms. `more` are further settings to log."""

    def __init__(self, **more: Any) -> None:
        super().__init__()
        self._more = more
        self._hook: Any = None
        self._updates = 0

    def _on_training_start(self) -> None:
        settings = {**settings_of(self.model), "steps": self.locals["total_timesteps"]}
        settings.update((k, v) for k, v in self._more.items() if v is not None)
        self.logger.record(
            "settings", json.dumps(settings), exclude=("stdout", "log", "json", "csv")
        )
        critic = getattr(self.model, "critic", None)
        if critic is not None:  # SAC and TD3 do not clip.
            self._hook = critic.optimizer.register_step_pre_hook(self._before_critic_step)
        else:  # The others call this function, which returns the norm that it found.
            clip = torch.nn.utils.clip_grad_norm_
            self._clip = getattr(clip, "original", clip)  # An earlier run may have died in it.
            torch.nn.utils.clip_grad_norm_ = _Clipper(self._clip, self._note)

    def _on_step(self) -> bool:
        if not _is_finite(self.locals["rewards"]):
            self._fail("reward")
        seen = self.locals["new_obs"]
        for part in seen.values() if isinstance(seen, dict) else (seen,):
            if part.dtype.kind == "f" and not _is_finite(part):
                self._fail("observation")
        return True

    def _on_training_end(self) -> None:
        self.detach()

    def detach(self) -> None:
        """Stop watching gradients."""
        if self._hook is not None:
            self._hook.remove()
        clip = torch.nn.utils.clip_grad_norm_
        torch.nn.utils.clip_grad_norm_ = getattr(clip, "original", clip)

    def _before_critic_step(self, optimizer: torch.optim.Optimizer, *_: Any) -> None:
        self._updates += 1
        if self._updates % 8 == 1:
            grads = [p.grad for p in optimizer.param_groups[0]["params"] if p.grad is not None]
            self._note(float(torch.stack([grad.norm() for grad in grads]).norm()))

    def _note(self, norm: float) -> None:
        self.logger.record_mean("train/grad_norm", norm)
        if not math.isfinite(norm):
            self._fail("gradient")

    def _fail(self, what: str) -> None:
        self.detach()
        self.logger.record(f"non_finite/{what}", math.nan)
        self.logger.dump(self.model.num_timesteps)
        raise Diverged(f"A {what} was NaN or infinite at step {self.model.num_timesteps:,}.")


def settings_of(model: Any) -> dict[str, Any]:
    """Read the settings that are in force. A schedule is given by its size."""
    found = {name: getattr(model, name, None) for name in SETTINGS.split()}
    libraries = ("stable_baselines3", "sb3_contrib", "sbx")
    found["algo"] = next(
        c.__name__ for c in type(model).mro() if c.__module__.startswith(libraries)
    )
    found["learning_rate"] = size_of(model.lr_schedule)
    found["net_arch"] = model.policy_kwargs.get("net_arch")
    found["env"] = getattr(model.get_env().get_attr("spec", [0])[0], "id", None)
    for name in ("clip_range", "clip_range_vf"):
        if callable(schedule := getattr(model, name, None)):
            found[name] = size_of(schedule)
    if hasattr(model, "train_freq"):
        count, unit = model.train_freq
        found["train_freq"] = count if unit.value == "step" else f"{count} {unit.value}"
    normaliser = model.get_vec_normalize_env()
    for name in ("norm_obs", "norm_reward"):
        found[name] = bool(normaliser and getattr(normaliser, name))
    if normaliser:
        found["norm_gamma"], found["clip_reward"] = normaliser.gamma, normaliser.clip_reward
    found = {k: v.item() if isinstance(v, np.generic) else v for k, v in found.items()}
    return {k: v for k, v in found.items() if isinstance(v, (bool, int, float, str, list))}


def size_of(schedule: Any) -> float:
    """Return a schedule's first value, or its greatest if it warms up from nothing."""
    return float(schedule(1.0) or max(schedule(left / 100) for left in range(101)))


def _is_finite(values: Any) -> bool:
    if values.size > 100:
        return bool(np.isfinite(values).all())
    return all(map(math.isfinite, values.ravel().tolist()))  # Several times as fast as NumPy.


class _Clipper:
    def __init__(self, original: Any, note: Any) -> None:
        self.original, self._note = original, note

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        norm = self.original(*args, **kwargs)
        self._note(float(norm))
        return norm

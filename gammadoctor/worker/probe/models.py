"""Plays a saved Stable-Baselines3 model, and asks its critic what each state is worth."""

from __future__ import annotations

import contextlib
import importlib
import itertools
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch

from ..training import noise_period
from . import normalisers
from .spaces import Inputs, Unsound

_BATCH = 256
_MOST_LAST_INPUTS = 16


class Model:
    """Loading unpickles, so the app asks for it only when the user names the file."""

    def __init__(self, spec: dict[str, str], env: gym.Env[Any, Any]) -> None:
        torch.set_num_threads(1)
        path, name = Path(spec["source"]), spec["algorithm"]
        library = sb3 if hasattr(sb3, name) else importlib.import_module("sb3_contrib")
        self.model = getattr(library, name).load(
            path, device="cpu", custom_objects={"buffer_size": 1}
        )
        self.env, self.is_on_policy = env, hasattr(self.model, "gae_lambda")
        if self.model.action_space.shape != env.action_space.shape:
            raise Unsound(
                f"takes {env.action_space}, but {path.name} was trained for "
                f"{self.model.action_space}"
            )
        # An on-policy learner keeps an original observation only under VecNormalize.
        has_original = self.model._last_original_obs is not None
        self._was_wrapped = has_original if self.is_on_policy else None
        if named := spec.get("normaliser"):
            if self._was_wrapped is False:
                raise Unsound(
                    f"has no use for {named}: {path.name} was trained without VecNormalize"
                )
            self._found = [Path(named)]
        elif self._was_wrapped is False:
            self._found = []
        else:
            self._found = normalisers.beside(path, self.model.num_timesteps)
        found = normalisers.read(self._found[0]) if len(self._found) == 1 else None
        self.normaliser = found if found and found.fits(env.observation_space) else None
        if named and not self.normaliser:
            raise Unsound(f"has no use for {named}: it is not a VecNormalize of these observations")

    def facts(self, inputs: Inputs) -> dict[str, Any]:
        last, rows = self.model._last_obs, []
        with contextlib.suppress(Unsound, TypeError, IndexError):
            for at in range(_MOST_LAST_INPUTS):
                one = {k: v[at] for k, v in last.items()} if isinstance(last, dict) else last[at]
                rows.append(inputs.read(one).tolist())
        return {
            "algorithm": type(self.model).__name__,
            "gamma": float(self.model.gamma),
            "was_wrapped": self._was_wrapped,
            "normaliser": str(self.normaliser.path) if self.normaliser else "",
            "passed_over": [] if self.normaliser else [each.name for each in self._found],
            "last_inputs": rows,
        }


class Acting:
    """One episode of a model."""

    def __init__(self, owner: Model, is_greedy: bool) -> None:
        self._owner, self._model, self._is_greedy = owner, owner.model, is_greedy
        self._redraws = itertools.cycle([True] + [False] * (noise_period(self._model) - 1))
        self._state: Any = None
        self._waiting: list[tuple[Any, Any]] = []
        self._values: list[Any] = []

    def __call__(self, observation: Any) -> Any:
        model, normaliser, more = self._model, self._owner.normaliser, {}
        seen = normaliser.normalised(observation) if normaliser else observation
        if model.use_sde and next(self._redraws):
            model.policy.reset_noise(1)
        if "Maskable" in type(model).__name__:
            more["action_masks"] = self._owner.env.get_wrapper_attr("action_masks")()
        action, self._state = model.predict(seen, self._state, None, self._is_greedy, **more)
        if self._state is None:  # A recurrent critic cannot be asked about one state.
            copy = {k: np.array(v) for k, v in seen.items()} if isinstance(seen, dict) else None
            self._waiting.append((np.array(seen) if copy is None else copy, action.copy()))
        if len(self._waiting) == _BATCH:
            self._judge()
        return action if action.ndim else action.item()

    def values(self, last_observation: Any) -> Any:
        """Return the critic's value of each observation, in raw rewards where that is known."""
        self(last_observation)
        self._judge()
        scale = self._owner.normaliser.reward_scale if self._owner.normaliser else 1
        return scale * np.concatenate([[], *self._values])

    def _judge(self) -> None:
        if not self._waiting:
            return
        seen, actions = ([each[at] for each in self._waiting] for at in (0, 1))
        self._waiting, policy = [], self._model.policy
        if isinstance(seen[0], dict):
            batch, _ = policy.obs_to_tensor({k: np.array([e[k] for e in seen]) for k in seen[0]})
        else:
            batch, _ = policy.obs_to_tensor(np.array(seen))
        with torch.no_grad():
            if self._owner.is_on_policy:
                values = policy.predict_values(batch)
            elif hasattr(policy, "q_net"):
                values = policy.q_net(batch).max(dim=1).values
            elif hasattr(policy, "quantile_net"):
                values = policy.quantile_net(batch).mean(dim=1).max(dim=1).values
            else:
                scaled = torch.as_tensor(
                    policy.scale_action(np.array(actions)), dtype=torch.float32
                )
                both = policy.critic(batch, scaled)
                is_pair = isinstance(both, tuple)  # Else it has quantiles.
                values = torch.cat(both, 1).min(dim=1).values if is_pair else both.mean(dim=(1, 2))
        self._values.append(values.numpy().ravel())

"""Keeps a probe to the legal actions of an environment that masks them, as MaskablePPO does."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete


def are_offered(env: gym.Env[Any, Any]) -> bool:
    try:
        masks = env.get_wrapper_attr("action_masks")
    except AttributeError:
        return False
    return callable(masks) and isinstance(env.action_space, (Discrete, MultiDiscrete))


class Legal(gym.ActionWrapper[Any, Any, Any]):
    """Replaces an action that is masked by a legal one, drawn at random."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self._masks, self._random = env.get_wrapper_attr("action_masks"), np.random.default_rng(0)
        space: Any = env.action_space
        self._ends = np.cumsum(space.n if isinstance(space, Discrete) else space.nvec)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:
            self._random = np.random.default_rng([seed, 3])
        return self.env.reset(seed=seed, **({"options": options} if options else {}))

    def action(self, action: Any) -> Any:
        chosen = np.array(action)
        for at, mask in enumerate(np.split(np.ravel(self._masks()), self._ends[:-1])):
            if mask.any() and not mask[chosen.flat[at]]:
                chosen.flat[at] = self._random.choice(np.flatnonzero(mask))
        return chosen if chosen.ndim else chosen.item()

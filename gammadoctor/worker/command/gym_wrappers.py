"""Adds normalisers to the environments of a CleanRL script, which has no flag for them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..protocol import Spec
from .context import Context

_CLIP = 10


def install(gym: Any, context: Context, spec: Spec) -> None:
    """Wrap whatever the script's `make_env` returns, as the pasted fix would."""
    changes, gamma = spec["command"]["changes"], spec["settings"].get("gamma", 0.99)

    def wrapped(make: Callable[[], Any]) -> Any:
        env = make()
        if changes.get("norm_obs"):
            env = gym.wrappers.NormalizeObservation(env)
        if changes.get("norm_reward"):
            env = gym.wrappers.NormalizeReward(env, gamma=gamma)
            env = gym.wrappers.TransformReward(env, lambda reward: min(max(reward, -_CLIP), _CLIP))
        return env

    usual = gym.vector.SyncVectorEnv.__init__

    @functools.wraps(usual)
    def init(self: Any, env_fns: Any, *args: Any, **kwargs: Any) -> None:
        usual(self, [functools.partial(wrapped, each) for each in env_fns], *args, **kwargs)
        context.tell({"wrapped": True})

    gym.vector.SyncVectorEnv.__init__ = init

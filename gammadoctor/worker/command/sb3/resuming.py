"""Puts a checkpoint back into the model and the callbacks that a script has built anew."""

from __future__ import annotations

import inspect
import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from stable_baselines3.common.save_util import load_from_zip_file, recursive_getattr

from ... import checkpoints, replay

_STOCK = ("stable_baselines3", "sb3_contrib", "rl_zoo3", "wandb", "abc", "typing")
_MEDDLES = re.compile(r"env|model\.[\w.]+ *[-+*/]?=[^=]|setattr|global ", re.IGNORECASE)
_STATES = "callback_states"  # Set on the model while it is saved.
_COUNTS = (
    "num_timesteps _n_updates _episode_num _n_calls exploration_rate long_head ep_info_buffer "
    "ep_success_buffer"
)


def is_possible(model: Any, callbacks: list[Any]) -> bool:
    """Whether a checkpoint would hold all that matters.

    It lacks JAX's weights, and what a callback has done to the environment or the model's settings.
    """
    if any(each.__module__.startswith("sbx") for each in type(model).mro()):
        return False
    parts = [getattr(each, "callback", None) for each in _flattened(callbacks)]
    parts += [kind for each in _flattened(callbacks) for kind in type(each).mro()[:-1]]
    return not any(map(_may_change_the_task, filter(None, parts)))


def _may_change_the_task(part: Any) -> bool:
    if isinstance(part, BaseCallback):
        return not is_possible(None, [part])
    if getattr(part, "__module__", "").startswith(_STOCK):
        return False
    try:
        return bool(_MEDDLES.search(inspect.getsource(part)))
    except (OSError, TypeError):
        return True


def save(model: Any, callbacks: list[Any], run: Path) -> None:
    """Save a checkpoint, with the numbers that the script's callbacks keep."""
    setattr(model, _STATES, [_numbers(each) for each in _flattened(callbacks)])
    try:
        checkpoints.save(model, run)
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError) as error:
        print(f"No checkpoint could be saved: {error}")
    finally:
        delattr(model, _STATES)


def restore(model: Any, callbacks: list[Any], checkpoint: Path, seed: int) -> None:
    """Restore the weights, the counts, the normaliser and the replay buffer."""
    data, parameters, variables = load_from_zip_file(checkpoint / "model.zip", device=model.device)
    assert data is not None
    model.set_parameters(parameters)
    for name, value in (variables or {}).items():
        if value is not None:
            recursive_getattr(model, name).data = value.data
    vars(model).update((name, data[name]) for name in _COUNTS.split() if name in data)
    for callback, numbers in zip(_flattened(callbacks), data[_STATES]):
        vars(callback).update(numbers)
    if normaliser := model.get_vec_normalize_env():
        saved = vars(pickle.loads((checkpoint / "vecnormalize.pkl").read_bytes()))
        vars(normaliser).update((k, v) for k, v in saved.items() if k.endswith("_rms"))
    if (checkpoint / "replay_buffer.pkl").exists():
        replay.load(model, checkpoint / "replay_buffer.pkl")
    model.set_random_seed((seed + model.num_timesteps) % 2**32)  # Not the first episodes again.


def _flattened(callbacks: list[Any]) -> Iterator[BaseCallback]:
    for each in callbacks:
        if isinstance(each, CallbackList):
            yield from _flattened(each.callbacks)
        elif isinstance(each, BaseCallback):
            yield each


def _numbers(callback: BaseCallback) -> dict[str, Any]:
    """A best score is left out, as the model that was saved for it is not in the new workspace."""
    state = vars(callback).items()
    return {k: v for k, v in state if isinstance(v, (int, float)) and "best" not in k}

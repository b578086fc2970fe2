"""Builds an environment from a Gymnasium id, `module:Id` or `file.py:factory`."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

import gymnasium as gym


def load(reference: str) -> Any:
    """What `file.py:name` or `module:name` names. A file can import its neighbours."""
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py"):
        return getattr(_imported(where), name)
    path = Path(where).resolve()
    module_name = f"{path.stem}_{abs(hash(path))}"  # The file may be called random.py.
    if module_name not in sys.modules:
        sys.path.insert(0, str(path.parent))
        spec = importlib.util.spec_from_file_location(module_name, path)
        assert spec is not None and spec.loader is not None
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[module_name]
            raise
    if not hasattr(sys.modules[module_name], name):
        raise AttributeError(f"{path.name} has no function or class called {name}")
    return getattr(sys.modules[module_name], name)


def make_env(env: dict[str, Any]) -> gym.Env[Any, Any]:
    """`env` has the `name`, its `kwargs`, and `max_episode_steps` or None."""
    name, limit = env["name"], env["max_episode_steps"]
    if not (where := name.rpartition(":")[0]).endswith(".py"):
        if where:
            _imported(where)
        return gym.make(name, max_episode_steps=limit, **env["kwargs"])
    made: gym.Env[Any, Any] = load(name)(**env["kwargs"])
    return gym.wrappers.TimeLimit(made, limit) if limit else made


def _imported(module: str) -> Any:
    """Import a module that the user named, as Python would: from the working folder first."""
    top = Path(module.partition(".")[0])
    if (top.is_dir() or top.with_suffix(".py").is_file()) and sys.path[0] != os.getcwd():
        sys.path.insert(0, os.getcwd())
    return importlib.import_module(module)

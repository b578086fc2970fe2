"""Reports what this interpreter has: its packages and, if asked, its accelerators."""

from __future__ import annotations

import contextlib
import importlib.util
import platform
import runpy
from importlib import metadata
from pathlib import Path
from typing import Any

from .protocol import write_json


def main(folder: str, depth: str = "") -> None:
    versions = {"python": platform.python_version()}
    for name in ("gymnasium", "stable_baselines3", "tensorboard", "torch"):
        for found in metadata.distributions(name=name):
            versions.setdefault(name, found.version)
    devices = _devices() if depth == "devices" and "torch" in versions else {}
    environments = _environments() if depth == "environments" else []
    more = {"environments": environments, "is_built_for_gpus": _is_built_for_gpus(), **devices}
    write_json(Path(folder, "found.json"), {"versions": versions, **more}, durable=False)


def _environments() -> list[str]:
    import gymnasium

    return sorted(
        name for name in gymnasium.registry if "/" not in name and not name.startswith("Gym")
    )


def _devices() -> dict[str, dict[str, Any]]:
    """Name each device as CUDA_VISIBLE_DEVICES leaves it to torch, with its free bytes."""
    import torch

    names, room = {}, {}
    for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        names[f"cuda:{index}"], room[f"cuda:{index}"] = torch.cuda.get_device_name(index), 0
        with contextlib.suppress(RuntimeError):  # It is full, or another process has it to itself.
            room[f"cuda:{index}"] = torch.cuda.mem_get_info(index)[0]
    if torch.backends.mps.is_available():
        names["mps"] = "Apple GPU"
    return {"devices": names, "room": room}


def _is_built_for_gpus() -> bool:
    """Read torch's own record of its build, without the seconds that importing it takes."""
    spec = importlib.util.find_spec("torch")
    path = Path(spec.origin).with_name("version.py") if spec and spec.origin else None
    if path is None or not path.is_file():
        return True
    build = runpy.run_path(str(path))
    return bool(build.get("cuda") or build.get("hip"))

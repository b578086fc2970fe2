"""Reports what this interpreter has: its packages and, if asked, its accelerators."""

from __future__ import annotations

import platform
from importlib import metadata
from pathlib import Path

from .protocol import write_json


def main(folder: str, depth: str = "") -> None:
    versions = {"python": platform.python_version()}
    for name in ("gymnasium", "stable_baselines3", "tensorboard", "torch"):
        for found in metadata.distributions(name=name):
            versions.setdefault(name, found.version)
    devices = _devices() if depth == "devices" and "torch" in versions else {}
    environments = _environments() if depth == "environments" else []
    found_here = {"versions": versions, "devices": devices, "environments": environments}
    write_json(Path(folder, "found.json"), found_here, durable=False)


def _environments() -> list[str]:
    import gymnasium

    return sorted(
        name for name in gymnasium.registry if "/" not in name and not name.startswith("Gym")
    )


def _devices() -> dict[str, str]:
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    found = {f"cuda:{index}": torch.cuda.get_device_name(index) for index in range(count)}
    if torch.backends.mps.is_available():
        found["mps"] = "Apple GPU"
    return found

"""Pairs a run with the configuration that Sacred or Weights & Biases saved for it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from gammadoctor.model.run import Run, Value
from gammadoctor.settings.documents import read_config
from gammadoctor.settings.surroundings import Surroundings

_LEVELS_UP = 3
_SACRED_LEAD_SECONDS = 2  # It notes the time just before the log is opened.
_SACRED = re.compile("sacred")
_ANY = re.compile(r"(?!_sources$).*")
_WANDB = re.compile("wandb")
_WANDB_RUN = re.compile(r"(?:offline-)?run-\d{8}_\d{6}-(\w{6,})")


def sacred_configs(run: Run, around: Surroundings) -> list[Path]:
    """List the configurations that began with the run, and whose name its folder bears."""
    words = set(re.split("__|_seed", run.path.name)) | set(run.path.name.split("_"))
    return [
        folder / "config.json"
        for parent in run.path.parents[:_LEVELS_UP]
        for top in around.names(parent, _SACRED)
        for folder, start in _sacred_starts(top, around)
        if any(-1 <= launch - start <= _SACRED_LEAD_SECONDS for launch in run.launches[:1])
        and isinstance(config := around.read(folder / "config.json", read_config), dict)
        and ("name" not in config or config["name"] in words)
    ]


def wandb_configs(run: Run, around: Surroundings) -> list[Path]:
    """List the configurations whose run id is in the log's path."""
    return [
        folder / "files" / "config.yaml"
        for parent in run.path.parents[: _LEVELS_UP + 1]
        for top in around.names(parent, _WANDB)
        for folder in around.names(top, _WANDB_RUN)
        if folder.name.rpartition("-")[2] in str(run.path)
    ]


def read_wandb(path: Path) -> dict[str, Value]:
    """Read a configuration in which every setting is written as {value: ...}."""
    values = read_config(path).items()
    return {
        re.sub(r"^([^.]+)\.value\b", r"\1", key): value
        for key, value in values
        if not key.startswith(("_", "wandb_version")) and not key.endswith(".desc")
    }


def _sacred_starts(top: Path, around: Surroundings, depth: int = 0) -> Iterator[tuple[Path, float]]:
    """Yield its numbered folders, which EPyMARL sorts by algorithm and task, with their times."""
    for folder in around.names(top, _ANY):
        if not folder.name.isdecimal():
            yield from _sacred_starts(folder, around, depth + 1) if depth < 2 else ()
        elif isinstance(record := around.read(folder / "run.json", read_config), dict):
            try:
                start = datetime.fromisoformat(str(record.get("start_time")))
            except ValueError:
                continue
            yield folder, start.replace(tzinfo=start.tzinfo or UTC).timestamp()

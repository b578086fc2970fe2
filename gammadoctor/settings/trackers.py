"""Pairs a run with the configuration that Sacred or Weights & Biases saved for it."""

import re
from bisect import bisect_left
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
    found = []
    for parent in around.project_folders(run)[:_LEVELS_UP]:
        starts = around.once(_sacred_starts, parent)
        for launch in run.launches[:1] if starts else ():
            left = bisect_left(starts, (launch - _SACRED_LEAD_SECONDS,))
            near = starts[left : bisect_left(starts, (launch + 1,))]
            found += [folder / "config.json" for _, folder in near]
    return [path for path in found if _is_named_in(run.path.name, around.read(path, read_config))]


def wandb_configs(run: Run, around: Surroundings) -> list[Path]:
    """List the configurations whose run id is a word of the log's path."""
    found = []
    for parent in around.project_folders(run):
        if by_id := around.once(_wandb_runs, parent):
            ids = set(re.split(r"[\W_]+", str(run.folder.relative_to(parent)))) & by_id.keys()
            found += [by_id[each] / "files" / "config.yaml" for each in sorted(ids)]
    return list(dict.fromkeys(found))


def _is_named_in(folder: str, config: dict[str, Value] | str) -> bool:
    if isinstance(config, str):
        return False
    return "name" not in config or f"_{config['name']}_" in f"_{folder}_"


def _wandb_runs(around: Surroundings, parent: Path) -> dict[str, Path]:
    """Map each id to its folder; to the latest, if a run was resumed."""
    folders = (
        each for top in around.names(parent, _WANDB) for each in around.names(top, _WANDB_RUN)
    )
    return {folder.name.rpartition("-")[2]: folder for folder in folders}


def _sacred_starts(around: Surroundings, parent: Path) -> list[tuple[float, Path]]:
    tops = around.names(parent, _SACRED)
    return sorted(each for top in tops for each in _numbered_folders(top, around, 2))


def _numbered_folders(top: Path, around: Surroundings, depth: int) -> Iterator[tuple[float, Path]]:
    """Yield Sacred's runs with their times. EPyMARL sorts them by algorithm and task."""
    for folder in around.names(top, _ANY):
        if not folder.name.isdecimal():
            yield from _numbered_folders(folder, around, depth - 1) if depth else ()
        elif isinstance(record := around.read(folder / "run.json", read_config), dict):
            try:
                start = datetime.fromisoformat(str(record.get("start_time")))
            except ValueError:
                continue
            yield start.replace(tzinfo=start.tzinfo or UTC).timestamp(), folder

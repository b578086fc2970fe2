"""Finds the saved files that belong to a run, and to no other.

A file in the run's own folder is the run's. A file further up is taken only if the library's
layout says so, or if no other run lies beneath it, or if a time stamp in it matches the launch.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from gammadoctor.model.run import Run, Value
from gammadoctor.settings import plain_pickle, sb3_files, trackers, zoo
from gammadoctor.settings.documents import Document, read_config
from gammadoctor.settings.surroundings import Reader, Surroundings

LEVELS_UP = 2
MAX_FILES_OF_A_KIND = 20
MAX_MODELS = 200

_MODEL_LEAD_SECONDS = 30  # A model notes the time, resets its environments, then opens the log.
_CONFIG = re.compile(
    r"(?!\.|hydra\.).*(conf|cfg|param|arg|setting|setup|agent|env|hyper|variant|option|opts)"
    r".*\.(ya?ml|json)",
    re.I,
)
_CONFIG_FOLDER = re.compile(r"params|\.hydra")  # Isaac Lab; Hydra.
_PICKLED_CONFIG = re.compile(r"cfgs\.pkl")  # Genesis.
_NORMALISER = re.compile(r"(?!\.).*(vec|norm).*\.(pkl|pickle)", re.I)
_MONITOR = re.compile(r"(?!\.).*monitor\.csv")
_MODEL = re.compile(r"(?!\.).*\.zip")
_KINDS = (_CONFIG, _CONFIG_FOLDER, _NORMALISER, _MONITOR, _MODEL)


class Sidecars:
    """The documents beside one run, nearest first, and what kept others from being used."""

    def __init__(self, run: Run, around: Surroundings) -> None:
        self._run, self._around = run, around
        self.notices: list[str] = []

    def documents(self) -> Iterator[Document]:
        folder = self._run.path
        yield from self._model(folder, owned=True)
        yield from self._others(folder)
        for parent in folder.parents[:LEVELS_UP]:
            if not any(self._around.names(parent, kind) for kind in _KINDS):
                continue
            # Sample Factory's policies, in .summary/<index>, share their experiment's settings.
            owned = folder.parent == parent / ".summary" or self._around.is_only_run(folder, parent)
            yield from self._model(parent, owned)
            if owned:
                yield from self._others(parent)
            elif parent == folder.parent:
                yield from self._config(parent / "configuration.yaml", owned=False)
        yield from self._zoo()
        yield from self._tracked("Sacred", trackers.sacred_configs, read_config)
        yield from self._tracked("W&B", trackers.wandb_configs, trackers.read_wandb)

    def _tracked(
        self, tracker: str, find: Callable[[Run, Surroundings], list[Path]], reader: Reader
    ) -> Iterator[Document]:
        paths = find(self._run, self._around)
        if len(paths) > 1:
            self.notices.append(
                f"{len(paths)} {tracker} runs fit this log, so none of their settings are used."
            )
        elif paths:
            yield from self._read(paths[0], reader)

    def _others(self, folder: Path) -> Iterator[Document]:
        names = self._around.names
        for path in names(folder, _NORMALISER)[:MAX_FILES_OF_A_KIND]:
            yield from self._read(path, sb3_files.vec_normalize)
        for each in (folder, *names(folder, _CONFIG_FOLDER)):
            for path in names(each, _CONFIG)[:MAX_FILES_OF_A_KIND]:
                yield from self._config(path, owned=True)
        for path in names(folder, _PICKLED_CONFIG):
            yield from self._read(path, plain_pickle.configuration)
        for path in names(folder, _MONITOR)[:1]:
            yield from self._read(path, sb3_files.monitor)

    def _config(self, path: Path, owned: bool) -> Iterator[Document]:
        """ML-Agents keeps every behaviour's settings in one file: take only this folder's."""
        prefix = f"behaviors.{self._run.path.name}."
        for document in self._read(path, read_config):
            values = document.values
            if any(key.startswith("behaviors.") for key in values):
                own = {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix)}
                yield Document(document.source, own)
            elif owned:
                yield document

    def _model(self, folder: Path, owned: bool) -> Iterator[Document]:
        """The first saved model that is this run's; its other checkpoints say the same."""
        inside = folder == self._run.path and self._run.attempts == 1
        for path in self._around.names(folder, _MODEL)[:MAX_MODELS]:
            for document in self._read(path, sb3_files.model_zip, quiet=not owned):
                start = _seconds(document.values.get("start_time"))
                if inside or (owned if start is None else self._began_next(start, folder)):
                    yield document
                    return

    def _began_next(self, start: float, folder: Path) -> bool:
        """Whether this run, and no other under `folder`, opened a log just after `start`."""
        ours = [time for time in self._run.launches if -1 <= time - start <= _MODEL_LEAD_SECONDS]
        theirs = self._around.other_launches(self._run.path, folder) if ours else []
        return bool(ours) and not any(int(start) <= time <= min(ours) for time in theirs)

    def _zoo(self) -> Iterator[Document]:
        saved, env = zoo.saved_folders(self._run, self._around), self._run.path.parent.name
        if len(saved) > 1:
            self.notices.append(
                f"{len(saved)} RL Zoo folders were begun together with this run, so the settings "
                "of none of them are used."
            )
        elif saved:
            yield from self._others(saved[0] / env)
            yield from self._read(saved[0] / f"{env}.zip", sb3_files.model_zip)

    def _read(self, path: Path, reader: Reader, quiet: bool = False) -> Iterator[Document]:
        values = self._around.read(path, reader)
        if isinstance(values, str):
            self.notices += [] if quiet else [f"{path.name} was not used: {values}."]
        elif values:
            yield Document(path.name, values)


def _seconds(start_time: Value) -> float | None:
    if not isinstance(start_time, int | float) or not 0 < start_time < 1e20:
        return None
    return start_time / 1e9 if start_time > 1e12 else start_time  # Newer SB3 counts nanoseconds.

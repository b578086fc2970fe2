"""Finds the saved files that belong to a run, and to no other.

A file in the run's own folder is the run's, unless its time says otherwise. A file elsewhere is
taken only if the library's layout says so, if no other run lies beneath it, or if a time stamp or
an id in it matches the run.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from gammadoctor.folders import shared_folder
from gammadoctor.logs.names import (
    CONFIG_FOLDER,
    CONFIG_NAME,
    MODEL_NAME,
    NORMALISER_NAME,
    PICKLED_CONFIG,
)
from gammadoctor.model.algorithms import Algorithm
from gammadoctor.model.run import Run
from gammadoctor.settings import model_zip, plain_pickle, sb3_files, trackers, zoo
from gammadoctor.settings.documents import Document, read_config
from gammadoctor.settings.pairing import HOW_TO_ATTACH, Pairer, Pairing
from gammadoctor.settings.surroundings import Reader, Surroundings

LEVELS_UP = 2
MAX_FILES_OF_A_KIND = 20

_DAY = 86_400  # Seconds. A trainer writes its settings before its last event, or just after.
_MONITOR = re.compile(r"(?!\.|eval|test).*monitor\.csv")
_LOG = re.compile(".*tfevents.*")
_ANY_KIND = re.compile(
    "|".join(
        f"(?:{each.pattern})"
        for each in (CONFIG_NAME, CONFIG_FOLDER, PICKLED_CONFIG, NORMALISER_NAME, _MONITOR)
    ),
    re.I,
)
_IN_ITS_FOLDER = "it lies in the run's folder"


class Sidecars:
    """The documents around one run, surest first, and what kept others from being used."""

    def __init__(self, run: Run, around: Surroundings) -> None:
        self._run, self._around = run, around
        self.notices: list[str] = []

    def attached(self, paths: Sequence[Path]) -> Iterator[Document]:
        """Read the files that the user attached."""
        for path in paths:
            is_normaliser = NORMALISER_NAME.fullmatch(path.name)
            readers: dict[str, Reader] = {
                ".pkl": sb3_files.vec_normalize if is_normaliser else plain_pickle.configuration,
            }
            usual = model_zip.read if MODEL_NAME.fullmatch(path.name) else read_config
            reader = readers.get(path.suffix.lower(), usual)
            found = list(self._own_part(self._read(path, reader, "you attached it"), owned=True))
            if not found and not any(path.name in notice for notice in self.notices):
                self.notices.append(f"{path.name} was not used: it holds no settings.")
            yield from found

    def documents(self, saves_models: Algorithm | None) -> Iterator[Document]:
        """Find the rest. `saves_models` is its algorithm, if its library saves SB3's zips."""
        run, folder = self._run, self._run.folder
        pairer = Pairer(run, saves_models, self._around) if saves_models else None
        if pairer:
            yield from self._model(pairer.model())
        yield from self._in_folder(folder, _IN_ITS_FOLDER)
        for parent in folder.parents[:LEVELS_UP]:
            if run.unpacked and not parent.is_relative_to(run.unpacked.top):
                break
            if self._around.names(parent, _ANY_KIND):
                yield from self._above(parent)
        yield from self._zoo()
        yield from self._tracked(
            "Sacred", trackers.sacred_configs, "it has the log's name and time"
        )
        yield from self._tracked("W&B", trackers.wandb_configs, "its id is in the log's path")
        if pairer and (monitor := pairer.monitor()) and monitor.path:
            yield from self._read(monitor.path, sb3_files.monitor, monitor.reason)

    def _model(self, pairing: Pairing | None) -> Iterator[Document]:
        if pairing is None:  # Say so if a zip beside the log is unreadable.
            for path in self._around.names(self._run.folder, MODEL_NAME)[:MAX_FILES_OF_A_KIND]:
                if isinstance(why := self._around.read(path, model_zip.read), str):
                    self.notices.append(f"{path.name} was not used: {why}.")
        elif pairing.path is None:
            self.notices.append(pairing.reason)
        else:
            yield from self._read(pairing.path, model_zip.read, pairing.reason)
            yield from self._normaliser_beside(pairing.path)

    def _normaliser_beside(self, model: Path) -> Iterator[Document]:
        """Take a normaliser that bears the model's name, or that shares a folder with no other."""
        normalisers = self._around.names(model.parent, NORMALISER_NAME)
        if model.parent == self._run.folder or not normalisers:
            return
        headers = (
            self._around.header(str(each)) for each in self._around.names(model.parent, MODEL_NAME)
        )
        own = self._around.header(str(model))
        is_alone = own is not None and all(
            each is None or each.start == own.start for each in headers
        )
        stem = re.compile(rf"(\D*[_-])?{re.escape(model.stem)}([_.-]\D*)?")
        for path in [each for each in normalisers if is_alone or stem.fullmatch(each.stem)][-1:]:
            yield from self._read(path, sb3_files.vec_normalize, f"it was saved with {model.name}")

    def _above(self, parent: Path) -> Iterator[Document]:
        folder = self._run.folder
        if folder.parent == parent / ".summary":
            yield from self._in_folder(parent, "Sample Factory keeps its settings there")
        elif self._around.is_only_run(folder, parent):
            yield from self._in_folder(parent, "no other run lies beneath it")
        elif parent == folder.parent:
            shared = self._read(
                parent / "configuration.yaml", read_config, "it names this behaviour"
            )
            yield from self._own_part(shared, owned=False)

    def _in_folder(self, folder: Path, reason: str) -> Iterator[Document]:
        names = self._around.names
        if not names(folder, _ANY_KIND):
            return
        for path in names(folder, NORMALISER_NAME)[:MAX_FILES_OF_A_KIND]:
            yield from self._read(path, sb3_files.vec_normalize, reason)
        for each in (folder, *names(folder, CONFIG_FOLDER)):
            for path in names(each, CONFIG_NAME)[:MAX_FILES_OF_A_KIND]:
                if not self._is_later(path):
                    yield from self._own_part(self._read(path, read_config, reason), owned=True)
        for path in names(folder, PICKLED_CONFIG):
            yield from self._read(path, plain_pickle.configuration, reason)
        for path in names(folder, _MONITOR)[:1]:
            yield from self._read(path, sb3_files.monitor, reason)

    def _is_later(self, path: Path) -> bool:
        """Whether a configuration was written long after the log, as a later experiment's is."""
        days = (_written(path) - self._last_written) // _DAY if self._last_written else 0
        if days >= 1:
            self.notices.append(
                f"{path.name} was written {days:,.0f} day{'s' * (days > 1)} after the log, "
                f"so it is not used. {HOW_TO_ATTACH}"
            )
        return days >= 1

    @cached_property
    def _last_written(self) -> float:
        """By the file system's clock, which a copy or a checkout sets alike for every file."""
        return max(map(_written, self._around.names(self._run.folder, _LOG)), default=0.0)

    def _own_part(self, documents: Iterator[Document], owned: bool) -> Iterator[Document]:
        """Take only this folder's behaviour from a file in which ML-Agents keeps them all."""
        prefix = f"behaviors.{self._run.path.name}."
        for document in documents:
            values = document.values
            if any(key.startswith("behaviors.") for key in values):
                own = {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix)}
                yield Document(document.source, own, document.reason)
            elif owned:
                yield document

    def _tracked(
        self, tracker: str, find: Callable[[Run, Surroundings], list[Path]], reason: str
    ) -> Iterator[Document]:
        paths = find(self._run, self._around)
        if len(paths) > 1:
            named = ", ".join(f"{each.parent.name}/{each.name}" for each in paths[:4])
            self.notices.append(
                f"{len(paths)} {tracker} runs fit this log ({named}), so none of their settings "
                f"are used. {HOW_TO_ATTACH}"
            )
        elif paths:
            yield from self._read(paths[0], read_config, reason)

    def _zoo(self) -> Iterator[Document]:
        saved, env = zoo.saved_folders(self._run, self._around), self._run.path.parent.name
        reason = "the RL Zoo began its folder with this log"
        if len(saved) > 1:
            self.notices.append(
                f"{len(saved)} RL Zoo folders were begun together with this run, so the settings "
                "of none of them are used."
            )
        elif saved:
            yield from self._in_folder(saved[0] / env, reason)
            yield from self._read(saved[0] / f"{env}.zip", model_zip.read, reason)

    def _read(self, path: Path, reader: Reader, reason: str) -> Iterator[Document]:
        values = self._around.read(path, reader)
        if isinstance(values, str):
            self.notices.append(f"{path.name} was not used: {values}.")
        elif values:
            yield Document(path.name, values, reason + self._where(path))

    def _where(self, path: Path) -> str:
        """Say where a file lies, from the last folder that it shares with the run."""
        folder = self._run.folder
        shared = shared_folder(path, folder)
        if shared is None or path.parent == folder:
            return ""
        return f"; it lies in {path.parent.relative_to(shared.parent)}"


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0

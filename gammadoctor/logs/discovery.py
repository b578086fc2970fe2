"""Finds the event files under the paths that the user gave."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gammadoctor.model.errors import InputError

# Editors and sync tools put companions beside an event file, and hidden copies while they work.
_COMPANIONS = (".meta", ".profile-empty", ".dvc", ":Zone.Identifier")
_ARCHIVES = (".gz", ".zip", ".bz2", ".xz", ".zst", ".tgz", ".tar", ".7z")
_ENDS_WITH_ITS_HOST = re.compile(r".*tfevents\.\d+\.[^.]+")  # A machine may be called xz.


@dataclass
class Found:
    """What a search found.

    Attributes:
        folders: Event files by folder.
        attached: Settings files that were named outright.
        unreadable: Paths that are still there, but could not be looked into.
        refused: Why each of the given paths that cannot be used was left out.
    """

    folders: dict[Path, list[Path]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    attached: list[Path] = field(default_factory=list)
    unreadable: set[Path] = field(default_factory=set)
    refused: list[str] = field(default_factory=list)


def is_event_file(name: str) -> bool:
    """TensorBoard's rule, less the look-alikes."""
    look_alike = name.startswith(".") or name.endswith(_COMPANIONS) or _is_archive(name)
    return "tfevents" in name and not look_alike


def _is_archive(name: str) -> bool:
    return name.endswith(_ARCHIVES) and not _ENDS_WITH_ITS_HOST.fullmatch(name)


def find(paths: Iterable[Path], on_folder: Callable[[], None] = lambda: None) -> Found:
    """Search files, run folders and trees. `on_folder` may raise to cancel.

    Raises:
        InputError: A path does not exist, or is a file that cannot be a log.
    """
    found = search(paths, on_folder)
    if found.refused:
        raise InputError(found.refused[0])
    return found


def search(paths: Iterable[Path], on_folder: Callable[[], None]) -> Found:
    """Search as `find` does, but carry on past a path that cannot be used."""
    found, seen = Found(), set[tuple[int, int]]()
    for given in paths:
        path, mode = Path(os.path.abspath(given)), 0
        try:
            mode = path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError, ValueError):
            pass
        except OSError:
            found.unreadable.add(path)
        files = []
        if stat.S_ISDIR(mode):
            files = list(walk(path, seen, found, on_folder))
        elif not stat.S_ISREG(mode):
            found.refused.append(
                f"{given} is no file or folder that can be opened; check the path."
            )
        elif _holds_settings(path):
            found.attached.append(path)
        elif _is_archive(path.name):
            found.refused.append(f"{given} is an archive; unpack it and open the result.")
        else:
            files = [path]  # Named outright, it is tried whatever it is called.
        for file in files:
            found.folders.setdefault(file.parent, []).append(file)
    found.folders = {folder: sorted(set(files)) for folder, files in found.folders.items()}
    return found


def _holds_settings(path: Path) -> bool:
    import zipfile

    if path.suffix.lower() != ".zip":
        is_log = path.name == "trainer_state.json" or is_event_file(path.name)
        return path.suffix.lower() in (".yaml", ".yml", ".json", ".pkl") and not is_log
    try:
        with zipfile.ZipFile(path) as archive:
            return "data" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def walk(
    top: Path,
    seen: set[tuple[int, int]],
    found: Found,
    on_folder: Callable[[], None],
) -> Iterator[Path]:
    """Event files under `top`, hidden folders included. Links are followed, each folder once."""
    folders, links = [str(top)], list[str]()
    while folders or links:
        folder = (folders or links).pop()  # Links last, so that a run keeps its real name.
        on_folder()
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            with os.scandir(folder) as listing:
                entries = list(listing)
        except FileNotFoundError:
            continue
        except OSError as error:
            found.notices.append(f"{folder}: could not be listed ({error.strerror}).")
            found.unreadable.add(Path(folder))
            continue
        for entry in entries:
            # A link may point at itself, which DirEntry.is_dir raises for.
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                (links if entry.is_symlink() else folders).append(entry.path)
            elif is_event_file(entry.name) and os.path.isfile(entry):  # A pipe would block.
                yield Path(entry.path)
            elif is_event_file(entry.name):
                found.notices.append(f"{entry.path}: is a broken link or no regular file.")

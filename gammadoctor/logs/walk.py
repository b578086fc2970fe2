"""Lists the event files and the possible tables under folders."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gammadoctor.logs.names import is_event_file
from gammadoctor.logs.tables.kinds import may_be_table
from gammadoctor.worker import skipped


@dataclass
class Listing:
    """The files met so far.

    Attributes:
        links: Those of the event files that are symbolic links.
        unreadable: Paths that are there, but could not be looked into.
    """

    event_files: list[Path] = field(default_factory=list)
    links: set[Path] = field(default_factory=set)
    tables: list[Path] = field(default_factory=list)
    unreadable: set[Path] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)
    _seen: set[tuple[int, int]] = field(default_factory=set)

    def walk(self, top: Path, on_folder: Callable[[], None]) -> None:
        """Add the files under `top`, hidden folders included. Links are followed, each folder once.

        Environments and caches are passed over, except `top` itself.
        """
        folders, links = [str(top)], list[str]()
        while folders or links:
            folder = (folders or links).pop()  # Links last, so that a run keeps its real name.
            on_folder()
            parent = os.path.basename(folder)
            for entry in self._entries(folder, is_named=folder == str(top)):
                # A link may point at itself, which DirEntry.is_dir raises for.
                if not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):
                    self._add_file(entry)
                elif not skipped.is_skipped(parent, entry.name):
                    (links if entry.is_symlink() else folders).append(entry.path)

    def _entries(self, folder: str, is_named: bool) -> list[os.DirEntry[str]]:
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in self._seen:
                return []
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except FileNotFoundError:
            return []
        except OSError as error:
            self.notices.append(f"{folder}: could not be listed ({error.strerror}).")
            self.unreadable.add(Path(folder))
            return []
        if skipped.is_marked(entries) and not is_named:
            return []
        self._seen.add((status.st_dev, status.st_ino))
        return list(entries.values())

    def _add_file(self, entry: os.DirEntry[str]) -> None:
        if not is_event_file(entry.name):
            if may_be_table(entry.name) and os.path.isfile(entry):
                self.tables.append(Path(entry.path))
        elif os.path.isfile(entry):  # A pipe would block.
            self.event_files.append(Path(entry.path))
            if entry.is_symlink():
                self.links.add(self.event_files[-1])
        else:
            self.notices.append(f"{entry.path}: is a broken link or no regular file.")

"""Finds the event files and tables under the paths that the user gave."""

import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from gammadoctor.logs import copies, scanner
from gammadoctor.logs.attempts import assemble
from gammadoctor.logs.names import MODEL_NAME, OPENABLE_ARCHIVES, is_archive, is_event_file
from gammadoctor.logs.reader import Reader
from gammadoctor.logs.tables.kinds import Table, may_be_table
from gammadoctor.logs.tables.placing import TableRuns, place
from gammadoctor.logs.tables.sources import Source, sources
from gammadoctor.logs.walk import Listing
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run
from gammadoctor.remote import address
from gammadoctor.remote.address import Address

__all__ = ["Found", "find", "is_event_file", "search"]

_SETTINGS = (".yaml", ".yml", ".json", ".pkl")
_TABLES = (".csv", ".tsv", ".npz")


@dataclass
class Found:
    """What a search found. What came from an archive has its path in our cache.

    Attributes:
        folders: Event files by folder.
        companions: For an event folder, the tables that may fill in what its log lacks.
        tables: The runs that only tables record.
        archives: The archive that each folder in our cache stands for.
        mirrors: Whether each mirror of a server is stale. What lies around one may be, unseen.
        attached: Settings files that were named outright.
        unreadable: Paths that are still there, but could not be looked into.
        refused: Why each of the given paths that cannot be used was left out.
    """

    folders: dict[Path, list[Path]] = field(default_factory=dict)
    companions: dict[Path, list[Source]] = field(default_factory=dict)
    tables: dict[Path, TableRuns] = field(default_factory=dict)
    archives: dict[Path, Path] = field(default_factory=dict)
    mirrors: dict[Path, bool] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    attached: list[Path] = field(default_factory=list)
    unreadable: set[Path] = field(default_factory=set)
    refused: list[str] = field(default_factory=list)

    def as_given(self, text: str) -> str:
        """Rewrite each path in our cache as the path into its archive."""
        for top, archive in self.archives.items():
            text = text.replace(str(top), str(archive))
        return text


def find(paths: Iterable[Path], on_folder: Callable[[], None] = lambda: None) -> Found:
    """Search files, run folders, trees and archives. `on_folder` may raise to cancel.

    Raises:
        InputError: A path does not exist, or is a file that cannot be a log.
    """
    found = search(paths, Reader(keep=False), on_folder)
    if found.refused:
        raise InputError(found.refused[0])
    return found


def search(
    paths: Iterable[Path], reader: Reader, on_folder: Callable[[], None], is_again: bool = False
) -> Found:
    """Search as `find` does, but carry on past a path that cannot be used.

    A server's mirror is updated first. When that `is_again`, ssh asks the user nothing.
    """
    found, listing = Found(), Listing()
    for given in paths:
        try:
            if remote := address.of(given):
                listing.notices += _mirror(remote, found, is_again, on_folder)
            _add(given, found, listing, reader, on_folder)
        except InputError as error:
            found.refused.append(address.as_given(str(error)))
    for file in copies.originals(listing.event_files, listing.links):
        found.folders.setdefault(file.parent, []).append(file)
    for files in found.folders.values():
        files.sort()

    def read_log(folder: Path) -> list[Run]:
        on_folder()
        return assemble(folder, reader.events(found.folders[folder], lambda _: on_folder()))

    tables = _tables(listing, reader, on_folder)
    placed = place(
        list(sources(tables)), found.folders, lambda each: reader.table(each, on_folder), read_log
    )
    found.companions, found.tables = placed.companions, placed.runs
    found.notices = [found.as_given(each) for each in listing.notices + placed.problems]
    found.unreadable = listing.unreadable
    return found


def _mirror(
    remote: Address, found: Found, is_again: bool, on_folder: Callable[[], None]
) -> list[str]:
    """Update the mirror of an address: for a log, that of its folder, which has its settings."""
    from gammadoctor.logs import mirror

    def on_wait() -> None:
        on_folder()
        scanner.load()  # That takes about as long as ssh does to connect.

    name = remote.mirror.name
    if is_event_file(name) or may_be_table(name):
        remote = replace(remote, parts=remote.parts[:-1])
    update = mirror.update(remote, not is_again, on_wait)
    found.mirrors[remote.mirror] = update.is_stale
    if not remote.mirror.is_file():
        remote.mirror.mkdir(parents=True, exist_ok=True)  # It may hold nothing of use yet.
    return update.notices


def _add(
    given: Path, found: Found, listing: Listing, reader: Reader, on_folder: Callable[[], None]
) -> None:
    path, mode = Path(os.path.abspath(given)), 0
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError, ValueError):
        pass
    except OSError:
        listing.unreadable.add(path)
    if stat.S_ISDIR(mode):
        listing.walk(path, on_folder)
    elif not stat.S_ISREG(mode):
        is_like_scp = re.match(r"[\w@.-]{2,}:", str(given))
        then = "write a server's as ssh://HOST/PATH" if is_like_scp else "check the path"
        raise InputError(f"{given} is no file or folder that can be opened; {then}.")
    elif _holds_settings(path):
        found.attached.append(path)
    elif is_archive(path.name):
        listing.walk(_unpacked(path, found, listing, on_folder), on_folder)
    elif not is_event_file(path.name) and _is_table(path, reader):
        listing.tables.append(path)
    else:
        listing.event_files.append(path)  # Named outright, it is tried whatever it is called.


def _holds_settings(path: Path) -> bool:
    if not (MODEL_NAME.fullmatch(path.name) or path.suffix.lower() == ".zip"):
        is_log = may_be_table(path.name) or is_event_file(path.name)
        return path.suffix.lower() in _SETTINGS and not is_log
    try:
        with zipfile.ZipFile(path) as archive:
            return "data" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def _unpacked(path: Path, found: Found, listing: Listing, on_step: Callable[[], None]) -> Path:
    from gammadoctor.logs import archives, wanted

    if not path.name.lower().endswith(OPENABLE_ARCHIVES):
        raise InputError(
            f"{path} is an archive, but not .zip, .tar or .tar.gz; unpack it and open the result."
        )
    try:
        top, unsafe = archives.unpack(path, wanted.is_wanted, on_step)
    except InputError:
        listing.unreadable.add(path)  # A newer one may be on its way.
        raise
    if unsafe:
        listing.notices.append(
            f"{path}: left out {unsafe:,} of its files, as their names are too long or lead "
            "outside it."
        )
    found.archives[top] = path
    return top


def _is_table(path: Path, reader: Reader) -> bool:
    """Whether a file that was named is a table of a run. Any other table is refused."""
    try:
        if reader.recognise(path):
            return True
    except OSError as error:
        raise InputError(f"{path} could not be read ({error.strerror}).") from None
    if path.suffix.lower() in _TABLES:
        raise InputError(
            f"{path} has no header that gammadoctor knows. It reads UTF-8 tables that SB3 or RLlib "
            "wrote (progress.csv, monitor.csv), TensorBoard's CSV downloads and its own export."
        )
    return False


def _tables(listing: Listing, reader: Reader, on_file: Callable[[], None]) -> Iterator[Table]:
    for path in dict.fromkeys(listing.tables):
        on_file()
        try:
            table = reader.recognise(path)
        except OSError:
            listing.unreadable.add(path.parent)
            continue
        if table:
            yield table

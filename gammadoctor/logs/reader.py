"""Reads event files and tables, and can remember them so that only what changes is read again."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.tables import kinds, sources
from gammadoctor.logs.tables.kinds import Stamp, Table, stamp
from gammadoctor.logs.tables.sources import Contents, Source

if TYPE_CHECKING:
    from gammadoctor.logs.event_file import EventFile

Key = TypeVar("Key")
Item = TypeVar("Item")


@dataclass
class _Tracked:
    """An event file, and its contents as of the size and time at which it was last read."""

    file: "EventFile"
    stamp: Stamp | None = None
    data: FileData | None = None


class _Memory(Generic[Key, Item]):
    """Holds each item for as long as it is asked for between one sweep and the next."""

    def __init__(self, keep: bool) -> None:
        self._keep = keep
        self._used: dict[Key, Item] = {}
        self._earlier: dict[Key, Item] = {}

    def get(self, key: Key, make: Callable[[], Item]) -> Item:
        if not self._keep:
            return make()
        if key not in self._used:
            self._used[key] = self._earlier.pop(key) if key in self._earlier else make()
        return self._used[key]

    def sweep(self) -> None:
        self._earlier, self._used = self._used, {}


class Reader:
    """Reads files. Told to `keep` them, it reads only those that changed, and only what is new."""

    def __init__(self, keep: bool) -> None:
        self._events = _Memory[Path, _Tracked](keep)
        self._headers = _Memory[tuple[Path, Stamp], Table | None](keep)
        self._tables = _Memory[Source, Contents](keep)

    def events(self, files: Iterable[Path], on_bytes: Callable[[int], None]) -> list[FileData]:
        """Read event files. `on_bytes` is told of each chunk, and may raise to cancel."""
        return [self.event_file(file, stamp(file), on_bytes) for file in files]

    def event_file(self, path: Path, now: Stamp, on_bytes: Callable[[int], None]) -> FileData:
        """Read one event file, unless it had this stamp when it was last read."""
        tracked = self._events.get(path, lambda: _track(path))
        if tracked.data is None or tracked.stamp != now:
            file = tracked.file
            file.update(on_bytes)
            read = file.contents
            begun = read.begun if read.begun and math.isfinite(read.begun) else 0.0
            tracked.data = FileData(
                path.name,
                begun,
                file.scalars(),
                dict(read.texts),
                dict(read.hparams),
                file.notices(),
            )
            tracked.stamp = now
        return tracked.data

    def recognise(self, path: Path) -> Table | None:
        """Return the file as a table, if it is one that holds a run."""
        return self._headers.get((path, stamp(path)), lambda: kinds.recognise(path))

    def table(self, source: Source, on_start: Callable[[], None] = lambda: None) -> Contents:
        """Read a group of tables. `on_start` may raise to cancel."""
        on_start()
        return self._tables.get(source, lambda: sources.read(source))

    def sweep(self) -> None:
        """Forget what has not been asked for since the last sweep."""
        for memory in (self._events, self._headers, self._tables):
            memory.sweep()


def _track(path: Path) -> _Tracked:
    from gammadoctor.logs.event_file import EventFile  # It loads Numba, which tables do not need.

    return _Tracked(EventFile(path))

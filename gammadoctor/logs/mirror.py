"""Keeps a copy, in our cache, of the files that we read in a folder on a server."""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gammadoctor.logs import wanted
from gammadoctor.logs.names import MODEL_NAME, is_event_file, safe_parts
from gammadoctor.model.errors import InputError
from gammadoctor.remote import address as addresses
from gammadoctor.remote import files
from gammadoctor.remote.address import Address, Host
from gammadoctor.remote.connection import Connection, OnWait
from gammadoctor.remote.ssh import Unreachable, retry_seconds
from gammadoctor.worker import skipped

MOST_FILES = 200_000
SPARED_BYTES = 200 << 20  # Of the disk, which a mirror never fills.
_HEAD_BYTES = 1 << 16  # Of a table, to tell whether it is a run's.


class _NeedsHead(Exception):
    pass


@dataclass
class _Link:
    """The one connection to a host, and when it may next be tried without the user asking."""

    connection: Connection | None = None
    error: Unreachable | None = None
    retry_at: float = 0.0
    failures: int = 0
    lock: threading.RLock = field(default_factory=threading.RLock)

    def opened(self, host: Host, is_asked: bool) -> Connection:
        if not (self.connection and self.connection.is_open):
            if self.error and not is_asked and time.time() < self.retry_at:
                raise self.error
            self.connection = Connection(host, may_ask=is_asked)
        return self.connection


_links: dict[Host, _Link] = {}
_mirrors: dict[Path, "_Mirror"] = {}


@dataclass(frozen=True)
class Update:
    """What the user should know, and whether the mirror is only what an earlier update left."""

    notices: list[str]
    is_stale: bool = False


def update(address: Address, is_asked: bool, on_wait: OnWait) -> Update:
    """Bring an address's mirror up to date, as far as can be.

    Args:
        address: Of a folder or a file.
        is_asked: The user has just opened it, so ssh may ask them for a password.
        on_wait: Called often; it may raise to cancel.

    Raises:
        InputError: Nothing of it could be had, now or before.
    """
    link = _links.setdefault(address.host, _Link())
    mirror = _mirrors.setdefault(address.mirror, _Mirror(address))
    try:
        with link.lock:
            was_open = bool(link.connection and link.connection.is_open)
            link.failures *= not was_open
            try:
                return mirror.update(link.opened(address.host, is_asked), is_asked, on_wait)
            except Unreachable:
                if not was_open:
                    raise
            # It may have been dropped long ago, as while the laptop slept.
            return mirror.update(link.opened(address.host, is_asked), is_asked, on_wait)
    except Unreachable as error:
        if error is not link.error:
            link.error, link.failures = error, link.failures + 1
            link.retry_at = time.time() + retry_seconds(link.failures)
        problem = str(error)
    except InputError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{address} cannot be copied to {addresses.mirrors()} ({error.strerror})."
    if not (address.mirror.is_file() or any(names for *_, names in os.walk(address.mirror))):
        raise InputError(problem)
    said = f"{problem} What is shown of {address} was copied before, and may be out of date."
    return Update([said], is_stale=True)


def disconnect() -> None:
    """End every connection. The mirrors stay."""
    while _links:
        if connection := _links.popitem()[1].connection:
            connection.close()


class _Mirror:
    """A copy has its original's time once it is whole, and that is all that is kept of it."""

    def __init__(self, address: Address) -> None:
        self._address, self._top = address, address.mirror
        self._listed_by: Connection | None = None
        self._pending: dict[str, list[int]] = {}  # The size and time of each file still to see to.
        self._foreign: set[str] = set()  # Tables and other files that are not a run's.
        self._problems: dict[str, str] = {}

    def update(self, connection: Connection, is_afresh: bool, on_wait: OnWait) -> Update:
        self._listed_by = None if is_afresh else self._listed_by
        unreadable = self._list(connection, on_wait)
        heads: dict[str, bytes] = {}
        wishes, unknown = self._wishes(heads)
        if unknown:
            asked = [
                {"name": name, "head": 2 if MODEL_NAME.fullmatch(name) else _HEAD_BYTES}
                for name in unknown
            ]
            with self._sending(connection, asked, on_wait) as answer:
                heads = {name: b"".join(files.Sent(answer)) for name in unknown}
            wishes, _ = self._wishes(heads)
        if wishes:
            self._fetch(connection, wishes, on_wait)
        listed = [f"{self._address}/{each}: could not be listed." for each in unreadable]
        return Update([*listed, *dict.fromkeys(self._problems.values())])

    def _list(self, connection: Connection, on_wait: OnWait) -> list[str]:
        """Note what has changed, delete what has gone, and return the folders that are closed."""
        is_afresh, self._listed_by = self._listed_by is not connection, None
        request = {"do": "list", "top": self._address.path, "afresh": is_afresh, "most": MOST_FILES}
        request |= {"wanted": wanted.NAMES, "skipped": skipped.NAMES.pattern, "follows": True}
        changed: dict[str, Any] = {}
        told: dict[str, Any] = {}
        with connection.asking({**request, "marks": sorted(skipped.MARKS)}, on_wait) as answer:
            for part in answer:
                changed.update(part.get("files", ()))
                told |= part
                if len(changed) > MOST_FILES:
                    raise InputError(
                        f"{self._address} holds over {MOST_FILES:,} logs and settings files; open "
                        "a folder within it."
                    )
        if "error" in told:
            raise InputError(f"{self._address} cannot be opened ({told['error']}); check the path.")
        unreadable = told.get("unreadable", [])
        if is_afresh:
            self._pending, self._problems = {}, {}
            gone = set(self._copies()) - set(map(self._place, changed))
        else:
            gone = {e for name, stamp in changed.items() if not stamp and (e := self._place(name))}
        self._pending = {k: v for k, v in (self._pending | changed).items() if v}
        self._problems = {k: v for k, v in self._problems.items() if changed.get(k, True)}
        for place in gone:
            if not place.relative_to(self._top).as_posix().startswith(tuple(unreadable)):
                place.unlink(missing_ok=True)
        self._listed_by = connection
        return list(unreadable)

    def _copies(self) -> Iterator[Path]:
        """List the files here, but for those that only opening a skipped folder by name brings."""
        for folder, folders, names in os.walk(self._top):
            parent = os.path.basename(folder)
            folders[:] = [each for each in folders if not skipped.is_skipped(parent, each)]
            yield from (Path(folder, name) for name in names if not name.startswith("."))

    def _place(self, name: str) -> Path | None:
        """Return where a file is kept; None if its name could lead out of the mirror."""
        parts = None if "\\" in name else safe_parts(name) if name else []
        return None if parts is None else self._top.joinpath(*parts)

    def _wishes(self, heads: dict[str, bytes]) -> tuple[list[dict[str, Any]], list[str]]:
        """List what to ask for, and the files that cannot be judged without their first bytes."""
        wishes, unknown = [], []
        for name, (size, modified) in list(self._pending.items()):
            if (place := self._place(name)) is None:
                self._problems[name] = f"{self._address}: a file is left out for its name."
            elif name not in self._foreign:
                try:
                    if wish := self._wish(name, size, modified, place, heads.get(name)):
                        wishes.append(wish)
                        continue
                except _NeedsHead:
                    unknown.append(name)
                    continue
            del self._pending[name]
        return wishes, unknown

    def _wish(
        self, name: str, size: int, modified: int, place: Path, head: bytes | None
    ) -> dict[str, Any] | None:
        def first_bytes() -> bytes:
            if head is None:
                raise _NeedsHead
            return head

        is_model = bool(name and MODEL_NAME.fullmatch(place.name))
        if files.is_current(place, None if is_model else size, modified):
            return None
        size *= not is_model
        if name and not (place.is_file() or wanted.is_wanted(name.split("/"), size, first_bytes)):
            self._foreign |= {name} if size > _HEAD_BYTES else set()
            return None
        rest = files.rest_of(place, size) if _only_grows(place.name) else {}
        return {"name": name, "model": is_model, "size": size - rest.get("have", 0), **rest}

    def _fetch(
        self, connection: Connection, wishes: Sequence[dict[str, Any]], on_wait: OnWait
    ) -> None:
        top = addresses.mirrors()
        top.mkdir(0o700, parents=True, exist_ok=True)  # The server's files are not everyone's.
        needed, free = sum(max(0, each["size"]) for each in wishes), shutil.disk_usage(top).free
        if needed > free - min(SPARED_BYTES, 10 * needed):
            raise InputError(
                f"{self._address} needs {needed / 2**20:,.1f} MB more in {top}, whose disk has "
                f"{free / 2**20:,.1f} MB free. Free some space, or open a smaller folder."
            )
        with self._sending(connection, wishes, on_wait) as answer:
            for name in (each["name"] for each in wishes):
                sent, place = files.Sent(answer), self._place(name)
                assert place
                self._problems.pop(name, None)
                _make_way(place)
                sent.save(place, _only_grows(place.name))
                if sent.error:
                    self._problems[name] = (
                        f"{self._address}/{name}: could not be read ({sent.error})."
                    )
                del self._pending[name]

    def _sending(
        self, connection: Connection, wishes: Sequence[dict[str, Any]], on_wait: OnWait
    ) -> contextlib.AbstractContextManager[Iterator[Any]]:
        return connection.asking(
            {"do": "send", "top": self._address.path, "files": wishes}, on_wait
        )


def _only_grows(name: str) -> bool:
    """Whether any beginning of such a file is of use, so that it is copied in place."""
    return is_event_file(name) or name.endswith(("monitor.csv", "progress.csv"))


def _make_way(place: Path) -> None:
    """Delete a folder that has become a file, or the reverse."""
    for each in (e for e in place.parents if e.is_relative_to(addresses.mirrors()) and e.is_file()):
        each.unlink()
    if place.is_dir():
        shutil.rmtree(place)

"""A server that jobs and probes run on, through one connection for each process."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from gammadoctor.folders import data_folder
from gammadoctor.model.errors import InputError
from gammadoctor.remote.address import Host
from gammadoctor.remote.connection import Connection, OnWait
from gammadoctor.runtime import processes


class Server:
    """Attributes:
    may_ask: ssh may ask for a password. A process that works in the background turns this off.
    """

    may_ask = True

    def __init__(self, host: str) -> None:
        self.host = Host(host)
        self._connection: Connection | None = None
        self._lock = threading.RLock()

    @cached_property
    def about(self) -> dict[str, Any]:
        """Its number of `cores`, and the `home` of our files there."""
        found = self.do("about")
        self._sweep(found["home"])
        return found

    def guest(self, name: str) -> str:
        """Return where a job's or a probe's folder lies there."""
        return f"{self.about['home']}/guests/{name}"

    def discard(self, name: str) -> bool:
        """Delete such a folder now, or else when it is next reached. Return whether it is gone."""
        with suppress(OSError):
            self._doomed.mkdir(parents=True, exist_ok=True)
            (self._doomed / name).touch()
        with suppress(InputError):
            self._sweep(self.about["home"], name)
            return True
        return False

    @property
    def _doomed(self) -> Path:
        """Holds an empty file for each folder that is still to be deleted."""
        return data_folder() / "to-delete" / quote(self.host.text, "@")

    def _sweep(self, home: str, *more: str) -> None:
        if names := {*more, *(each.name for each in self._doomed.glob("[!.]*"))}:
            self.do("put", parts=[], remove=[f"{home}/guests/{each}" for each in names])
        for name in names:
            (self._doomed / name).unlink(missing_ok=True)

    @contextmanager
    def asking(self, request: dict[str, Any], on_wait: OnWait) -> Iterator[Iterator[Any]]:
        with self._lock:
            if not (self._connection and self._connection.is_alive()):
                if self._connection:
                    self._connection.close()
                self._connection = Connection(self.host, self.may_ask)
                source = (processes.WORKER / "hosting.py").read_text("utf-8")
                with self._connection.asking({"do": "learn", "source": source}, on_wait):
                    pass
            with self._connection.asking(request, on_wait) as answer:
                yield answer

    def do(self, deed: str, on_wait: OnWait = lambda: None, **request: Any) -> dict[str, Any]:
        """Have one of `worker/hosting.py`'s deeds done.

        Raises:
            Unreachable: The connection failed.
            InputError: The server's system refused, as on a full disk.
        """
        with self.asking({"do": deed, **request}, on_wait) as answer:
            told = {name: value for part in answer for name, value in part.items()}
        if "error" in told:
            raise InputError(f"On {self.host.text}: {told['error']}.")
        return told

    def launch(
        self,
        deed: str,
        words: Sequence[str],
        python: str,
        cwd: str,
        hidden: Sequence[str] = (),
        **more: Any,
    ) -> dict[str, Any]:
        """`run` or `start` a program with that Python activated, and without some variables."""
        path = str(PurePosixPath(python or "/usr/bin/python3").parent)
        defaults = processes.FOR_WORKERS
        return self.do(
            deed, words=words, cwd=cwd, path=path, hidden=hidden, defaults=defaults, **more
        )

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()


@cache
def named(host: str) -> Server:
    return Server(host)

"""A server that jobs and probes run on, through one connection for each process."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Any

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
        return self.do("about")

    @contextmanager
    def asking(self, request: dict[str, Any], on_wait: OnWait) -> Iterator[Iterator[Any]]:
        with self._lock:
            if not (self._connection and self._connection.is_alive()):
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

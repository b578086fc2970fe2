"""A folder here and its twin on a server: orders go there, and results come back."""

import base64
import contextlib
import glob
import json
import os
import re
import time
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gammadoctor.logs.names import safe_parts
from gammadoctor.model.errors import InputError
from gammadoctor.remote import files
from gammadoctor.remote.connection import OnWait
from gammadoctor.runtime import processes, server
from gammadoctor.worker.probe.records import FINISHED

_PART_BYTES, _REQUEST_BYTES, _REQUEST_PARTS = 2 << 20, 4 << 20, 500
_MOST_FILES = 200_000
_WITH_PATHS = ("spec.json", "probe.json")  # What names files of the folder, and must be translated.
_POLL_SECONDS = 0.1


class Twin:
    """`there` is the twin's path."""

    def __init__(self, host: str, folder: Path) -> None:
        self.server, self.folder = server.named(host), folder
        self._pushed: dict[str, tuple[int, int]] = {}
        self.was_sent = False

    @property
    def there(self) -> str:
        return self.server.guest(self.folder.name)

    def exists(self) -> bool:
        patterns = [glob.escape(f"{self.there}/worker")]
        return bool(self.server.do("find", patterns=patterns, programs=[])["found"][0])

    def discard(self) -> bool:
        """Delete the twin now, or else at the next connection. Return whether it is gone."""
        return self.server.discard(self.folder.name)

    def assume_sent(self) -> None:
        """Take all that is here for being there, as after a pull."""
        self._pushed |= dict(self._changed(re.compile("")))

    def copy_from(self, other: "Twin", *names: str) -> None:
        """Copy those of another twin's folders that it has, on the server."""
        found = self.server.do("find", patterns=[f"{other.there}/{e}" for e in names], programs=[])
        if paths := [path for each in found["found"] for path in each]:
            done = self.server.launch(
                "run", ["cp", "-a", *paths, self.there], "", "/", input="", seconds=3600
            )
            if done["code"]:
                raise InputError(f"On {self.server.host.text}: {done['errors'].strip()}")

    def translated(self, text: str) -> str:
        return text.replace(str(self.folder), self.there)

    def push(self, pattern: str = "", on_wait: OnWait = lambda: None) -> None:
        """Send the files that match and have changed, the deepest first. Links out are left."""
        parts, size, sent = list[dict[str, Any]](), 0, dict[str, tuple[int, int]]()
        for name, stamp in self._changed(re.compile(pattern)):
            for part in self._parts(name):
                self.was_sent = True
                parts.append(part)
                size += len(part.get("data", ""))
                if size > _REQUEST_BYTES or len(parts) == _REQUEST_PARTS:
                    self.server.do("put", on_wait, parts=parts, remove=[])
                    parts, size = [], 0
            sent[name] = stamp
        if parts:
            self.server.do("put", on_wait, parts=parts, remove=[])
        self._pushed |= sent

    def pull(self, pattern: str, since: float = 0, on_wait: OnWait = lambda: None) -> None:
        """Fetch the files that match and are newer than that. Links are not followed."""
        wishes = [
            {"name": name, **({} if name.endswith(".json") else files.rest_of(place, size))}
            for name, place, size, modified in self._listed(pattern, on_wait)
            if modified >= since * 1e9 and not files.is_current(place, size, modified)
        ]
        for name, sent in self._sent(wishes, on_wait):
            sent.save(place := self._place(name), only_grows="tfevents" in name)
            if place.name == "status.json" and not sent.error:
                place.write_text(self._as_here(place.read_text("utf-8")), "utf-8")

    def read(self, pattern: str) -> dict[str, Any]:
        """Return what the JSON files that match hold, with their paths as they are here."""
        wishes = [{"name": name} for name, *_ in self._listed(pattern, lambda: None)]
        found = {}
        for name, sent in self._sent(wishes, lambda: None):
            with contextlib.suppress(ValueError):
                found[name] = json.loads(self._as_here(b"".join(sent).decode()))
        return found

    def remove(self, *names: str) -> None:
        self.server.do("put", parts=[], remove=[f"{self.there}/{each}" for each in names])
        self._pushed = {k: v for k, v in self._pushed.items() if not k.startswith(names)}

    def worker_command(self, python: str, *arguments: str) -> list[str]:
        return [python, "-u", f"{self.there}/worker/start.py", *map(self.translated, arguments)]

    def start(self, python: str, arguments: Sequence[str], log: Path) -> dict[str, Any]:
        """Start a worker, and return its `pid` and `host`."""
        words, output = self.worker_command(python, *arguments), self.translated(str(log))
        return self.server.launch("start", words, python, self.there, log=output)

    def look(self, pids: Sequence[int], kill: bool = False) -> dict[str, Any]:
        return self.server.do("look", pids=list(pids), folder=self.there, kill=kill)

    def _as_here(self, text: str) -> str:
        """Translate the paths in some JSON."""
        there, here = (json.dumps(each)[1:-1] for each in (self.there, str(self.folder)))
        return text.replace(there, here)

    def _changed(self, pattern: re.Pattern[str]) -> Iterator[tuple[str, tuple[int, int]]]:
        skipped, walked = [self.folder / each for each in _passed_over(pattern.pattern)], []
        for folder, folders, names in os.walk(self.folder):
            folders[:] = [each for each in folders if Path(folder, each) not in skipped]
            walked.append((folder, folders, names))
        for folder, folders, names in reversed(walked):
            for path in (Path(folder, each) for each in (*folders, *names)):
                name = path.relative_to(self.folder).as_posix()
                if pattern.search(name):
                    with contextlib.suppress(FileNotFoundError):
                        status = path.lstat()
                        if self._pushed.get(name) != (
                            stamp := (status.st_size, status.st_mtime_ns)
                        ):
                            yield name, stamp

    def _parts(self, name: str) -> Iterator[dict[str, Any]]:
        path, there = self.folder / name, f"{self.there}/{name}"
        if path.is_symlink():
            if not os.path.isabs(target := os.readlink(path)):
                yield {"path": there, "link": target}
            return
        if path.is_dir():
            yield {"path": f"{there}/"}
            return
        status, data = path.stat(), path.read_bytes()
        if path.name in _WITH_PATHS and not name.startswith("project/"):
            here, place = (json.dumps(each)[1:-1] for each in (str(self.folder), self.there))
            data = data.replace(here.encode(), place.encode())
        for start in range(0, max(len(data), 1), _PART_BYTES):
            packed = base64.b64encode(zlib.compress(data[start : start + _PART_BYTES], 1)).decode()
            is_last = start + _PART_BYTES >= len(data)
            about = {"mode": status.st_mode & 0o777, "time": status.st_mtime}
            yield {"path": there, "data": packed, "start": start, "is_last": is_last, **about}

    def _listed(self, pattern: str, on_wait: OnWait) -> list[tuple[str, Path, int, int]]:
        skipped = "|".join(["__pycache__", *(f"/{each}" for each in _passed_over(pattern))])
        request = {"do": "list", "top": self.there, "afresh": True, "most": _MOST_FILES}
        request |= {"wanted": pattern, "skipped": skipped, "marks": [], "follows": False}
        with self.server.asking(request, on_wait) as answer:
            found = [each for part in answer for each in part.get("files", ())]
        # A server that could send job.json or the worker could have code run here.
        asked = (
            each
            for each in found
            if each[0].split("/") == safe_parts(each[0]) and re.search(pattern, each[0])
        )
        return [(name, self._place(name), size, at) for name, (size, at) in asked]

    def _sent(
        self, wishes: list[dict[str, Any]], on_wait: OnWait
    ) -> Iterator[tuple[str, files.Sent]]:
        if wishes:
            request = {"do": "send", "top": self.there, "files": wishes}
            with self.server.asking(request, on_wait) as answer:
                yield from ((each["name"], files.Sent(answer)) for each in wishes)

    def _place(self, name: str) -> Path:
        """A link here, as in a snapshot, must not lead a file from the server elsewhere."""
        place = self.folder.joinpath(*safe_parts(name) or ())
        if not place.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(f"{self.server.host.text} sent a file that would lie outside its job.")
        return place


def _passed_over(pattern: str) -> list[str]:
    """List the large folders that a pattern does not name, so that no poll walks them."""
    return [
        each
        for each in ("project", "files", "code", "sent")
        if pattern and f"{each}/" not in pattern
    ]


@cache
def of(host: str, folder: Path) -> Twin:
    """Return the one twin of a folder, which knows what it has been sent."""
    return Twin(host, folder)


class Visit:
    """Workers on a server that last only as long as the connection, as one would wait for here.

    Each look at them sends the folder's `stop` file, and fetches the files that match `results`.
    """

    def __init__(
        self,
        twin: Twin,
        python: str,
        arguments: Sequence[str],
        log: Path,
        results: str,
        count: int = 1,
    ) -> None:
        self._twin, self._results, self._looked_at = twin, results, 0.0
        processes.copy_worker(twin.folder)
        twin.push()
        self.pids = [twin.start(python, arguments, log)["pid"] for _ in range(count)]
        self._codes: list[int | None] = [None] * count

    def codes(self) -> list[int | None]:
        """Return each one's exit status, with all that it had written by then fetched."""
        if None in self._codes and time.monotonic() > self._looked_at + _POLL_SECONDS:
            self._twin.push(r"^(runs|rehearsal)/.*/stop$")
            codes = self._twin.look(self.pids)["codes"]
            if len(codes) < len(self.pids):
                raise InputError(f"The connection to {self._twin.server.host.text} was lost.")
            self._twin.pull(self._results)
            if any(self._twin.folder.glob(f"*/*/*{FINISHED}")):  # The listing takes time too.
                self._twin.pull(self._results)
            self._codes, self._looked_at = [codes[str(pid)] for pid in self.pids], time.monotonic()
        return self._codes

    def end(self) -> None:
        with contextlib.suppress(InputError):
            self._twin.look(self.pids, kill=True)

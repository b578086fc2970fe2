"""Lists and sends files to the app, over its standard input and output. Only a job teaches it more.

Its source is sent to a server's own python3, so it stands alone and keeps to Python 3.6. A request
is a line of JSON. An answer is a row of compressed frames, of JSON or data, and then an end.
"""

import hashlib
import io
import json
import os
import re
import stat
import struct
import sys
import time
import zipfile
import zlib
from typing import IO, Any

GREETING = b"gammadoctor serves\n"
HEADER = struct.Struct(">cI")  # A frame's kind and size.
JSON, DATA, END = b"j", b"d", b"e"
CHUNK = 1 << 20
EDGE = 4096  # Bytes at either end of a copy, by which it is known to be the start of a file.

_ENTRIES = 500  # In a frame.
_QUIET_SECONDS = 2
_MOST_MODEL_DATA = 64 << 20


def edges(file: "IO[bytes]", size: int) -> str:
    """Hash the beginning and the end of a file's first bytes."""
    found = hashlib.sha256()
    for start in (0, max(0, size - EDGE)):
        file.seek(start)
        found.update(file.read(min(EDGE, size)))
    return found.hexdigest()[:24]


class Server:
    def __init__(self) -> None:
        self._told: "dict[str, dict[str, Any]]" = {}
        self._deeds: "dict[str, Any]" = {}
        self._spoke_at = time.monotonic()

    def serve(self) -> None:
        sys.stdout.buffer.write(b"\n" + GREETING)
        for line in iter(sys.stdin.buffer.readline, b""):
            request = json.loads(line.decode())
            own = {"list": self._list, "send": self._send, "learn": self._learn}
            own.get(request["do"], self._do)(request)
            self._say(END, b"")

    def _learn(self, request: "dict[str, Any]") -> None:
        names: "dict[str, Any]" = {}
        exec(request["source"], names)
        self._deeds = names["DEEDS"]

    def _do(self, request: "dict[str, Any]") -> None:
        try:
            self._tell(self._deeds[request["do"]](request, lambda: self._tell({})))
        except OSError as error:
            self._tell({"error": ": ".join(filter(None, (error.filename, error.strerror)))})

    def _list(self, request: "dict[str, Any]") -> None:
        """Tell each file's size and time, and from then on only what has changed."""
        top = _on_disk(request["top"])
        try:
            is_folder = stat.S_ISDIR(os.stat(top).st_mode)
            found, unreadable = self._walk(top, request) if is_folder else ({"": _stamp(top)}, [])
        except OSError as error:
            self._tell({"error": error.strerror})
            return
        before = {} if request["afresh"] else self._told.get(request["top"], {})
        changed = [[name, stamp] for name, stamp in found.items() if before.get(name) != stamp]
        changed += [[name, None] for name in before if name not in found]
        self._told[request["top"]] = found
        for start in range(0, len(changed), _ENTRIES):
            self._tell({"files": changed[start : start + _ENTRIES]})
        self._tell({"unreadable": unreadable[:_ENTRIES]})

    def _walk(self, top: bytes, request: "dict[str, Any]") -> "tuple[dict[str, Any], list[str]]":
        """Follow links last, and each folder once. Pass over environments and caches."""
        wanted, skipped = re.compile(request["wanted"]), re.compile(request["skipped"])
        found: "dict[str, Any]" = {}
        links: "list[tuple[bytes, str]]" = []
        folders, unreadable, seen = [(top, "")], [], set()
        while (folders or links) and len(found) <= request["most"]:
            folder, prefix = (folders or links).pop()
            if time.monotonic() > self._spoke_at + _QUIET_SECONDS:
                self._tell({})
            try:
                status = os.stat(folder)
                if (status.st_dev, status.st_ino) in seen:
                    continue
                seen.add((status.st_dev, status.st_ino))
                entries = {_text(each.name): each for each in os.scandir(folder)}
            except OSError:
                if not prefix:
                    raise
                unreadable.append(prefix)
                continue
            if prefix and any(mark in entries for mark in request["marks"]):
                continue
            for name, entry in entries.items():
                try:
                    if entry.is_symlink() and not request["follows"]:
                        continue
                    if entry.is_dir():
                        if not any(map(skipped.fullmatch, (name, "/" + prefix + name))):
                            into = links if entry.is_symlink() else folders
                            into.append((entry.path, prefix + name + "/"))
                    elif wanted.search(prefix + name) and entry.is_file():
                        found[prefix + name] = _stamp(entry.path)
                except OSError:  # It has just gone, or is a link to itself.
                    pass
        return found, unreadable

    def _send(self, request: "dict[str, Any]") -> None:
        """Send each file: its `head`, a `model` less its weights, or what a copy of it lacks."""
        for wish in request["files"]:
            path = _on_disk("/".join(filter(None, (request["top"], wish["name"]))))
            try:
                with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                    self._send_one(file, wish)
            except OSError as error:
                self._tell({"error": error.strerror})

    def _send_one(self, file: "IO[bytes]", wish: "dict[str, Any]") -> None:
        status, have = os.fstat(file.fileno()), wish.get("have", 0)
        size = min(status.st_size, wish.get("head", status.st_size))
        if wish.get("model"):
            file = _without_weights(file)
            size = file.seek(0, 2)
        start = have if 0 < have <= size and edges(file, have) == wish["edges"] else 0
        self._tell({"start": start}, flush=False)
        file.seek(start)
        for at in range(start, size, CHUNK):
            self._say(DATA, file.read(min(CHUNK, size - at)), flush=False)
        self._tell({"time": status.st_mtime_ns})

    def _tell(self, found: "dict[str, Any]", flush: bool = True) -> None:
        self._say(JSON, json.dumps(found).encode(), flush)

    def _say(self, kind: bytes, payload: bytes, flush: bool = True) -> None:
        packed = zlib.compress(payload, 1)
        sys.stdout.buffer.write(HEADER.pack(kind, len(packed)) + packed)
        if flush:
            sys.stdout.buffer.flush()
            self._spoke_at = time.monotonic()


def _without_weights(file: "IO[bytes]") -> "IO[bytes]":
    """Make a zip of only the member in which Stable-Baselines3 keeps a model's settings."""
    small = io.BytesIO()
    with zipfile.ZipFile(small, "w") as copy:
        try:
            with zipfile.ZipFile(file) as archive, archive.open("data") as member:
                copy.writestr("data", member.read(_MOST_MODEL_DATA))
        except Exception:  # It is no model, or is still being written.
            pass
    return small


def _stamp(path: bytes) -> "list[int]":
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns]


def _on_disk(path: str) -> bytes:
    """Names are UTF-8, whatever the locale of a session with no terminal."""
    return os.path.expanduser(path.encode("utf-8", "surrogateescape"))


def _text(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


if __name__ == "__main__":
    Server().serve()

"""Talks with `worker/serving.py`, which is sent to the server's Python and never stored."""

import contextlib
import io
import json
import queue
import struct
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gammadoctor.remote import ssh
from gammadoctor.remote.address import Host
from gammadoctor.worker import serving

SILENT_SECONDS = 45  # The server says something every few seconds while it works.
_LONGEST_GREETING = 1 << 20  # What a login script may print first.
_LARGEST_FRAME = 4 * serving.CHUNK

OnWait = Callable[[], None]  # Called often; it may raise to cancel.


class Connection:
    """It serves one request at a time, and is of no more use once one has been left unfinished."""

    def __init__(self, host: Host, may_ask: bool) -> None:
        self.host, self.is_open = host, True
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the connection.
        source = Path(serving.__file__).with_suffix(".py").read_bytes()
        command = f"python3 -I -S -c 'import sys;exec(sys.stdin.buffer.read({len(source)}))'"
        self._process = ssh.start(host, command, self._errors, may_ask)
        self._unsent, self._is_greeted, self._may_ask = source, False, may_ask
        self._frames: queue.Queue[tuple[bytes, bytes] | None] = queue.Queue(32)
        threading.Thread(target=self._listen, name="ssh", daemon=True).start()

    @contextlib.contextmanager
    def asking(self, request: dict[str, Any], on_wait: OnWait) -> Iterator[Iterator[Any]]:
        """Send a request, and give the parts of its answer: bytes, or what JSON holds."""
        data, self._unsent = self._unsent + json.dumps(request).encode() + b"\n", b""
        threading.Thread(target=self._send, args=(data,), daemon=True).start()
        try:
            yield (answer := self._answer(on_wait))
            for _ in answer:
                pass
        except BaseException:
            self.close()
            raise

    def is_alive(self) -> bool:
        return self.is_open and self._process.poll() is None

    def close(self) -> None:
        self.is_open = False
        self._process.kill()
        self._process.wait()
        self._errors.close()
        assert self._process.stdin
        self._process.stdin.close()  # For an ssh that $GAMMADOCTOR_SSH started as its child.
        with contextlib.suppress(queue.Empty):
            while True:  # The listener may be waiting for room.
                self._frames.get_nowait()

    def _send(self, data: bytes) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # The listener finds that it has ended.
            left = memoryview(data)
            while left:
                left = left[self._process.stdin.write(left) :]

    def _answer(self, on_wait: OnWait) -> Iterator[Any]:
        heard_at = time.monotonic()
        while True:
            on_wait()
            try:
                frame = self._frames.get(timeout=0.1)
            except queue.Empty:
                is_prompting = self._may_ask and not self._is_greeted
                if is_prompting or time.monotonic() < heard_at + SILENT_SECONDS:
                    continue
                raise ssh.failure(self.host, "timed out", self._is_greeted, False) from None
            if frame is None:
                raise self._failure()
            (kind, payload), heard_at = frame, time.monotonic()
            if kind == serving.END:
                return
            try:
                part = payload if kind == serving.DATA else json.loads(payload)
            except (ValueError, RecursionError):
                raise self._failure() from None
            yield part

    def _failure(self) -> ssh.Unreachable:
        with contextlib.suppress(Exception):
            self._process.wait(2)  # For its last words.
        self._errors.seek(0)
        said = self._errors.read(1 << 16).decode(errors="replace")
        return ssh.failure(self.host, said, self._is_greeted, self._may_ask)

    def _listen(self) -> None:
        raw: Any = self._process.stdout
        with (
            contextlib.suppress(OSError, struct.error, zlib.error),
            io.BufferedReader(raw) as stream,
        ):
            heard = 0
            while (line := stream.readline(4096)) and heard < _LONGEST_GREETING:
                if line == serving.GREETING:
                    self._is_greeted = True
                    break
                heard += len(line)
            while self._is_greeted and self.is_open:
                kind, size = serving.HEADER.unpack(stream.read(serving.HEADER.size))
                unpacker = zlib.decompressobj()
                payload = unpacker.decompress(
                    stream.read(min(size, _LARGEST_FRAME)), _LARGEST_FRAME
                )
                if not unpacker.eof:
                    break
                self._frames.put((kind, payload))
        self._frames.put(None)

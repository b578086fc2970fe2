"""One event file, read in bounded chunks and picked up again where it grew."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path

import numpy as np

from gammadoctor.logs import scanner
from gammadoctor.logs.decoder import decode
from gammadoctor.logs.points import PointBuffer
from gammadoctor.logs.scanner import GOOD_END, PATIENCE, POSITION, RECORD_SIZE
from gammadoctor.model.run import Series, Value

CHUNK_BYTES = 12 << 20
MAX_RECORD_BYTES = 1 << 26  # Larger records are videos or graphs, and are stepped over unread.
MAX_GAPS_NAMED = 5
_SEAL_BYTES = 32


@dataclass
class Contents:
    """What has been read so far.

    Attributes:
        scalars: Each tag's points in file order, a series for each chunk.
        begun: The wall time of the first record.
        gaps: The first few spans that were skipped, as (offset, bytes, reason).
    """

    scalars: dict[str, list[Series]] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    hparams: dict[str, Value] = field(default_factory=dict)
    begun: float | None = None
    gaps: list[tuple[int, int, str]] = field(default_factory=list)
    unnamed_gaps: int = 0

    def skip(self, offset: int, size: int, reason: str) -> None:
        if len(self.gaps) < MAX_GAPS_NAMED:
            self.gaps.append((offset, size, reason))
        else:
            self.unnamed_gaps += 1


class EventFile:
    """A resumable reader. It holds no file open between updates."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.contents = Contents()
        self._good_end = 0
        self._seal = b""  # The bytes just before _good_end, to notice a replaced file.
        self._damaged_tail = 0
        self._error = ""

    def update(self, on_bytes: Callable[[int], None] = lambda _: None) -> None:
        """Read what is new. `on_bytes` is told of each chunk, and may raise to cancel."""
        self._error = ""
        try:
            with self.path.open("rb") as file:
                if self._seal != self._bytes_before_good_end(file):
                    self.contents, self._good_end = Contents(), 0
                self._read(file, os.fstat(file.fileno()).st_size, on_bytes)
        except OSError as error:
            self._error = error.strerror or str(error)

    def scalars(self) -> dict[str, Series]:
        """Each tag's points, in file order."""
        for parts in self.contents.scalars.values():
            parts[:] = [Series.joined(parts)]
        return {tag: parts[0] for tag, parts in self.contents.scalars.items()}

    def notices(self) -> list[str]:
        """What could not be read. A last record that is still being written is no cause."""
        gaps = list(self.contents.gaps)
        if self._damaged_tail:
            gaps.append((self._good_end, self._damaged_tail, "damaged"))
        found = [f"skipped {size:,} bytes at offset {at} ({why})" for at, size, why in gaps]
        if self.contents.unnamed_gaps:
            found.append(f"skipped {self.contents.unnamed_gaps:,} more places")
        if self._error:
            found.append(f"could not be read ({self._error})")
        return [f"{self.path.name}: {each}." for each in found]

    def _bytes_before_good_end(self, file: BufferedReader) -> bytes:
        start = file.seek(max(0, self._good_end - _SEAL_BYTES))
        return file.read(self._good_end - start)

    def _read(self, file: BufferedReader, size: int, on_bytes: Callable[[int], None]) -> None:
        points = PointBuffer()
        points.state[PATIENCE] = size
        offset, wanted = self._good_end, 0
        buffer = np.empty(0, np.uint8)
        while offset + scanner.HEADER <= size:
            length = min(max(CHUNK_BYTES, wanted), size - offset)
            if len(buffer) < length:
                buffer = np.empty(length, np.uint8)
            file.seek(offset)
            if file.readinto(buffer[:length].data) < length:
                break  # It shrank while we read; the next update starts over.
            done, wanted = self._scan(buffer[:length], offset, size, points)
            self._seal = self._bytes_before_good_end(file)
            offset += done
            on_bytes(done)
        # The tail is looked at again next time: a network drive may yet fill in its zeros.
        file.seek(self._good_end)
        header, tail = np.array(bytearray(file.read(scanner.HEADER))), size - self._good_end
        self._damaged_tail = 0 if tail <= 0 or scanner.is_unfinished(header, tail) else tail

    def _scan(
        self, chunk: scanner.Bytes, offset: int, size: int, points: PointBuffer
    ) -> tuple[int, int]:
        """Returns how far the file was consumed, and the least length of the next chunk."""
        state, wanted = points.state, 0
        state[POSITION], state[GOOD_END] = 0, self._good_end - offset
        while (status := points.scan(chunk, size - offset - len(chunk))) != scanner.CHUNK_DONE:
            at, good_end, record = (int(state[cell]) for cell in (POSITION, GOOD_END, RECORD_SIZE))
            if status == scanner.WANTS_BYTES and record <= MAX_RECORD_BYTES:
                wanted = record
                break
            if at > good_end:
                self.contents.skip(offset + good_end, at - good_end, "damaged")
            if status == scanner.FOUND_GAP:
                state[GOOD_END] = at
                continue
            if status == scanner.WANTS_BYTES:
                self.contents.skip(offset + at, record, "one record, too large to hold scalars")
            elif not self._decode(
                chunk[at + scanner.HEADER : at + record - scanner.FOOTER], points
            ):
                self.contents.skip(offset + at, record, "not a valid event")
            state[POSITION] = state[GOOD_END] = at + record
        self._good_end = offset + int(state[GOOD_END])
        for tag, series in points.drain():
            self.contents.scalars.setdefault(tag, []).append(series)
        return int(state[POSITION]), wanted

    def _decode(self, payload: scanner.Bytes, points: PointBuffer) -> bool:
        event = decode(payload.tobytes())
        if event is None:
            return False
        if self.contents.begun is None:
            self.contents.begun = event.wall_time
        for tag, value in event.scalars:
            points.add(tag, event.step, value, event.wall_time)
        self.contents.texts |= event.texts
        self.contents.hparams |= event.hparams
        return True

"""The scanner's working memory: the tags it knows, and the points of the chunk in hand."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.logs import scanner
from gammadoctor.model.run import Series

_SMALLEST_POINT = 7  # Bytes of a Summary.Value that holds a number and no tag.


class PointBuffer:
    """Collects points from the scanner and the decoder in file order, and sorts them by tag."""

    def __init__(self) -> None:
        self.state = np.zeros(5, np.int64)
        self._keys: dict[str, int] = {}
        self._slots = np.zeros((scanner.TAG_SLOTS, 3), np.int64)
        self._names = np.empty(scanner.TAG_BYTES, np.uint8)
        self._names_used = 0
        self._ints = np.empty((0, 2), np.int64)
        self._reals = np.empty((0, 2))

    def scan(self, chunk: scanner.Bytes, beyond: int) -> int:
        """Run the scanner from where `state` says, and return why it stopped."""
        if len(self._ints) < (room := len(chunk) // _SMALLEST_POINT):
            self._ints, self._reals = np.empty((room, 2), np.int64), np.empty((room, 2))
        return scanner.scan(
            chunk, beyond, self.state, self._slots, self._names, self._ints, self._reals
        )

    def add(self, tag: str, step: int, value: float, wall_time: float) -> None:
        """Append a point that the decoder read, and teach the scanner its tag."""
        if tag not in self._keys:
            self._learn(tag)
        count = self.state[scanner.COUNT]
        self._ints[count] = self._keys[tag], step
        self._reals[count] = value, wall_time
        self.state[scanner.COUNT] = count + 1

    def drain(self) -> Iterator[tuple[str, Series]]:
        """Hand over the chunk's points, tag by tag. Call it before the next chunk is scanned."""
        count, self.state[scanner.COUNT] = int(self.state[scanner.COUNT]), 0
        ends = np.zeros(len(self._keys), np.int64)
        block = np.empty((3, count))  # One large allocation faults fewer pages than three.
        points = Series(block[0].view(np.int64), block[1], block[2])
        ints, reals = self._ints[:count], self._reals[:count]
        scanner.group(ints, reals, ends, points.steps, points.values, points.wall_times)
        start = 0
        for tag, end in zip(self._keys, ends.tolist(), strict=True):
            if end > start:
                yield tag, points[start:end]
            start = end

    def _learn(self, tag: str) -> None:
        key = self._keys[tag] = len(self._keys)
        name = np.frombuffer(tag.encode(), np.uint8)
        start, end = self._names_used, self._names_used + len(name)
        if start < end <= len(self._names):
            self._names[start:end], self._names_used = name, end
            scanner.learn_tag(self._slots, self._names, start, end, key)

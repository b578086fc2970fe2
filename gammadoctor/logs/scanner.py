"""The compiled inner loop: checks records and decodes the scalars of the usual shapes.

It accepts only the byte layouts that the known writers produce, and hands every other record to
the protobuf decoder, so that the two cannot disagree about a malformed one. Numba checks no
bounds: each read below is preceded by a comparison with an `end` that lies inside the chunk.

The kernels share one file because Numba's cache notices changes only in a kernel's own file.
"""

import numpy as np
from numpy.typing import NDArray

from gammadoctor.jit import compiled, helper
from gammadoctor.model.run import Floats, Ints

Bytes = NDArray[np.uint8]

HEADER, FOOTER = 12, 4  # Length and its checksum; the payload's checksum.

# Why `scan` returned.
CHUNK_DONE, WANTS_DECODER, WANTS_BYTES, FOUND_GAP = range(4)

# The cells of the state array that `scan` and its caller share. Offsets count from the chunk.
POSITION = 0  # Where scanning goes on.
GOOD_END = 1  # The end of the last good record; negative if that was in an earlier chunk.
COUNT = 2  # Points in the output arrays.
RECORD_SIZE = 3  # Of the record at POSITION, framing included.
PATIENCE = 4  # Bytes of bad payloads that may still be searched for records inside them.

TAG_SLOTS, TAG_BYTES, _PROBES = 8192, 1 << 19, 16
_UNUSUAL = -1
_SCALARS_PLUGIN = np.frombuffer(b"\x0a\x09\x0a\x07scalars\x20\x01", np.uint8)


def _crc_tables() -> NDArray[np.uint32]:
    """Tables for CRC-32C (Castagnoli), eight bytes at a time."""
    tables = np.empty((8, 256), np.uint32)
    crc = np.arange(256, dtype=np.uint32)
    for row in range(8):
        for _ in range(8):
            crc = (crc >> 1) ^ (crc & 1) * np.uint32(0x82F63B78)
        tables[row] = crc
    return tables


_CRC = _crc_tables()


@helper
def _byte(data: Bytes, at: int) -> int:
    return int(np.int64(data[np.uint64(at)]))  # An unsigned index spares the test for wraparound.


@helper
def _u32(data: Bytes, at: int) -> int:
    low = _byte(data, at) | _byte(data, at + 1) << 8
    return low | _byte(data, at + 2) << 16 | _byte(data, at + 3) << 24


@helper
def _double(data: Bytes, at: int) -> float:
    return float(np.int64(_u32(data, at) | _u32(data, at + 4) << 32).view(np.float64))


@helper
def _single(data: Bytes, at: int) -> float:
    return float(np.uint32(_u32(data, at)).view(np.float32))


@helper
def _fold(word: int, row: int) -> int:
    low = _CRC[row + 3, word & 255] ^ _CRC[row + 2, word >> 8 & 255]
    return int(np.int64(low ^ _CRC[row + 1, word >> 16 & 255] ^ _CRC[row, word >> 24 & 255]))


@helper
def _checksum_holds(data: Bytes, at: int, end: int) -> bool:
    """Whether the four bytes at `end` are the masked CRC of data[at:end]."""
    crc = 0xFFFFFFFF
    while at + 8 <= end:
        crc = _fold(crc ^ _u32(data, at), 4) ^ _fold(_u32(data, at + 4), 0)
        at += 8
    if at + 4 <= end:
        crc = _fold(crc ^ _u32(data, at), 0)
        at += 4
    while at < end:
        crc = int(np.int64(_CRC[0, (crc ^ _byte(data, at)) & 255])) ^ crc >> 8
        at += 1
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF == _u32(data, end)


@helper
def _varint(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """A varint below 2**63 and the offset after it; the offset is past `end` if there is none."""
    value = shift = 0
    while at < end and shift < 63:
        byte = _byte(data, at)
        value |= (byte & 127) << shift
        at += 1
        if byte < 128:
            return value, at
        shift += 7
    return 0, end + 1


@helper
def _field(data: Bytes, at: int, end: int, key: int) -> tuple[int, int]:
    """The span of the length-delimited field at `at`, or (-1, -1) if it is not `key` or cut."""
    if at < end and _byte(data, at) == key:
        length, start = _varint(data, at + 1, end)
        if start <= min(end, at + 5) and length <= end - start:
            return start, start + length
    return -1, -1


@helper
def _starts(data: Bytes, at: int, end: int, other: Bytes, other_at: int) -> bool:
    """Whether data[at:end] is repeated at `other_at`, where `other` must be long enough."""
    difference = 0
    for offset in range(end - at):
        difference |= _byte(data, at + offset) ^ _byte(other, other_at + offset)
    return difference == 0


@helper
def _slot(data: Bytes, at: int, end: int, slots: Ints, names: Bytes) -> int:
    """The slot that holds this tag, else the empty one where it belongs, else -1."""
    mixed = end - at
    for offset in range(at, end - 3, 4):
        mixed = (mixed * 31 + _u32(data, offset)) & 0xFFFFFFFF
    for offset in range(max(at, end - 3), end):
        mixed = (mixed * 31 + _byte(data, offset)) & 0xFFFFFFFF
    mixed = mixed * 0x61C88647 >> 19
    for probe in range(_PROBES):
        slot = (mixed + probe) & (TAG_SLOTS - 1)
        length = slots[slot, 1]
        if length == 0 or (length == end - at and _starts(data, at, end, names, slots[slot, 0])):
            return slot
    return -1


@compiled
def learn_tag(slots: Ints, names: Bytes, at: int, end: int, key: int) -> None:
    """Let `scan` recognise the tag at names[at:end]. If there is no room, the decoder reads it."""
    slot = _slot(names, at, end, slots, names)
    if slot >= 0:
        slots[slot, 0], slots[slot, 1], slots[slot, 2] = at, end - at, key


@helper
def _tensor(data: Bytes, at: int, end: int) -> tuple[bool, float]:
    """A rank-0 float or double tensor followed by no metadata, or by the scalars plugin's."""
    at, stop = _field(data, at, end, 0x42)
    if stop - at < 4 or _byte(data, at) != 0x08:
        return False, 0.0
    if stop < end:
        plugin, last = _field(data, stop, end, 0x4A)
        if last != end or (end - plugin != 11 and end - plugin != 13):
            return False, 0.0
        if not _starts(data, plugin, end, _SCALARS_PLUGIN, 0):
            return False, 0.0
    dtype = _byte(data, at + 1)
    at += 4 if _byte(data, at + 2) == 0x12 and _byte(data, at + 3) == 0 else 2  # An empty shape.
    if (dtype != 1 and dtype != 2) or stop - at != 2 + 4 * dtype:
        return False, 0.0
    key = _byte(data, at)  # Raw content, or a packed list of this type.
    if (key != 0x22 and key != 0x22 + 8 * dtype) or _byte(data, at + 1) != 4 * dtype:
        return False, 0.0
    return True, _single(data, at + 2) if dtype == 1 else _double(data, at + 2)


@helper
def _event(
    data: Bytes, at: int, end: int, slots: Ints, names: Bytes, ints: Ints, reals: Floats, count: int
) -> int:
    """Append the event's scalars. Returns the new count, or _UNUSUAL."""
    wall_time, step, first, skipped = 0.0, 0, count, False
    if end - at >= 9 and _byte(data, at) == 0x09:
        wall_time = _double(data, at + 1)
        at += 9
    if at < end and _byte(data, at) == 0x10:
        step, at = _varint(data, at + 1, end)
    if _field(data, at, end, 0x22)[1] == end or _field(data, at, end, 0x4A)[1] == end:
        return count  # A graph.
    at, stop = _field(data, at, end, 0x2A)
    if stop != end:
        return _UNUSUAL
    while at < end:
        inside, at = _field(data, at, end, 0x0A)
        if at < 0:
            return _UNUSUAL
        tag, body = _field(data, inside, at, 0x0A)
        if tag == body or body == at:
            return _UNUSUAL
        kind = _byte(data, body)
        if kind == 0x22 or kind == 0x2A or kind == 0x32:  # An image, a histogram or a sound.
            if _field(data, body, at, kind)[1] != at:
                return _UNUSUAL
            skipped = True
            continue
        if kind == 0x15 and at - body == 5:
            usual, value = True, _single(data, body + 1)
        else:
            usual, value = _tensor(data, body, at)
        slot = _slot(data, tag, body, slots, names)
        if not usual or slot < 0 or slots[slot, 1] == 0 or count >= len(ints):
            return _UNUSUAL
        ints[count, 0], ints[count, 1] = slots[slot, 2], step
        reals[count, 0], reals[count, 1] = value, wall_time
        count += 1
    # What was skipped may be malformed, which voids the scalars beside it.
    return _UNUSUAL if skipped and count > first else count


@compiled
def scan(
    data: Bytes, beyond: int, state: Ints, slots: Ints, names: Bytes, ints: Ints, reals: Floats
) -> int:
    """Scan a chunk until its end, or until the caller has to act.

    Args:
        data: The chunk.
        beyond: How many bytes of the file follow it.
        state: See POSITION and its neighbours; updated in place.
        slots: The known tags, as (offset in `names`, length, key); see `learn_tag`.
        names: The known tags' bytes.
        ints: Receives (tag key, step) for each point.
        reals: Receives (value, wall time); as long as `ints`.
    """
    at, good_end, count = state[POSITION], state[GOOD_END], state[COUNT]
    status, size = CHUNK_DONE, 0
    while at + HEADER <= len(data):
        size = HEADER + _u32(data, at) + FOOTER
        fits = _u32(data, at + 4) == 0 and at + size <= len(data) + beyond
        if not fits or not _checksum_holds(data, at, at + 8):
            at += 1
        elif at + size > len(data):
            status = WANTS_BYTES
            break
        elif not _checksum_holds(data, at + HEADER, at + size - FOOTER):
            # A record that was cut short has good ones inside the length that it claims. Looking
            # there costs a second pass, so a file of nothing but such claims is not indulged.
            state[PATIENCE] -= size
            at += HEADER if state[PATIENCE] >= 0 else size
        elif at != good_end:
            status = FOUND_GAP
            break
        else:
            after = _event(data, at + HEADER, at + size - FOOTER, slots, names, ints, reals, count)
            if after == _UNUSUAL:
                status = WANTS_DECODER
                break
            count = after
            at = good_end = at + size
    state[POSITION], state[GOOD_END], state[COUNT], state[RECORD_SIZE] = at, good_end, count, size
    return status


@compiled
def is_unfinished(header: Bytes, available: int) -> bool:
    """Whether `available` bytes that begin with `header` are a record still being written."""
    if len(header) < HEADER:
        return True
    size = HEADER + _u32(header, 0) + FOOTER
    return _u32(header, 4) == 0 and _checksum_holds(header, 0, 8) and available < size


@compiled
def group(
    ints: Ints, reals: Floats, ends: Ints, steps: Ints, values: Floats, times: Floats
) -> None:
    """Counting sort of points by tag key. `ends` starts as zeros and gets each key's end."""
    for point in range(len(ints)):
        ends[ints[point, 0]] += 1
    total = 0
    for key in range(len(ends)):
        ends[key], total = total, total + ends[key]
    for point in range(len(ints)):
        to = ends[ints[point, 0]]
        ends[ints[point, 0]] += 1
        steps[to], values[to], times[to] = ints[point, 1], reals[point, 0], reals[point, 1]


def load() -> None:
    """Have Numba load its own machinery now, which the first kernel to be called must wait for."""
    is_unfinished(np.zeros(0, np.uint8), 0)

"""Bytes to scalars, against TensorBoard's own encoding and decoding."""

import struct
import subprocess
import sys
import tracemalloc
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import masked_crc32c
from tensorboard.util import tensor_util

from gammadoctor.logs import event_file
from gammadoctor.logs.event_file import EventFile
from tests.events import frame, hparams, ramp, scalar, text
from tests.logs.reference import KINDS, contents, expected, mutated, payload, payloads, read

SOUND = [
    payload(step, [("a", kind, step / 3)]) for step, kind in enumerate(("simple", *KINDS, "simple"))
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.out.tfevents.1"


def header(length):
    packed = struct.pack("<Q", length)
    return packed + struct.pack("<I", masked_crc32c(packed))


@given(st.lists(payloads, max_size=12), st.sampled_from([16, 100, 1 << 22]))
def test_sound_files_read_as_protobuf_does(path, monkeypatch, some, chunk):
    monkeypatch.setattr(event_file, "CHUNK_BYTES", chunk)
    # The second time, the scanner knows the tags.
    file = read(path, b"".join(map(frame, some * 2)))
    assert contents(file) == expected(some * 2)
    assert file.notices() == []


@given(st.lists(payloads, min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_malformed_payloads_under_valid_checksums(path, some, random):
    every = some + [mutated(each, random) for each in some * 3]
    assert contents(read(path, b"".join(map(frame, every)))) == expected(every)


def test_every_cut_point_keeps_the_whole_records_and_resumes(path):
    records = [frame(each) for each in SOUND]
    data, ends = b"".join(records), list(accumulate(map(len, records)))
    for cut in range(len(data) + 1):
        file = read(path, data[:cut])
        assert contents(file) == expected(SOUND[: sum(end <= cut for end in ends)])
        assert file.notices() == []
        path.write_bytes(data)
        file.update()
        assert contents(file) == expected(SOUND)


def test_every_flipped_bit_costs_one_record_and_is_reported(path):
    records = [frame(each) for each in SOUND]
    for victim in (1, 3, len(SOUND) - 1):
        start = sum(map(len, records[:victim]))
        for bit in range(8 * len(records[victim])):
            data = bytearray(b"".join(records))
            data[start + bit // 8] ^= 1 << bit % 8
            file = read(path, data)
            assert contents(file) == expected(SOUND[:victim] + SOUND[victim + 1 :])
            assert f"offset {start}" in file.notices()[0]


def test_fuzzing_with_bounds_checks_on():
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-m", "tests.logs.fuzz", "300"], cwd=root, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "dtype", ["float16", "float32", "float64", "int8", "uint8", "int32", "int64", "bool"]
)
def test_tensor_scalars_of_every_type(path, dtype):
    event = Event(step=1)
    event.summary.value.add(tag="t").tensor.CopyFrom(
        tensor_util.make_tensor_proto(np.array(3.5).astype(dtype))
    )
    wanted = float(tensor_util.make_ndarray(event.summary.value[0].tensor))
    assert read(path, frame(event) * 2).scalars()["t"].values.tolist() == [wanted, wanted]


def test_text_and_hparams_are_read_but_are_no_scalars(path):
    file = read(
        path, frame(text("note/text_summary", "héllo")) + frame(hparams(gamma=0.9, env="E"))
    )
    assert (file.contents.texts, file.contents.hparams) == (
        {"note/text_summary": "héllo"},
        {"gamma": 0.9, "env": "E"},
    )
    assert file.scalars() == {}


def test_zeros_in_the_middle_are_stepped_over(path):
    first = b"".join(map(frame, ramp(range(50))))
    file = read(path, first + bytes(4096) + b"".join(map(frame, ramp(range(50, 100)))))
    assert file.scalars()["x"].steps.tolist() == list(range(100))
    assert file.notices() == [f"{path.name}: skipped 4,096 bytes at offset {len(first)} (damaged)."]


def test_a_tail_of_zeros_is_read_once_it_is_filled_in(path):
    data = b"".join(map(frame, ramp(range(20))))
    file = read(path, data[:300] + bytes(len(data) - 300))
    assert file.notices()
    path.write_bytes(data)
    file.update()
    assert (len(file.scalars()["x"]), file.notices()) == (20, [])


def test_records_inside_the_claimed_length_of_a_cut_one_are_found(path):
    for claimed in (200, 10**9, 2**64 - 1):
        file = read(path, header(claimed) + b"abc" + b"".join(map(frame, ramp(range(20)))))
        assert len(file.scalars()["x"]) == 20


def test_no_claim_makes_it_allocate_or_rescan_without_end(path):
    read(path, frame(scalar("x", 1, 1)))
    tracemalloc.start()
    file = read(path, header(2**31) * 10 + header(1 << 20) * 200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * file.path.stat().st_size
    assert file.scalars() == {}


def test_growth_reads_only_new_bytes_and_a_replaced_file_starts_over(path):
    file, counts = read(path, b"".join(map(frame, ramp(range(100))))), []
    more = frame(scalar("x", 100, 0))
    with path.open("ab") as stream:
        stream.write(more)
    file.update(counts.append)
    assert (counts, len(file.scalars()["x"])) == ([len(more)], 101)
    path.write_bytes(b"".join(map(frame, ramp(range(200), "y"))))
    file.update()
    assert {tag: len(series) for tag, series in file.scalars().items()} == {"y": 200}


def test_images_larger_than_a_chunk_or_the_limit(path, monkeypatch):
    monkeypatch.setattr(event_file, "CHUNK_BYTES", 500)
    monkeypatch.setattr(event_file, "MAX_RECORD_BYTES", 5000)
    events = []
    for step, size in enumerate((100, 2000, 9000, 100)):
        image = Event(step=step)
        image.summary.value.add(tag="i").image.encoded_image_string = bytes(size)
        events += [image, scalar("x", step, step)]
    file = read(path, b"".join(map(frame, events)))
    assert file.scalars()["x"].steps.tolist() == [0, 1, 2, 3]
    assert len(file.notices()) == 1


def test_more_tags_than_the_scanner_has_room_for(path):
    event = Event(step=1)
    for number in range(10_000):
        event.summary.value.add(tag=f"tag{number}", simple_value=number)
    scalars = read(path, frame(event) * 2).scalars()
    assert all(scalars[f"tag{number}"].values.tolist() == [number] * 2 for number in range(10_000))


def test_an_unreadable_file_is_a_notice(tmp_path):
    file = EventFile(tmp_path)
    file.update()
    assert "could not be read" in file.notices()[0]

"""Makes large logs for the benchmarks."""

import shutil
import struct
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event

from gammadoctor.folders import resource
from gammadoctor.jit import compiled

TAGS = {  # Each tag's curve, over the share of the run that is done.
    "rollout/ep_rew_mean": lambda t, noise: 500 * np.minimum(1, 2 * t) + 30 * noise,
    "rollout/ep_len_mean": lambda t, noise: 200 + noise,
    "time/fps": lambda t, noise: 3000 + noise,
    "train/approx_kl": lambda t, noise: 0.01 * np.exp(noise / 3),
    "train/clip_fraction": lambda t, noise: 0.1 * np.exp(noise / 9),
    "train/entropy_loss": lambda t, noise: t / 2 - 1 + noise / 99,
    "train/explained_variance": lambda t, noise: np.minimum(0.9, 5 * t) + noise / 30,
    "train/learning_rate": lambda t, noise: 3e-4 + 0 * t,
    "train/loss": lambda t, noise: noise,
    "train/value_loss": lambda t, noise: np.exp(noise / 3 - t),
}


@compiled
def _masked_crc(data):
    """Bit by bit, so that the files owe nothing to the reader under test."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (crc & 1) * 0x82F63B78
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def record(event):
    payload = event.SerializeToString()
    length = struct.pack("<Q", len(payload))
    return b"".join(part + struct.pack("<I", _masked_crc(part)) for part in (length, payload))


def rows(count, first=0, total=None, tags=TAGS):
    """The records of a PPO run, one row of tags at a time."""
    share = np.arange(first, first + count) / (total or count)
    random = np.random.default_rng(first)
    columns = [TAGS[tag](share, random.normal(size=count)).tolist() for tag in tags]
    event = Event()
    value = event.summary.value.add()
    for row, values in enumerate(zip(*columns, strict=True), first):
        event.step, event.wall_time = 10 * row + 10, 1.7e9 + row
        for value.tag, value.simple_value in zip(tags, values, strict=True):
            yield record(event)


def write(folder, records):
    folder.mkdir(parents=True)
    with (folder / "events.out.tfevents.1700000000.host").open("wb") as file:
        file.write(record(Event(wall_time=1.7e9, file_version="brain.Event:2")))
        file.writelines(records)
    return folder


def with_images(count=1000, size=150_000):
    image = Event()
    image.summary.value.add(tag="frame").image.encoded_image_string = np.random.default_rng(
        0
    ).bytes(size)
    framed = record(image)
    for scalar in rows(count, tags=["rollout/ep_rew_mean"]):
        yield framed + scalar


def many(folder, count):
    """Copies of the Pendulum demo runs: 1,300 to 1,900 points and a settings file each."""
    demos = sorted(resource("demo").glob("pendulum-*"))
    for number in range(count):
        shutil.copytree(
            demos[number % len(demos)], folder / f"group{number // 100}" / f"run{number}"
        )
    return folder


def mixed(folder, count):
    """Copies of every run in the repository: the demos, the libraries' and the accuracy corpus."""
    root = Path(__file__).parents[1]
    tops = [
        resource("demo"),
        root / "tests/fixtures/libraries",
        *root.glob("benchmarks/accuracy/runs/*"),
    ]
    kinds = [each for top in tops for each in sorted(top.glob("*")) if each.is_dir()]
    for number in range(count):
        shutil.copytree(
            kinds[number % len(kinds)], folder / f"group{number // 100}" / f"run{number}"
        )
    return folder

"""Writes event files with TensorBoard's own protobuf classes and framing."""

import io

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData
from tensorboard.summary.writer.record_writer import RecordWriter

import gammadoctor

EPOCH = 1_700_000_000.0


def frame(payload):
    buffer = io.BytesIO()
    RecordWriter(buffer).write(
        payload if isinstance(payload, bytes) else payload.SerializeToString()
    )
    return buffer.getvalue()


def scalar(tag, step, value, time=None):
    event = Event(wall_time=EPOCH + step / 1000 if time is None else time, step=step)
    event.summary.value.add(tag=tag, simple_value=value)
    return event


def text(tag, content):
    event = Event(wall_time=EPOCH)
    value = event.summary.value.add(tag=tag)
    value.metadata.plugin_data.plugin_name = "text"
    value.tensor.dtype = 7
    value.tensor.string_val.append(content.encode())
    return event


def hparams(**values):
    data = HParamsPluginData()
    for name, value in values.items():
        setattr(
            data.session_start_info.hparams[name],
            "string_value" if isinstance(value, str) else "number_value",
            value,
        )
    event = Event(wall_time=EPOCH)
    plugin = event.summary.value.add(tag="_hparams_/session_start_info").metadata.plugin_data
    plugin.plugin_name, plugin.content = "hparams", data.SerializeToString()
    return event


def write(folder, events, number=0):
    """Events, or ready-made bytes, as one file."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"events.out.tfevents.{int(EPOCH) + number}.host"
    path.write_bytes(b"".join(each if isinstance(each, bytes) else frame(each) for each in events))
    return path


def ramp(steps, tag="x", value=None, time=None):
    return [
        scalar(tag, s, s if value is None else value, None if time is None else time + n)
        for n, s in enumerate(steps)
    ]


def table(columns, every=2048):
    """Events for {tag: values}, row by row."""
    rows = max(map(len, columns.values()))
    return [
        scalar(tag, (row + 1) * every, float(v[row]))
        for row in range(rows)
        for tag, v in columns.items()
        if row < len(v)
    ]


def healthy_ppo(rows=60, **changes):
    """Columns of a Stable-Baselines3 PPO run that learns. A change of None drops a tag."""
    share, wobble = np.linspace(0, 1, rows), np.random.default_rng(0).normal(1, 0.03, rows)
    columns = {
        "rollout/ep_rew_mean": 20 + 280 * np.minimum(1, 2 * share) + 10 * wobble,
        "rollout/ep_len_mean": np.full(rows, 200.0),
        "time/fps": np.full(rows, 1000.0),
        "train/approx_kl": 0.01 * wobble,
        "train/clip_fraction": 0.1 * wobble,
        "train/entropy_loss": -(1.09 - 0.7 * share),
        "train/explained_variance": np.minimum(0.92, 4 * share),
        "train/learning_rate": np.full(rows, 3e-4),
        "train/value_loss": (1.05 - share) * wobble,
    }
    for name, values in changes.items():
        tag = next((tag for tag in columns if tag.endswith(f"/{name}")), f"train/{name}")
        columns[tag] = None if values is None else np.broadcast_to(values, rows).astype(float)
    return {tag: values for tag, values in columns.items() if values is not None}


def diagnosed(folder, columns, **options):
    write(folder, table(columns))
    (diagnosis,) = gammadoctor.diagnose(folder, **options)
    return diagnosis

"""Decodes the records that the scanner leaves, with TensorBoard's own protobuf classes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event

from gammadoctor.model.run import Value

MAX_TEXT_BYTES = 1 << 20  # Longer texts are transcripts, not settings.

_STRING, _BFLOAT16, _HALF = 7, 14, 19
# TensorProto's dtype: the layout of its raw content, and the field of its typed list.
_NUMBERS = {
    1: ("<f4", "float_val"),
    2: ("<f8", "double_val"),
    3: ("<i4", "int_val"),
    4: ("u1", "int_val"),
    5: ("<i2", "int_val"),
    6: ("i1", "int_val"),
    9: ("<i8", "int64_val"),
    10: ("?", "bool_val"),
    _BFLOAT16: ("<u2", "half_val"),
    17: ("<u2", "int_val"),
    _HALF: ("<u2", "half_val"),
    22: ("<u4", "uint32_val"),
    23: ("<u8", "uint64_val"),
}


@dataclass(slots=True)
class Decoded:
    """What one event holds."""

    step: int
    wall_time: float
    scalars: list[tuple[str, float]] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    hparams: dict[str, Value] = field(default_factory=dict)


def decode(payload: bytes) -> Decoded | None:
    """Decode one record's payload, or return None if it is no valid event."""
    try:
        event = Event.FromString(payload)
        found = Decoded(event.step, event.wall_time)
        for value in event.summary.value:
            _add(value, found)
    except DecodeError:
        return None
    return found


def _add(value: Any, found: Decoded) -> None:
    tag, kind = value.tag or value.node_name, value.WhichOneof("value")
    if kind == "simple_value":
        found.scalars.append((tag, value.simple_value))
        return
    # Writers may give a tag's metadata only once, so a tensor without any is judged by its type.
    plugin = value.metadata.plugin_data
    if plugin.plugin_name == "hparams":
        found.hparams |= _hparams(plugin.content)
    elif kind == "tensor" and plugin.plugin_name in ("", "text") and value.tensor.dtype == _STRING:
        if len(strings := value.tensor.string_val) == 1 and len(strings[0]) <= MAX_TEXT_BYTES:
            found.texts[tag] = strings[0].decode(errors="replace")
    elif kind == "tensor" and plugin.plugin_name in ("", "scalars"):
        number = _number(value.tensor)
        if number is not None:
            found.scalars.append((tag, number))


def _number(tensor: Any) -> float | None:
    if tensor.dtype not in _NUMBERS or any(dim.size != 1 for dim in tensor.tensor_shape.dim):
        return None
    layout, list_name = _NUMBERS[tensor.dtype]
    if content := tensor.tensor_content:
        if len(content) != np.dtype(layout).itemsize:
            return None
        number = np.frombuffer(content, layout)[0].item()
    elif len(listed := getattr(tensor, list_name)) == 1:
        number = listed[0]
    else:
        return None
    if tensor.dtype == _HALF:
        number = np.uint16(number & 0xFFFF).view(np.float16)
    elif tensor.dtype == _BFLOAT16:
        number = np.uint32((number & 0xFFFF) << 16).view(np.float32)
    return float(number)


def _hparams(content: bytes) -> dict[str, Value]:
    from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData  # Few logs have any.

    hparams = HParamsPluginData.FromString(content).session_start_info.hparams
    return {
        name: getattr(value, kind)
        for name, value in hparams.items()
        if (kind := value.WhichOneof("kind")) in ("number_value", "string_value", "bool_value")
    }

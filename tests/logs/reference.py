"""What TensorBoard's own decoding makes of a payload, and strategies for payloads."""

import struct

from google.protobuf.message import DecodeError
from hypothesis import strategies as st
from tensorboard.compat.proto.event_pb2 import Event

from gammadoctor.logs.decoder import decode
from gammadoctor.logs.event_file import EventFile

TAGS = ("a", "train/loss", "é/损失", "x" * 200)


def bits(number):
    return "nan" if number != number else struct.pack("d", number)


def expected(payloads):
    """{tag: [(step, value, wall time)]}. Classic scalars are taken straight from protobuf."""
    found = {}
    for payload in payloads:
        try:
            event = Event.FromString(payload)
        except DecodeError:
            continue
        values = event.summary.value
        if all(value.WhichOneof("value") == "simple_value" for value in values):
            scalars = [(value.tag or value.node_name, value.simple_value) for value in values]
        else:  # test_records.py checks the decoder's tensors against tensorboard's make_ndarray.
            scalars = decoded.scalars if (decoded := decode(payload)) else []
        for tag, number in scalars:
            found.setdefault(tag, []).append((event.step, bits(number), bits(event.wall_time)))
    return found


def contents(file):
    return {
        tag: list(
            zip(
                s.steps.tolist(),
                map(bits, s.values.tolist()),
                map(bits, s.wall_times.tolist()),
                strict=True,
            )
        )
        for tag, s in file.scalars().items()
    }


def read(path, data):
    path.write_bytes(data)
    file = EventFile(path)
    file.update()
    return file


def payload(step, values):
    event = Event(wall_time=1.5, step=step)
    for tag, kind, number in values:
        value = event.summary.value.add(tag=tag)
        if kind == "simple":
            value.simple_value = number
        elif kind == "image":
            value.image.encoded_image_string = b"\x89PNG" * 5
        else:
            value.tensor.dtype = 2 if kind == "double" else 1
            if kind == "content":
                value.tensor.tensor_shape.SetInParent()
                value.tensor.tensor_content = struct.pack("<f", number)
            else:
                (value.tensor.double_val if kind == "double" else value.tensor.float_val).append(
                    number
                )
            if kind != "bare":
                value.metadata.plugin_data.plugin_name = "scalars"
    return event.SerializeToString()


KINDS = ("simple", "image", "content", "listed", "double", "bare")
payloads = st.builds(
    payload,
    st.integers(-(2**63), 2**63 - 1) | st.integers(0, 1000),
    st.lists(
        st.tuples(st.sampled_from(TAGS), st.sampled_from(KINDS), st.floats(width=32)), max_size=3
    ),
)


def mutated(original, random):
    data = bytearray(original)
    for _ in range(random.randint(1, 3)):
        at, how = random.randrange(len(data) + 1), random.random()
        if how < 0.5:
            data[at : at + 1] = [
                random.choice(
                    (0, 1, 0x0A, 0x15, 0x2A, 0x42, 0x7F, 0x80, 0xFF, random.randrange(256))
                )
            ]
        elif how < 0.7:
            del data[at : at + random.randint(1, 9)]
        elif how < 0.9:
            data[at:at] = random.choice(
                (b"\xff" * 9, b"\x80" * 11, b"\x80\x00", random.randbytes(3))
            )
        else:
            del data[at:]
    return bytes(data)

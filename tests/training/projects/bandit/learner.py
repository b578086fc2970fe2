"""A trainer that is no library's, and is quick: its return climbs at its learning rate."""

import random
import time

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.event_file_writer import EventFileWriter


def train(rate, seed, steps=200, logs="logs", scale=1.0, pause=0.0):
    writer, noise, level = EventFileWriter(logs, flush_secs=0.1), random.Random(seed), 10.0
    for step in range(1, steps + 1):
        level += rate * (100 - level) if rate < 1 else float("nan")
        event = Event(wall_time=time.time(), step=step)
        event.summary.value.add(tag="episode_return", simple_value=scale * noise.gauss(level, 1))
        event.summary.value.add(tag="value_loss", simple_value=noise.random() * level)
        writer.add_event(event)
        time.sleep(pause)
    writer.close()

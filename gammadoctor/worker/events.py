"""Writes SB3's log as an event file at once, so that a full disk or a crash loses nothing."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter


class EventLog(KVWriter):
    """PyTorch's writer queues events for a thread, where a failed write goes unseen."""

    def __init__(self, folder: Path) -> None:
        self.uncounted = 0  # Steps of this training that the model's own count leaves out.
        self._path = folder / f"events.out.tfevents.{int(time.time())}.job.{os.getpid()}"
        self._add(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        step += self.uncounted
        numbers = Event(wall_time=time.time(), step=step)
        for tag, value in sorted(key_values.items()):
            if "tensorboard" in (key_excluded.get(tag) or ()):
                continue
            if isinstance(value, str):
                self._add(
                    Event(
                        wall_time=time.time(),
                        step=step,
                        summary=text_pb(f"{tag}/text_summary", value),
                    )
                )
            elif isinstance(value, (int, float, np.number)):
                numbers.summary.value.add(tag=tag, simple_value=float(value))
        if numbers.summary.value:
            self._add(numbers)

    def close(self) -> None:
        """Nothing is held open, so a script that closes its logger can go on logging."""

    def _add(self, event: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

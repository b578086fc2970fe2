"""Keeps Python's lock and its garbage collector from stalling, or crashing, the GUI thread."""

import gc
import sys
import threading
import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

_FULL_COLLECTION_MS = 30_000
_TURN_SECONDS, _LONGEST_WAIT_SECONDS = 0.008, 0.05


class _Turns(QObject):
    """Has a worker wait, every few milliseconds, until the GUI thread answers a call.

    The event dispatcher's `awake` would not do: GLib's sends it only after handling its events.
    """

    _asked = Signal()

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self.given_at, self._answered = 0.0, threading.Event()
        self._asked.connect(self._answer, Qt.ConnectionType.QueuedConnection)

    def give(self) -> None:
        if time.monotonic() - self.given_at > _TURN_SECONDS:
            self._answered.clear()
            self._asked.emit()
            self._answered.wait(_LONGEST_WAIT_SECONDS)
            self.given_at = time.monotonic()

    def _answer(self) -> None:
        self._answered.set()


_turns: _Turns | None = None


def favour_the_gui_thread(app: QApplication) -> None:
    """Call once, in a process that belongs to the window."""
    global _turns
    # Each call from Qt into Python waits this long for a busy thread; a repaint makes hundreds.
    sys.setswitchinterval(0.0005)
    _turns = turns = _Turns(app)
    # A collection that ran in a worker would destroy Qt objects outside their thread.
    gc.disable()
    timer = QTimer(app, interval=250)
    timer.timeout.connect(lambda: gc.collect(1) if gc.get_count()[0] > 2000 else None)
    timer.start()

    def collect_in_full() -> None:
        """This takes seconds with many runs, so it waits until the window is not in use."""
        is_working = time.monotonic() - turns.given_at < 1
        if gc.get_count()[2] > 10 and not app.activeWindow() and not is_working:
            gc.collect()

    full = QTimer(app, interval=_FULL_COLLECTION_MS)
    full.timeout.connect(collect_in_full)
    full.start()


def let_the_gui_finish() -> None:
    """For a worker to call between pieces of work."""
    if _turns:
        _turns.give()

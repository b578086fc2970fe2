"""Keeps Python's lock and its garbage collector from stalling, or crashing, the GUI thread."""

import gc
import sys
import threading

from PySide6.QtCore import QAbstractEventDispatcher, QTimer
from PySide6.QtWidgets import QApplication

_gui_idle = threading.Event()
_gui_idle.set()
_FULL_COLLECTION_MS = 30_000


def favour_the_gui_thread(app: QApplication) -> None:
    """Call once, in a process that belongs to the window."""
    # Each call from Qt into Python waits this long for a busy thread; a repaint makes hundreds.
    sys.setswitchinterval(0.0005)
    dispatcher = QAbstractEventDispatcher.instance()
    dispatcher.awake.connect(_gui_idle.clear)
    dispatcher.aboutToBlock.connect(_gui_idle.set)
    # A collection that ran in a worker would destroy Qt objects outside their thread.
    gc.disable()
    timer = QTimer(app, interval=250)
    timer.timeout.connect(lambda: gc.collect(1) if gc.get_count()[0] > 2000 else None)
    timer.start()
    full = QTimer(app, interval=_FULL_COLLECTION_MS)
    full.timeout.connect(
        lambda: gc.collect() if gc.get_count()[2] > 10 and not app.activeWindow() else None
    )
    full.start()


def let_the_gui_finish() -> None:
    """For a worker to call between pieces of work."""
    _gui_idle.wait(0.05)

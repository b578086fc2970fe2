"""A real window for each test."""

import gc
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from gammadoctor.ui import exporting
from gammadoctor.ui.main_window import MainWindow

SLOW_MS = 60_000


@pytest.fixture
def window(qtbot):
    gc.disable()  # As in the app: a collection in another thread could destroy Qt objects there.
    made = MainWindow()
    made.resize(1280, 720)
    made.show()
    yield made
    made.close()
    qtbot.waitUntil(lambda: not made.monitor.looking.busy)
    made.deleteLater()
    qtbot.wait(1)
    gc.enable()
    gc.collect()
    assert "follower" not in [thread.name for thread in threading.enumerate()]


@pytest.fixture
def drop(window, qtbot):
    """Drags paths onto the window as a file manager would, and waits for the result."""

    def drop(*paths, wait=True, on=None):
        at = QPointF(on.mapTo(window, on.rect().center())) if on else QPointF(600, 400)
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        rest = (
            Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.ShiftModifier,
        )
        for event in (
            QDragEnterEvent(at, *rest),
            QDropEvent(at, *rest),
        ):
            QApplication.sendEvent(window.windowHandle(), event)
            assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
        if wait:
            qtbot.waitUntil(lambda: not window.desk.opening, timeout=SLOW_MS)
            qtbot.wait(10)
        return window.runs

    return drop


@pytest.fixture
def saved_in(tmp_path_factory, monkeypatch):
    """The folder that every export goes to."""
    folder = tmp_path_factory.mktemp("exports")
    monkeypatch.setattr(exporting, "ask_where", lambda _, name: folder / name)
    return folder

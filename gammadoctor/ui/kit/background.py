"""Runs slow calls off the GUI thread."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal


class Background(QObject):
    """One call at a time. While one runs, only the latest request is kept for after it.

    The result, or the exception, is handed over in the GUI thread. An exception that nobody
    takes is raised there.
    """

    _ended = Signal(object, object)

    def __init__(
        self,
        parent: QObject,
        on_result: Callable[[Any], None],
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        super().__init__(parent)
        self._on_result, self._on_error = on_result, on_error
        self._next: Callable[[], Any] | None = None
        self.busy = False
        self._ended.connect(self._deliver)

    def run(self, call: Callable[[], Any]) -> None:
        if self.busy:
            self._next = call
        else:
            self.busy = True
            # No daemon: an export must be finished even if the window is closed.
            threading.Thread(target=self._work, args=(call,)).start()

    def _work(self, call: Callable[[], Any]) -> None:
        result, error = None, None
        try:
            result = call()
        except Exception as caught:
            error = caught
        with contextlib.suppress(RuntimeError):  # The window was closed meanwhile.
            self._ended.emit(result, error)

    def _deliver(self, result: Any, error: Exception | None) -> None:
        self.busy, waiting, self._next = False, self._next, None
        if waiting is not None:
            self.run(waiting)
        if error is None:
            self._on_result(result)
        elif self._on_error is not None:
            self._on_error(error)
        else:
            raise error

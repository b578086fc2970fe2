"""Tells the user of errors, expected or not, without ending the app."""

import platform
import sys
import threading
import traceback

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox, QWidget

from gammadoctor import __version__
from gammadoctor.model.errors import InputError
from gammadoctor.ui.kit.widgets import STRETCH, button, column, label, row, text_box


def explain(parent: QWidget | None, message: str, details: str = "") -> QMessageBox:
    """Show a message without blocking. Its details, if any, can be copied."""
    box = QMessageBox(
        QMessageBox.Icon.Warning, "gammadoctor", "", QMessageBox.StandardButton.Close, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(message)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if details:
        box.setDetailedText(details)
        copy = box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
        copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
    box.open()
    return box


def show_text(parent: QWidget, message: str, text: str) -> QDialog:
    """Show a traceback or the like, wide enough to read."""
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    copy = button("Copy", lambda: QApplication.clipboard().setText(text))
    buttons = row(STRETCH, copy, button("Close", dialog.close))
    layout = column(label(message, wrap=True), text_box("Details", text, read_only=True), buttons)
    layout.setContentsMargins(14, 14, 14, 14)
    dialog.setLayout(layout)
    dialog.resize(820, 440)
    dialog.open()
    return dialog


class Reporter(QObject):
    """Takes exceptions from any thread to one dialog at a time."""

    raised = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.box: QMessageBox | None = None
        self.raised.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def _show(self, error: BaseException) -> None:
        if self.box is not None:  # A fault in painting would otherwise raise dialogs without end.
            return
        message, details = str(error), ""
        if not isinstance(error, InputError):
            message = (
                f"Something went wrong, but you can carry on.\n\n{type(error).__name__}: {error}"
            )
            details = f"gammadoctor {__version__}, {platform.platform()}\n"
            details += "".join(traceback.format_exception(error))
        self.box = explain(QApplication.activeWindow(), message[:600], details)
        self.box.finished.connect(self._closed)

    def _closed(self) -> None:
        self.box = None


def show_unexpected_errors(parent: QObject) -> Reporter:
    """Route every uncaught exception to a dialog."""
    reporter = Reporter(parent)
    sys.excepthook = lambda _kind, error, _trace: reporter.raised.emit(error)
    threading.excepthook = lambda caught: reporter.raised.emit(caught.exc_value)
    return reporter

"""Starts Qt, and shows the window."""

import os
import shutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from gammadoctor.folders import resource
from gammadoctor.remote import ssh
from gammadoctor.ui.kit import errors, interpreter
from gammadoctor.ui.main_window import MainWindow
from gammadoctor.ui.requirements import INSTALL


def start() -> QApplication:
    """The application, set up to be the only thing that this process does."""
    qInstallMessageHandler(_instead_of_aborting)
    app = QApplication(["gammadoctor"])
    qInstallMessageHandler(None)
    app.setApplicationName("gammadoctor")
    app.setDesktopFileName("gammadoctor")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    interpreter.favour_the_gui_thread(app)
    errors.show_unexpected_errors(app)
    ssh.ask_through(shutil.which("gammadoctor", path=os.path.dirname(sys.executable)) or "")
    signal.signal(signal.SIGINT, lambda *_: app.closeAllWindows())
    return app


def open_window(paths: Sequence[Path]) -> int:
    """Show the window until it is closed."""
    app = start()
    window = MainWindow()
    window.show()
    if paths:
        window.open_paths(paths)
    return app.exec()


def _instead_of_aborting(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
    """Qt aborts the process if it can reach no screen, right after this message."""
    if kind == QtMsgType.QtFatalMsg:
        display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
        print(
            f"gammadoctor: The window cannot open: the display ({display}) does not answer, or a "
            f"system library is missing. {INSTALL} `gammadoctor diagnose PATH` needs no window.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(2)

"""Desktop notifications."""

import shutil
from html import escape

from PySide6.QtCore import QProcess, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

_SHOWN_MS = 10_000


def notify(window: QWidget, title: str, message: str) -> None:
    """Through the desktop's own service where there is one; the task bar entry flashes anyway."""
    QApplication.alert(window)
    if program := shutil.which("notify-send"):  # GNOME has no tray. The body may be read as markup.
        QProcess.startDetached(
            program, ["--app-name=gammadoctor", "--", title, escape(message, quote=False)]
        )
    elif QSystemTrayIcon.isSystemTrayAvailable():
        tray = QSystemTrayIcon(window.windowIcon(), window)
        tray.show()
        tray.showMessage(title, message, QSystemTrayIcon.MessageIcon.Critical, _SHOWN_MS)
        QTimer.singleShot(_SHOWN_MS, tray.deleteLater)

"""Puts one of ssh's questions to the user, and hands the answer straight back. Nothing is kept."""

import os
import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from gammadoctor.ui.kit.widgets import STRETCH, button, column, field, label, row


class Question(QDialog):
    def __init__(self, prompt: str) -> None:
        super().__init__()
        self.setWindowTitle("gammadoctor: ssh asks")
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint)
        self.answer = field("Answer")
        # That of a new host key must be typed out, and is no secret.
        is_secret = not re.search(r"\(yes/no", prompt)
        self.answer.setEchoMode(
            QLineEdit.EchoMode.Password if is_secret else QLineEdit.EchoMode.Normal
        )
        self.answer.setVisible(os.environ.get("SSH_ASKPASS_PROMPT") not in ("confirm", "none"))
        self.answer.returnPressed.connect(self.accept)
        buttons = row(STRETCH, button("Cancel", self.reject), button("OK", self.accept, "primary"))
        layout = column(label(prompt.strip(), wrap=True), self.answer, buttons)
        layout.setContentsMargins(16, 16, 16, 16)
        self.setLayout(layout)
        self.setMinimumWidth(520)


def ask(prompt: str) -> int:
    """Print the answer, and return the exit status that ssh expects of an askpass program."""
    _app = QApplication(["gammadoctor"])
    question = Question(prompt)
    if not question.exec():
        return 1
    print(question.answer.text(), flush=True)
    return 0

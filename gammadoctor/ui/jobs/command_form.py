"""The fields that name the user's own training command and its folder."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QLayout, QWidget

from gammadoctor.model.errors import InputError
from gammadoctor.trials import proposal
from gammadoctor.trials.proposal import Proposal
from gammadoctor.ui.kit.widgets import button, field, label, row

_GUARD = "It runs unedited, in a snapshot of the project, and cannot change your files."


class CommandForm(QObject):
    """It only holds text; nothing is run until the user starts it."""

    python_proposed = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent = parent
        self.project = field("Project folder", hint="the folder that you train in")
        self.command = field("Command", hint="python train.py --zones 3")
        self.hint = label(_GUARD, "small", wrap=True)

    def rows(self) -> list[tuple[str, QWidget | QLayout]]:
        choose = button("Choose…", self._choose, "link")
        return [
            ("Project", row((self.project, 1), choose, spacing=2)),
            ("Command", self.command),
            ("", self.hint),
        ]

    def show_proposal(self, found: Proposal) -> None:
        self.project.setText(str(found.project))
        self.command.setText(_joined(found.words))
        origin = "This is a guess: add the arguments that you trained with."
        if found.is_remembered or not found.words:
            origin = (
                "As you last ran it here."
                if found.words
                else "Type the command that you train with."
            )
        self.hint.setText(f"{origin} {_GUARD}")
        if found.python:
            self.python_proposed.emit(found.python)

    def words(self) -> list[str]:
        try:
            words = shlex.split(self.command.text(), posix=os.name == "posix")
        except ValueError as error:
            raise InputError("The command has a quotation mark that is not closed.") from error
        if not words or not self.project.text().strip():
            raise InputError("Give the project's folder, and the command that you train with.")
        return words if os.name == "posix" else [each.strip('"') for each in words]

    def _choose(self) -> None:
        start = self.project.text()
        if folder := QFileDialog.getExistingDirectory(self._parent, "The project's folder", start):
            self.show_proposal(proposal.for_project(Path(folder).resolve()))


def _joined(words: Sequence[str]) -> str:
    return shlex.join(words) if os.name == "posix" else subprocess.list2cmdline(words)

"""The fields that name an environment and a Python, for probing and for training."""

import re

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLayout, QWidget

from gammadoctor import preferences, typed
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import interpreters, processes
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.widgets import button, choice, field, row

_OWN = "The app's own Python"
_PAIR = re.compile(r"(?:^|[\s,;]+)([A-Za-z_]\w*)\s*=")


def pairs(text: str) -> list[tuple[str, str]]:
    """`a=1, b=[2, 3] c="x=y"` as names and the text of their values."""
    masked = re.sub(r"""("[^"]*"|'[^']*')""", lambda quoted: "_" * len(quoted[0]), text)
    found = list(_PAIR.finditer(masked))
    if text[: found[0].start() if found else None].strip():
        raise InputError(f"{text.strip()[:40]!r} is not of the form NAME=VALUE.")
    ends = [each.start() for each in found[1:]] + [len(text)]
    return [
        (each[1], text[each.end() : end].strip(" ,;\n"))
        for each, end in zip(found, ends, strict=False)
    ]


class EnvironmentForm(QObject):
    """It only holds text; nothing is imported until the user starts something."""

    python_changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent = parent
        self.name, self.python = choice("Environment"), choice("Python")
        self.name.setEditable(True)
        self.name.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if edit := self.name.lineEdit():
            edit.setPlaceholderText("Id, module:Id or file.py:factory")
        self.kwargs = field("Environment arguments", hint="name=value, …")
        self.limit = field("Episode limit", hint="the environment's own")
        for path in interpreters.known():
            self.python.addItem(_OWN if path == processes.own_python() else path, path)
        self.python.currentIndexChanged.connect(self.python_changed)
        self._listing = Background(self, self._offer)
        self._listing.run(interpreters.environment_ids)

    def rows(self) -> list[tuple[str, QWidget | QLayout]]:
        return [
            (
                "Environment",
                row((self.name, 1), button("File…", self._choose_file, "link"), spacing=2),
            ),
            ("Arguments", self.kwargs),
            ("Episode limit", self.limit),
            (
                "Python",
                row((self.python, 1), button("Other…", self._choose_python, "link"), spacing=2),
            ),
        ]

    def environment(self) -> Environment:
        return typed.environment(
            self.name.currentText(), pairs(self.kwargs.text()), self.limit.text().strip()
        )

    def remember(self) -> None:
        """Offer this environment first from now on."""
        preferences.add_recent("environments", self.environment().name)

    def set_environment(self, environment: Environment) -> None:
        self.name.setEditText(environment.name)
        self.kwargs.setText(
            ", ".join(f"{name}={value!r}" for name, value in environment.kwargs.items())
        )
        self.limit.setText(str(environment.max_episode_steps or ""))

    def interpreter(self) -> str:
        return str(self.python.currentData())

    def set_interpreter(self, path: str) -> None:
        if self.python.findData(path) < 0:
            self.python.addItem(path, path)
        self.python.setCurrentIndex(self.python.findData(path))

    def _offer(self, names: list[str]) -> None:
        text = self.name.currentText()
        self.name.addItems(list(dict.fromkeys([*preferences.recent("environments"), *names])))
        self.name.setEditText(text)

    def _choose_file(self) -> None:
        if path := QFileDialog.getOpenFileName(
            self._parent, "A file that makes the environment", filter="Python (*.py)"
        )[0]:
            self.name.setEditText(f"{path}:{typed.first_function(path, 'env|make')}")
            self.name.setFocus()

    def _choose_python(self) -> None:
        if path := QFileDialog.getOpenFileName(
            self._parent, "A Python interpreter", options=QFileDialog.Option.DontResolveSymlinks
        )[0]:
            self.set_interpreter(interpreters.named(path))

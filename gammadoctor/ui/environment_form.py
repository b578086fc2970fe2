"""The fields that name an environment and a Python, for probing and for training."""

import re
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QInputDialog, QLayout, QWidget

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


def _pythons_on(host: str) -> tuple[str, list[str]]:
    """List those of a server that can train first."""
    found = interpreters.on_server(host) if host else dict.fromkeys(interpreters.known(), True)
    return host, sorted(found, key=lambda each: not found[each])


class EnvironmentForm(QObject):
    """It only holds text; nothing is imported until the user starts something."""

    python_changed = Signal()
    server_failed = Signal(str)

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
        self.host, self._listed_for = field("Server", hint="this computer; or user@host"), ""
        self.host.editingFinished.connect(self._list_pythons)
        self.finding = Background(self, self._offer_pythons, self._say_why_not)
        self._offer_pythons(("", interpreters.known()))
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
        ]

    def machine_rows(self) -> list[tuple[str, QWidget | QLayout]]:
        other = button("Other…", self._choose_python, "link")
        return [("Run on", self.host), ("Python", row((self.python, 1), other, spacing=2))]

    def server(self) -> str:
        return self.host.text().strip()

    def set_server(self, host: str) -> None:
        self.host.setText(host)
        self._list_pythons()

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
        return str(self.python.currentData() or "") if self._listed_for == self.server() else ""

    def set_interpreter(self, path: str) -> None:
        if self.python.findData(path) < 0:
            self.python.addItem(path, path)
        self.python.setCurrentIndex(self.python.findData(path))

    def propose(self, path: str) -> None:
        """Take a project's own Python, if it is to run on this computer."""
        if not self.server():
            self.set_interpreter(path)

    def _list_pythons(self) -> None:
        if (host := self.server()) != self._listed_for:
            self._listed_for = host
            self.python.clear()
            self.finding.run(partial(_pythons_on, host))

    def _offer_pythons(self, found: tuple[str, list[str]]) -> None:
        host, paths = found
        for path in paths if host == self._listed_for else ():
            if self.python.findData(path) < 0:
                is_own = not host and path == processes.own_python()
                self.python.addItem(_OWN if is_own else path, path)

    def _say_why_not(self, error: Exception) -> None:
        self._listed_for = "\0"  # So that the same name can be tried again.
        if not isinstance(error, InputError):
            raise error
        self.server_failed.emit(str(error))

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
        if self.server():
            asked = "The path of a Python, or of its environment, on the server:"
            if path := QInputDialog.getText(self._parent, "Python", asked)[0].strip():
                self.set_interpreter(path)
        elif path := QFileDialog.getOpenFileName(
            self._parent, "A Python interpreter", options=QFileDialog.Option.DontResolveSymlinks
        )[0]:
            self.set_interpreter(interpreters.named(path))

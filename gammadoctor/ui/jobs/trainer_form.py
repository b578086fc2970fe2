"""Where a job runs: the chosen Python's devices, Slurm, and a new environment if none has SB3."""

import shutil
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QWidget

from gammadoctor import typed
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import interpreters, provision
from gammadoctor.runtime.interpreters import Interpreter
from gammadoctor.runtime.slurm import Cluster
from gammadoctor.ui.environment_form import EnvironmentForm
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.widgets import (
    button,
    choice,
    column,
    field,
    label,
    panel,
    progress_bar,
    row,
    set_tone,
)

_BUILDS = {"torch for this GPU": "auto", "torch for the CPU": "cpu", "the index's torch": "default"}


def _inspected(python: str, host: str) -> tuple[str, Interpreter]:
    return python, interpreters.inspect(interpreters.named(python, host=host), True, host)


class TrainerForm(QObject):
    _line = Signal(str)

    def __init__(self, parent: QWidget, where: EnvironmentForm) -> None:
        super().__init__(parent)
        self._where, self._closed, self.needs_sb3 = where, False, True
        self.device, self.status = choice("Device"), label(kind="small", wrap=True)
        self.create = button("Create a training environment", self._create)
        self.create.setToolTip("Downloads PyTorch and Stable-Baselines3: up to 3 GB.")
        self._build = choice("Build of torch", _BUILDS)
        self._offer = panel(row(self.create, (self._build, 1)))
        self._busy = progress_bar("Installing")
        self._busy.setMaximum(0)
        self.slurm = QCheckBox("Send to Slurm")
        self.slurm.setToolTip(
            "The job folder and the Python must be on a file system that the nodes share."
        )
        self.partition, self.gpus = (
            field("Partition", hint="partition"),
            field("GPUs for each run", hint="GPUs"),
        )
        self.time_limit = field("Time limit", hint="H:MM:SS")
        self.memory = field("Memory for each run", hint="memory")
        self.account, self.qos = field("Account", hint="account"), field("QOS", hint="QOS")
        asked = row(self.gpus, self.memory, self.time_limit)
        self._cluster = panel(column(asked, row(self.partition, self.account, self.qos), spacing=4))
        self._cluster.hide()
        self.slurm.toggled.connect(self._cluster.setVisible)
        self.asking = Background(self, self._show, self._fail)
        self.creating = Background(self, self._created, self._fail)
        self._line.connect(self.status.setText)
        where.python_changed.connect(self.ask)
        where.server_failed.connect(self._say_bad)

    def rows(self) -> list[tuple[str, QWidget | QLayout]]:
        return [
            ("", column(self.status, self._offer, self._busy, spacing=4)),
            ("Device", self.device),
            ("Cluster", column(self.slurm, self._cluster, spacing=4)),
        ]

    def cluster(self) -> Cluster | None:
        if not (self.slurm.isChecked() and self.slurm.isEnabled()):
            return None
        gpus = typed.whole_number(self.gpus.text().strip() or 0, "GPUs", 0, 64)
        edits = self.partition, self.time_limit, self.memory, self.account, self.qos
        partition, *rest = (each.text().strip() for each in edits)
        return Cluster(partition, gpus, *rest)

    def ask(self) -> None:
        """Find out what the chosen Python really has."""
        self._list_devices({})
        self._offer.hide()
        self._busy.hide()
        self._say("Looking for packages and GPUs…", "")
        host = self._where.server()
        self.slurm.setEnabled(bool(host or shutil.which("sbatch")))
        if python := self._where.interpreter():
            self.asking.run(partial(_inspected, python, host))

    def close(self) -> None:
        self._closed = True

    def _show(self, found: tuple[str, Interpreter]) -> None:
        asked, python = found
        if asked != self._where.interpreter():
            return
        try:
            python.require(interpreters.FOR_TRAINING if self.needs_sb3 else ("python",))
        except InputError as error:
            self._fail(error)
            return
        self._list_devices(dict(python.devices))
        gpus = (
            f"{len(python.devices)} GPU{'s' * (len(python.devices) > 1)}"
            if python.devices
            else "no GPU"
        )
        titles = {"stable_baselines3": "Stable-Baselines3", "torch": "torch"}
        has = [
            f"{title} {python.versions[k]}" for k, title in titles.items() if k in python.versions
        ]
        self._say(f"{', '.join([*has, gpus]) if has else 'It has no torch'}.", "")

    def _list_devices(self, devices: dict[str, str]) -> None:
        self.device.clear()
        for name, text in {
            "auto": "the likely faster for this set-up"
            if self.needs_sb3
            else "as the command chooses",
            "cpu": "",
            **devices,
        }.items():
            self.device.addItem(f"{name}: {text}" if text else name, name)

    def _create(self) -> None:
        def on_line(line: str) -> None:
            if self._closed:
                raise InputError("Cancelled.")
            self._line.emit(line[:200])

        self._offer.hide()
        self._busy.show()
        self._say("Starting…", "")
        self.creating.run(partial(provision.create, on_line, _BUILDS[self._build.currentText()]))

    def _created(self, python: str) -> None:
        self._where.set_interpreter(python)
        self.ask()

    def _fail(self, error: Exception) -> None:
        self._busy.hide()
        if not isinstance(error, InputError):
            raise error
        self._offer.setVisible(self.needs_sb3 and not self._where.server())
        self._say_bad(str(error))

    def _say_bad(self, text: str) -> None:
        self._say(text, "bad")

    def _say(self, text: str, tone: str) -> None:
        self.status.setText(text)
        set_tone(self.status, tone)

"""The form that says what to probe."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QFrame, QWidget

from gammadoctor import typed
from gammadoctor.jobs.probing import MOST_EPISODES, MOST_STEPS, Probe
from gammadoctor.ui.environment_form import EnvironmentForm
from gammadoctor.ui.kit.widgets import (
    STRETCH,
    button,
    card,
    column,
    field,
    form,
    label,
    progress_bar,
    row,
)


class ProbeSetup(QFrame):
    start_wanted, cancel_wanted = Signal(), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.where = EnvironmentForm(self)
        self.where.name.setEditText("Pendulum-v1")
        self.episodes, self.seed = field("Episodes", "20"), field("Seed", "0")
        self.max_steps, self.max_seconds = field("Step cap", "20,000"), field("Time cap", "60")
        self.functions = field("Policy functions", hint="file.py:function; …")
        self.checkpoint = field("Checkpoint", hint="an SB3 model.zip")
        self.start = button("Probe", self.start_wanted.emit, "primary")
        self.cancel = button("Cancel", self.cancel_wanted.emit)
        self.progress = progress_bar("Episodes played")
        self.status = label(kind="note", wrap=True)
        fields = form(
            *self.where.rows(),
            ("Episodes", self.episodes),
            ("Seed", self.seed),
            (
                "Cut after",
                row(self.max_steps, label("steps"), self.max_seconds, label("s"), spacing=4),
            ),
        )
        others = form(
            (
                "Function",
                row(self.functions, button("File…", self._choose_function, "link"), spacing=2),
            ),
            (
                "Checkpoint",
                row(self.checkpoint, button("File…", self._choose_checkpoint, "link"), spacing=2),
            ),
        )
        warning = label(
            "Loading a checkpoint runs code in it. Choose only one that you trust.",
            "small",
            wrap=True,
        )
        parts = fields, label("Compare with other policies", "heading"), others, warning
        self._column = column(
            *parts, row((self.start, 1), self.cancel), self.progress, self.status, STRETCH
        )
        card(self._column, self)
        self.setFixedWidth(330)
        for edit in (
            self.where.name.lineEdit(),
            self.where.kwargs,
            self.where.limit,
            self.episodes,
            self.seed,
        ):
            if edit is not None:
                edit.returnPressed.connect(self.start.click)
        self.show_busy(False)

    def probe(self) -> Probe:
        checkpoint = self.checkpoint.text().strip()
        seconds = typed.whole_number(self.max_seconds.text(), "The time cap", 1, 86_400)
        return Probe(
            self.where.environment(),
            self.where.interpreter(),
            typed.whole_number(self.episodes.text(), "Episodes", 1, MOST_EPISODES),
            typed.whole_number(self.seed.text(), "The seed", 0, 2**31),
            [
                typed.reference(each, "The policy")
                for each in self.functions.text().split(";")
                if each.strip()
            ],
            [Path(checkpoint).expanduser()] if checkpoint else [],
            typed.whole_number(self.max_steps.text(), "The step cap", 1, MOST_STEPS),
            seconds,
            hang_seconds=max(15, seconds / 4),
        )

    def add_under_status(self, widget: QWidget) -> None:
        self._column.insertWidget(self._column.count() - 1, widget)

    def show_busy(self, busy: bool) -> None:
        self.start.setEnabled(not busy)
        self.cancel.setVisible(busy)
        self.progress.setVisible(busy)

    def _choose_function(self) -> None:
        if path := QFileDialog.getOpenFileName(
            self, "A file with a function from observation to action", filter="Python (*.py)"
        )[0]:
            named = f"{path}:{typed.first_function(path, 'policy|act')}"
            self.functions.setText("; ".join(filter(None, (self.functions.text().strip(), named))))

    def _choose_checkpoint(self) -> None:
        if path := QFileDialog.getOpenFileName(
            self, "A Stable-Baselines3 model that you trust", filter="Models (*.zip)"
        )[0]:
            self.checkpoint.setText(path)

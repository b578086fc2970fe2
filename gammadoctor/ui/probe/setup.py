"""The form that says what to probe."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFrame, QWidget

from gammadoctor import typed
from gammadoctor.jobs.probing.probe import MOST_EPISODES, MOST_STEPS, Probe
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.trials import proposal
from gammadoctor.ui.environment_form import EnvironmentForm
from gammadoctor.ui.jobs.command_form import CommandForm
from gammadoctor.ui.kit.widgets import (
    STRETCH,
    button,
    card,
    choice,
    column,
    field,
    form,
    label,
    progress_bar,
    row,
)


class ProbeSetup(QFrame):
    start_wanted, cancel_wanted = Signal(), Signal()
    _run: Diagnosis | None

    def __init__(self) -> None:
        super().__init__()
        self.where, self.command = EnvironmentForm(self), CommandForm(self)
        self.source = choice("What to probe", ("An environment", "What your command trains on"))
        self.of_run, self._run = QCheckBox(), None
        self.of_run.setToolTip("Judge it for that run's settings, and add to its diagnosis.")
        self.of_run.hide()
        self.where.name.setEditText("Pendulum-v1")
        self.episodes, self.seed = field("Episodes", "20"), field("Seed", "0")
        self.max_steps, self.max_seconds = field("Step cap", "20,000"), field("Time cap", "60")
        self.functions = field("Policy functions", hint="file.py:function; …")
        self.checkpoint = field("Checkpoint", hint="an SB3 model.zip")
        self.start = button("Probe", self.start_wanted.emit, "primary")
        self.cancel = button("Cancel", self.cancel_wanted.emit)
        self.progress = progress_bar("Episodes played")
        self.status = label(kind="note", wrap=True)
        own, bare = self.command.rows(), self.where.rows()
        self._own_rows = range(1, 1 + len(own))
        self._bare_rows = range(self._own_rows.stop, self._own_rows.stop + len(bare))
        self._fields = form(
            ("Probe", self.source),
            *own,
            *bare,
            *self.where.machine_rows(),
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
            "Loading a checkpoint runs code in it, so choose only one that you trust. Of the "
            "normaliser beside it, only the numbers are read.",
            "small",
            wrap=True,
        )
        parts = (
            self.of_run,
            self._fields,
            label("Compare with other policies", "heading"),
            others,
            warning,
        )
        self._column = column(
            *parts, row((self.start, 1), self.cancel), self.progress, self.status, STRETCH
        )
        card(self._column, self)
        self.setFixedWidth(330)
        for edit in (
            self.where.name.lineEdit(),
            self.where.kwargs,
            self.command.command,
            self.where.limit,
            self.episodes,
            self.seed,
        ):
            if edit is not None:
                edit.returnPressed.connect(self.start.click)
        self.source.currentIndexChanged.connect(self._show_source)
        self.command.python_proposed.connect(self.where.propose)
        self.of_run.toggled.connect(self._take_from_the_run)
        self._show_source()
        self.show_busy(False)

    @property
    def run(self) -> Diagnosis | None:
        """The run that the user says was trained on this environment."""
        return self._run if self.of_run.isChecked() else None

    def offer_run(self, run: Diagnosis | None) -> None:
        if run is None or self._run is None or run.run.key != self._run.run.key:
            self.of_run.setChecked(False)
        self._run = run
        name = self.fontMetrics().elidedText(
            run.run.name if run else "", Qt.TextElideMode.ElideLeft, 150
        )
        self.of_run.setText(f"For the open run, {name.replace('&', '&&')}")
        self.of_run.setVisible(run is not None)

    def probe(self) -> Probe:
        checkpoint = self.checkpoint.text().strip()
        seconds = typed.whole_number(self.max_seconds.text(), "The time cap", 1, 86_400)
        is_own = self.source.currentIndex() == 1
        return Probe(
            None if is_own else self.where.environment(),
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
            command=self.command.words() if is_own else (),
            project=self.command.project.text().strip() if is_own else None,
            host=self.where.server(),
        )

    def add_under_status(self, widget: QWidget) -> None:
        self._column.insertWidget(self._column.count() - 1, widget)

    def show_busy(self, busy: bool) -> None:
        self.start.setEnabled(not busy)
        self.cancel.setVisible(busy)
        self.progress.setVisible(busy)

    def _show_source(self) -> None:
        for number, rows in enumerate((self._bare_rows, self._own_rows)):
            for each in rows:
                self._fields.setRowVisible(each, number == self.source.currentIndex())

    def _take_from_the_run(self) -> None:
        if self.run is None:
            return
        if proposed := proposal.for_run(self.run):
            self.command.show_proposal(proposed)
        named = self.run.settings.get("env")
        self.where.name.setEditText(str(named.value) if named else "")
        self.source.setCurrentIndex(int(bool(proposed) or not named))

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

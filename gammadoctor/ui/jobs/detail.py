"""One job: its verdict or progress, curves, runs with their live diagnoses, and console."""

from PySide6.QtWidgets import QBoxLayout, QTabWidget, QWidget

from gammadoctor.report import trials
from gammadoctor.ui.jobs.monitor import Standing
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.reader import Reader
from gammadoctor.ui.kit.widgets import (
    TextTable,
    card,
    column,
    label,
    progress_bar,
    row,
    set_tone,
    text_box,
)


class JobDetail(QWidget):
    def __init__(self, buttons: QBoxLayout) -> None:
        super().__init__()
        self._shown: Standing | None = None
        self.headline, self._title = (
            label(kind="headline", wrap=True),
            label(kind="note", wrap=True),
        )
        self._bar = progress_bar("Progress")
        self._card = card(
            column(self.headline, self._bar, row((self._title, 1), buttons), spacing=6)
        )
        self.figure, self._sweep = (
            Figure("Training return"),
            [Figure("Return by gamma"), Figure("Fit by gamma")],
        )
        self.arms, self.runs = TextTable("Arms"), TextTable("Runs")
        self.console, self._setup = text_box("Console output", read_only=True), Reader("Set-up")
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Parts of the job")
        for part, name in (
            (self.arms, "Result"),
            (self.runs, "Runs"),
            (self.console, "Console"),
            (card(column(self._setup)), "Set-up"),
        ):
            self.tabs.addTab(part, name)
        self.setLayout(
            column(
                self._card,
                (row((self.figure, 2), *((f, 1) for f in self._sweep)), 4),
                (self.tabs, 3),
            )
        )
        self.runs.itemSelectionChanged.connect(self._show_console)

    def show_job(self, standing: Standing) -> None:
        old, self._shown = self._shown, standing
        now, result, job = standing.progress, standing.result, standing.progress.job
        same = old is not None and old.progress.job.id == job.id
        mark, tone = trials.mark(now, result)
        self.headline.setText(f"{mark}  {trials.headline(now, result)}")
        set_tone(self._card, tone)
        self._title.setText(f"{trials.title(job)}, on {', '.join(job.devices)}")
        self._bar.setVisible(now.active)
        self._bar.setValue(int(1000 * now.share))
        if not (
            same
            and old
            and old.diagnoses == standing.diagnoses
            and old.progress.active == now.active
        ):
            self.figure.show_chart(trials.curves(now, standing.diagnoses), same)
        charts = trials.sweep_charts(result) if result and job.kind == "sweep" else []
        for number, figure in enumerate(self._sweep):
            figure.setVisible(number < len(charts))
            if number < len(charts):
                figure.show_chart(charts[number])
        runs = trials.run_table(now, standing.diagnoses)
        self.runs.fill(runs.header, runs.rows)
        compared = result is not None and job.kind != "train"
        if result is not None and compared:
            table = trials.arm_table(job, result)
            self.arms.fill(table.header, table.rows)
        if not same or compared != self.tabs.isTabVisible(0):
            self.tabs.setTabVisible(0, compared)
            self.tabs.setCurrentIndex(0 if compared else 1)
        self._setup.show_blocks(trials.of_setup(now, result), same)
        self._show_console()

    def _show_console(self) -> None:
        """That of the selected run; else of the one that most needs looking at."""
        if self._shown is None or not self._shown.consoles:
            return
        runs = self._shown.progress.runs
        urgent = min(
            range(len(runs)), key=lambda n: (not runs[n].error, runs[n].state != "running")
        )
        number = self.runs.currentRow() if self.runs.selectedItems() else urgent
        text = (
            f"# {runs[number].arm.name}, seed {runs[number].seed}\n{self._shown.consoles[number]}"
        )
        if text != self.console.toPlainText():
            bar = self.console.verticalScrollBar()
            place = None if bar.value() == bar.maximum() else bar.value()
            self.console.setPlainText(text)
            bar.setValue(bar.maximum() if place is None else place)

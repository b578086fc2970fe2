"""One job: its verdict or progress, curves, runs with their live diagnoses, and console."""

from collections.abc import Sequence

from PySide6.QtWidgets import QApplication, QBoxLayout, QTabWidget, QWidget

from gammadoctor.report import searches, trial_charts, trial_words, trials
from gammadoctor.trials.standing import Standing
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.reader import Reader
from gammadoctor.ui.kit.widgets import (
    STRETCH,
    TextTable,
    button,
    card,
    column,
    label,
    panel,
    progress_bar,
    row,
    set_tone,
    text_box,
)


class JobDetail(QWidget):
    def __init__(self, buttons: QBoxLayout) -> None:
        super().__init__()
        self._shown: Standing | None = None
        self._consoles: Sequence[str] = ()
        self.remarks = label(wrap=True)
        self.headline, self._title = (
            label(kind="headline", wrap=True),
            label(kind="note", wrap=True),
        )
        self._bar = progress_bar("Progress")
        self._card = card(
            column(
                self.headline, self.remarks, self._bar, row((self._title, 1), buttons), spacing=6
            )
        )
        self.figure, self._sweep = (
            Figure("Training return"),
            [Figure("Return by gamma"), Figure("Fit by gamma")],
        )
        self.arms, self.runs = TextTable("Arms"), TextTable("Runs")
        self.tried = TextTable("What the search tried")
        self.console, self._setup = text_box("Console output", read_only=True), Reader("Set-up")
        self.code = text_box("The lines that make the fix permanent", read_only=True)
        copy = button("Copy", lambda: QApplication.clipboard().setText(self.code.toPlainText()))
        self._keeping = panel(row((self.code, 1), column(copy, STRETCH)))
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Parts of the job")
        for part, name in (
            (self.arms, "Result"),
            (self._keeping, "Keep the fix"),
            (self.tried, "What it tried"),
            (self.runs, "Runs"),
            (self.console, "Console"),
            (card(column(self._setup)), "Set-up"),
        ):
            self.tabs.addTab(part, name)
        self.setLayout(
            column(
                self._card,
                (row((self.figure, 4), (self._sweep[0], 4), (self._sweep[1], 3)), 4),
                (self.tabs, 3),
            )
        )
        self.runs.itemSelectionChanged.connect(self._show_console)

    def show_job(self, standing: Standing, consoles: Sequence[str]) -> None:
        self._consoles = consoles if len(consoles) == len(standing.progress.runs) else ()
        old, self._shown = self._shown, standing
        now, result, job = standing.progress, standing.result, standing.progress.job
        same = old is not None and old.progress.job.id == job.id
        mark, tone = trial_words.mark(standing)
        self.headline.setText(f"{mark}  {trial_words.headline(standing)}")
        set_tone(self._card, tone)
        self._title.setText(f"{trial_words.title(job)}, on {', '.join(job.devices)}")
        is_headline = result is not None and result.reproduces is False
        remarks = [
            "" if is_headline else trial_words.reproduction(standing),
            *standing.notes[len(job.notes) :],
        ]
        lines = [*trials.so_far(standing), " ".join(remarks).strip()]
        self.remarks.setText("\n".join(filter(None, lines)))
        self.remarks.setVisible(any(lines))
        self._bar.setVisible(now.active)
        self._bar.setValue(int(1000 * now.share))
        if not (
            same
            and old
            and old.diagnoses == standing.diagnoses
            and (old.progress.active, old.job) == (now.active, job)
        ):
            self.figure.show_chart(trial_charts.curves(standing), same)
        charts = trial_charts.sweep_charts(standing)
        for number, figure in enumerate(self._sweep):
            figure.setVisible(number < len(charts))
            if number < len(charts):
                figure.show_chart(charts[number])
        runs = trials.run_table(standing)
        self.runs.fill(runs.header, runs.rows)
        if job.search:
            tried = searches.table(job)
            self.tried.fill(tried.header, tried.rows)
        self.tabs.setTabVisible(2, job.search is not None)
        compared = trials.is_compared(standing)
        if result is not None and compared:
            table = trials.arm_table(result)
            self.arms.fill(table.header, table.rows)
        arm = trials.to_keep(standing)
        self.tabs.setTabVisible(1, arm is not None)
        if arm and arm.code != self.code.toPlainText():
            self.code.setPlainText(arm.code)
        if not same or compared != self.tabs.isTabVisible(0):
            self.tabs.setTabVisible(0, compared)
            self.tabs.setCurrentIndex(0 if compared else 2 if job.search else 3)
        self._setup.show_blocks(trials.of_setup(standing), same)
        self._show_console()

    def _show_console(self) -> None:
        """That of the selected run; else of the one that most needs looking at."""
        if self._shown is None or not self._consoles:
            return
        runs = self._shown.progress.runs
        urgent = min(
            range(len(runs)), key=lambda n: (not runs[n].error, runs[n].state != "running")
        )
        number = self.runs.currentRow() if self.runs.selectedItems() else urgent
        text = f"# {runs[number].arm.name}, seed {runs[number].seed}\n{self._consoles[number]}"
        if text != self.console.toPlainText():
            bar = self.console.verticalScrollBar()
            place = None if bar.value() == bar.maximum() else bar.value()
            self.console.setPlainText(text)
            bar.setValue(bar.maximum() if place is None else place)

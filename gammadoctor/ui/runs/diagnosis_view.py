"""One run: the verdict first, the evidence under it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from gammadoctor.model.diagnosis import Check, Diagnosis, Span
from gammadoctor.model.run import RunKey
from gammadoctor.report import charts, outline, phrases
from gammadoctor.report.charts import Chart
from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.plot import Plot, link
from gammadoctor.ui.kit.reader import Reader
from gammadoctor.ui.kit.widgets import (
    button,
    card,
    column,
    label,
    row,
    set_tone,
    shrinking,
    tooltip,
)
from gammadoctor.ui.runs.entry import Entry
from gammadoctor.ui.runs.verdict import Verdict

_QUICK_POINTS = 100_000  # A longer run's charts are prepared in the background.


class CheckCard(QFrame):
    """One step of the checklist: its status, its plot, our reading and the classic rule."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self._number, self._code = number, ""
        self._title, self.status = shrinking(label(kind="heading")), label()
        self._shown = shrinking(label(kind="small"))
        self.plot = Plot(f"Plot of checklist step {number}")
        self.evidence, self._rule = label(wrap=True), label(kind="small", wrap=True)
        self._how = button("Copy code to log it", self._copy, "link")
        # Equal heights keep the plots level.
        for text, lines in (
            (self.evidence, 4),
            (self._rule, 2),
        ):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            text.ensurePolished()
            text.setFixedHeight(lines * text.fontMetrics().lineSpacing() + 2)
        self._how.setStyleSheet("font-size: 11px; padding: 0")
        head = (
            row((self._title, 1), self.status, spacing=4),
            row((self._shown, 1), self._how, spacing=4),
        )
        self._shown.setMinimumHeight(self._how.sizeHint().height())
        card(column(*head, (self.plot, 1), self.evidence, self._rule, spacing=2), self)

    def show_check(self, check: Check, chart: Chart, keep_view: bool) -> None:
        self._title.setText(f"{self._number}  {check.title}")
        status = "n/a" if check.status == "not_applicable" else phrases.plain(check.status)
        self.status.setText(f"{phrases.STATUS_MARKS[check.status]} {status}")
        set_tone(self.status, theme.tone(check.status))
        tag = chart.lines[0].label if chart.lines else ""
        self._shown.setText(f"stand-in: {tag}" if chart.title.endswith("(stand-in)") else tag)
        self._shown.setToolTip(tooltip(f"{chart.title}, from {tag}" if tag else ""))
        self.plot.show_chart(chart, keep_view)
        self.evidence.setText(check.evidence)
        self.evidence.setToolTip(tooltip(check.evidence))
        self._rule.setText(f"Classic rule: {check.rule}")
        self._rule.setToolTip(tooltip(check.rule))
        self._code = check.how_to_log
        self._how.setText("How to log it")
        self._how.setVisible(bool(self._code))
        self._how.setToolTip(tooltip(f"Click to copy:\n{self._code}"))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._code)
        self._how.setText("Code copied")


class DiagnosisView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.diagnosis: Diagnosis | None = None
        self._shown: RunKey | None = None
        self._charting = Background(self, self._show)
        self.verdict, self.figure = Verdict(), Figure("Episode return")
        self.evidence = Figure("Evidence")
        self.details = Reader("Findings and fixes")
        self.cards = [CheckCard(number) for number in range(1, 5)]
        self.plots = [self.figure.plot, *(each.plot for each in self.cards), self.evidence.plot]
        link(self.plots)
        self.details.followed.connect(self._zoom_to_finding)
        middle = row(
            (row((self.figure, 1), (self.evidence, 1)), 3), (card(column(self.details)), 2)
        )
        self.setLayout(column(self.verdict, (middle, 5), (row(*((c, 1) for c in self.cards)), 6)))

    def show_entries(self, entries: Sequence[Entry]) -> None:
        """The first of them; the others are for the views that overlay runs."""
        diagnosis = entries[0].diagnosis if entries else None
        if diagnosis is self.diagnosis:
            return
        self.diagnosis = diagnosis
        if diagnosis is None:
            self._shown = None
            for plot in self.plots:
                plot.show_chart(Chart())
        elif diagnosis.run.points > _QUICK_POINTS:
            self.verdict.show_diagnosis(diagnosis, self._shown == diagnosis.run.key)
            self._charting.run(partial(_charted, diagnosis))
        else:
            self._show(_charted(diagnosis))

    def _show(self, charted: tuple[Diagnosis, list[Chart]]) -> None:
        diagnosis, (returns, evidence, *of_checks) = charted
        if diagnosis is not self.diagnosis:
            return
        same, self._shown = self._shown == diagnosis.run.key, diagnosis.run.key
        self.verdict.show_diagnosis(diagnosis, same)
        self.figure.show_chart(returns, same)
        self.evidence.show_chart(evidence, same)
        self.evidence.setVisible(bool(evidence.lines))
        for each, check, chart in zip(self.cards, diagnosis.checklist, of_checks, strict=True):
            each.show_check(check, chart, same)
        ends = [end for plot in self.plots if plot.chart.lines for end in plot.whole]
        for plot in self.plots if ends else ():
            plot.set_whole(min(ends), max(ends))
        self.details.show_blocks(self._blocks(diagnosis), same)

    def zoom_to(self, span: Span) -> None:
        left, right = self.figure.plot.whole
        room = max(0.25 * (span[1] - span[0]), 0.04 * (right - left))
        for plot in self.plots:
            plot.zoom(max(left, span[0] - room), min(right + room / 4, span[1] + room))

    def _zoom_to_finding(self, number: int) -> None:
        if self.diagnosis is not None:
            self.zoom_to(self.diagnosis.findings[number].steps)

    @staticmethod
    def _blocks(diagnosis: Diagnosis) -> list[outline.Block]:
        findings = outline.of_findings(diagnosis.findings, diagnosis.step_unit)
        return [
            *(findings if diagnosis.findings else outline.of_nothing_found(diagnosis)),
            *outline.of_fixes(diagnosis.fixes, diagnosis.trials),
            *outline.of_advice(diagnosis.advice),
            *outline.of_published(diagnosis),
            *outline.of_files(diagnosis),
            *outline.of_notices(diagnosis.notices),
        ]


def _charted(diagnosis: Diagnosis) -> tuple[Diagnosis, list[Chart]]:
    of_checks = (charts.of_check(diagnosis, check) for check in diagnosis.checklist)
    return diagnosis, [
        charts.of_return(diagnosis),
        charts.of_evidence(diagnosis) or Chart(),
        *of_checks,
    ]

"""Several runs on one chart, their seeds grouped, and the settings that set the broken apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from gammadoctor.diagnosis import cohort
from gammadoctor.model.run import Value
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, literal
from gammadoctor.report import overlays, phrases
from gammadoctor.report.charts import Chart, Line
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.widgets import STRETCH, TextTable, choice, column, label, row
from gammadoctor.ui.runs.entry import Entry

_MOST_ROWS = 100


@dataclass(frozen=True)
class _Comparison:
    chart: Chart
    groups: list[list[str]]
    differences: list[list[str]]


class CompareView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: Sequence[Entry] = ()
        self._same = False
        self.signal = choice("Signal", (phrases.title(name) for name in SignalName))
        self.grouped, self.log_y = QCheckBox("Group seeds"), QCheckBox("Log y")
        self.grouped.setChecked(True)
        self._which = label(kind="note")
        self.figure = Figure("Runs compared")
        self.groups, self.differences = (
            TextTable("Configurations"),
            TextTable("Settings that differ"),
        )
        self._differ = label(kind="heading")
        self._comparing = Background(self, self._draw)
        self.signal.setMinimumContentsLength(16)
        tables = row(
            (column(label("Configurations", "heading"), self.groups, spacing=4), 1),
            (column(self._differ, self.differences, spacing=4), 1),
        )
        controls = row(self.signal, self.grouped, self.log_y, STRETCH, self._which, spacing=12)
        self.setLayout(column(controls, (self.figure, 2), (tables, 1)))
        for changed in (self.signal.currentIndexChanged, self.grouped.toggled, self.log_y.toggled):
            changed.connect(self._compare)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        self._same = {entry.key for entry in entries} == {entry.key for entry in self._entries}
        self._entries = sorted(entries, key=lambda entry: entry.name)  # Colours then stay put.
        self._which.setText(
            f"{len(entries):,} runs. Select two or more to narrow it; click a curve to find its "
            "run."
        )
        self._compare()

    def _compare(self) -> None:
        name = list(SignalName)[self.signal.currentIndex()]
        self._comparing.run(
            partial(_compare, self._entries, name, self.grouped.isChecked(), self.log_y.isChecked())
        )

    def _draw(self, result: _Comparison) -> None:
        self.figure.show_chart(result.chart, self._same)
        self.groups.fill(("Name", "Final return", "Seeds"), result.groups[:_MOST_ROWS])
        self.differences.fill(
            ("Setting", "Healthy runs", "Broken runs"), result.differences[:_MOST_ROWS]
        )
        none = "No saved setting differs between healthy and broken runs"
        self._differ.setText("Settings that differ" if result.differences else none)


def _compare(entries: Sequence[Entry], name: SignalName, grouped: bool, log_y: bool) -> _Comparison:
    diagnoses = [entry.diagnosis for entry in entries]
    groups = (
        cohort.groups(diagnoses)
        if grouped
        else [cohort.Group(e.name, [e.diagnosis], False) for e in entries]
    )
    lines: list[Line] = []
    for group in groups:
        having = [each for each in group.members if name in each.signals]
        if having and len(lines) < overlays.MOST_LINES:
            label = group.name if len(group.members) == 1 else f"{group.name} ({_seeds(group)})"
            worst = min(having, key=lambda each: each.severity.rank)
            curves = [each.signals[name].series for each in having]
            lines.append(overlays.of_curves(curves, label, len(lines), worst.run.key))
    title = phrases.title(name)
    if any(line.band for line in lines):
        title += ": mean of the seeds, in a band from the least to the greatest"
    if len(lines) == overlays.MOST_LINES < len(groups):
        title += f" (the first {len(lines)} of {len(groups):,})"
    units = " or ".join(sorted({each.step_unit for each in diagnoses}))
    chart = Chart(title, lines, units, log_y=log_y, empty="None of these runs logs this signal.")
    rows = [
        [
            group.name,
            _final(group),
            _seeds(group) + ", grouped by name" * (group.by_name and len(group.members) > 1),
        ]
        for group in groups
    ]
    differences = [
        [d.setting, _values(d.healthy), _values(d.broken)] for d in cohort.differences(diagnoses)
    ]
    return _Comparison(chart, rows, differences)


def _seeds(group: cohort.Group) -> str:
    if len(group.members) == 1:
        return f"1, {phrases.plain(group.members[0].outcome)}"
    return f"{group.diverged} of {len(group.members)} seeds diverged"


def _final(group: cohort.Group) -> str:
    finals = [each.progress.final for each in group.members if each.progress.final is not None]
    return figure(sum(finals) / len(finals)) if finals else ""


def _values(counts: Counter[Value]) -> str:
    listed = (
        literal(value)[:30] + (f" ×{n}" if n > 1 else "") for value, n in counts.most_common(3)
    )
    return ", ".join(listed) + ", …" * (len(counts) > 3)

"""The list of runs, beside the views of those that are selected."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QItemSelectionModel, Qt, QTimer, Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget

from gammadoctor.model.diagnosis import Diagnosis, Severity
from gammadoctor.model.run import RunKey
from gammadoctor.report import phrases
from gammadoctor.trials.request import Request
from gammadoctor.ui.kit.plot import Plot
from gammadoctor.ui.kit.widgets import column, field, label, panel
from gammadoctor.ui.runs.compare_view import CompareView
from gammadoctor.ui.runs.diagnosis_view import DiagnosisView
from gammadoctor.ui.runs.entry import Entry
from gammadoctor.ui.runs.lists import RunList, Triage
from gammadoctor.ui.runs.scalars_view import ScalarsView
from gammadoctor.ui.runs.settings_view import SettingsView
from gammadoctor.ui.runs.table_model import RunTable

_SELECT = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
_WARNING = Severity.WARNING.rank


class RunsPage(QSplitter):
    """Only the view in front is kept up to date."""

    gammas_entered = Signal(object)  # {RunKey: float | None}

    launch_wanted = Signal(object)  # A Request.

    def __init__(self) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=8)
        self.table = RunTable()
        self.filter = field("Filter runs", hint="Filter by name, verdict, cause")
        self.filter.setClearButtonEnabled(True)
        self.list, self.triage = RunList(self.table), Triage(self.table)
        self.selection = self.list.selectionModel()
        self.triage.setSelectionModel(self.selection)
        self._tally = label(kind="small", wrap=True)
        self.diagnosis, self.compare = DiagnosisView(), CompareView()
        self.scalars, self.settings = ScalarsView(), SettingsView()
        self._views = (self.diagnosis, self.compare, self.scalars, self.settings)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views of the runs")
        self.tabs.addTab(self.diagnosis, "Diagnosis")
        self.tabs.addTab(self.triage, "All runs")
        self.tabs.addTab(self.compare, "Compare")
        self.tabs.addTab(self.scalars, "Scalars")
        self.tabs.addTab(self.settings, "Settings")
        self._nothing = label("No run matches the filter.", "note")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.tabs)
        self._stack.addWidget(self._nothing)
        self.addWidget(panel(column(self.filter, (self.list, 1), self._tally, spacing=6)))
        self.addWidget(self._stack)
        self.setStretchFactor(1, 1)
        self.setSizes([225, 1000])
        self.setContentsMargins(8, 8, 8, 0)

        self._shown: tuple[object, Sequence[Entry]] = (None, ())
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh)
        self.filter.textChanged.connect(self._filter)
        self.selection.selectionChanged.connect(self._changed)
        self.selection.currentRowChanged.connect(self._changed)
        self.tabs.currentChanged.connect(self._refresh)
        self.triage.activated.connect(self.show_diagnosis)
        self.compare.figure.plot.picked.connect(self._find)
        self.scalars.figure.plot.picked.connect(self._find)
        self.diagnosis.verdict.gamma_entered.connect(self._enter_gamma)
        self.diagnosis.verdict.fix.launch_wanted.connect(self._launch)

    def rehearse(self) -> None:
        """Pay for the first layout, and for the fonts of our signs, before a run is waiting."""
        if not self.table.entries:
            self.diagnosis.verdict.headline.setText("".join(phrases.SEVERITY_MARKS.values()))
            self._tally.setText("".join(phrases.STATUS_MARKS.values()) + "━→")
            self.grab()

    def update_runs(self, folders: Mapping[Path, Sequence[Entry]]) -> None:
        self.table.update(folders)
        self._changed()

    def clear(self) -> None:
        self.table.clear()
        self.filter.clear()
        for view in self._views:
            view.show_entries(())
        self._shown = (None, ())

    def select(self, key: RunKey) -> None:
        if self.table.row_of(key) is None:
            self.filter.clear()
        if (row := self.table.row_of(key)) is not None:
            self.selection.setCurrentIndex(self.table.index(row, 0), _SELECT)

    def selected(self) -> list[Entry]:
        """The current run first."""
        current = self.selection.currentIndex().row()
        selection = self.selection.selection()
        parts = [selection.at(number) for number in range(selection.count())]
        rows = {row for part in parts for row in range(part.top(), part.bottom() + 1)}
        return [self.table.rows[row] for row in sorted(rows, key=lambda row: (row != current, row))]

    def to_export(self) -> list[Diagnosis]:
        """The selected runs. On the views of many runs, all that are listed unless several are."""
        entries = self.selected()
        if len(entries) < 2 and self.tabs.currentWidget() in (self.triage, self.compare):
            entries = self.table.rows
        return [entry.diagnosis for entry in entries]

    def show_diagnosis(self) -> None:
        self.tabs.setCurrentWidget(self.diagnosis)

    def front_plot(self) -> Plot | None:
        """The plot that has the focus, else the main one of the view in front."""
        view = self.tabs.currentWidget()
        focused = self.focusWidget()
        if isinstance(focused, Plot) and focused.isVisible():
            return focused
        return (
            view.figure.plot
            if isinstance(view, DiagnosisView | CompareView | ScalarsView)
            else None
        )

    def _filter(self, text: str) -> None:
        self.table.set_filter(text)
        self._changed()

    def _changed(self) -> None:
        self._soon.start()

    def _find(self, key: RunKey) -> None:
        """Among several selected runs, only make it the current one, lest the overlay vanish."""
        row = self.table.row_of(key)
        if row is not None and len(self.selected()) > 1:
            self.selection.setCurrentIndex(
                self.table.index(row, 0), QItemSelectionModel.SelectionFlag.NoUpdate
            )
        else:
            self.select(key)

    def _launch(self, kind: str) -> None:
        if diagnosis := self.diagnosis.diagnosis:
            self.launch_wanted.emit(Request.of(kind, run=diagnosis))

    def _enter_gamma(self, gamma: float | None) -> None:
        self.gammas_entered.emit({entry.key: gamma for entry in self.selected()})

    def _refresh(self) -> None:
        rows, total = self.table.rows, len(self.table.entries)
        if rows and not self.selection.hasSelection():
            self.select(rows[0].key)
        troubled = sum(entry.rank <= _WARNING for entry in rows)
        shown = f"{len(rows):,} of {total:,}" if len(rows) < total else f"{total:,}"
        self._tally.setText(f"{shown} run{'s' * (total != 1)}, {troubled:,} in trouble")
        self._stack.setCurrentWidget(self.tabs if rows else self._nothing)
        view, entries = self.tabs.currentWidget(), self.selected()
        if view is self.compare and len(entries) < 2:
            entries = list(rows)
        if self._shown != (view, entries):
            self._shown = (view, entries)
            for each in self._views:
                if each is view:
                    each.show_entries(entries)

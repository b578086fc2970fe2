"""Any scalar of the selected runs."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QStringListModel, Qt
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QListView, QWidget

from gammadoctor.model.signals import SignalName
from gammadoctor.report import overlays
from gammadoctor.report.charts import Chart
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.widgets import (
    STRETCH,
    choice,
    column,
    field,
    label,
    row,
    slider,
)
from gammadoctor.ui.runs.entry import Entry


class ScalarsView(QWidget):
    """Tags stay chosen while the search, or the selected runs, change."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: Sequence[Entry] = ()
        self._tags: list[str] = []
        self.chosen: list[str] = []
        self._listing, self._keep_view = False, False
        self.search = field("Search tags", hint="Search tags")
        self.search.setClearButtonEnabled(True)
        self._model, self.list = QStringListModel(self), QListView()
        self.list.setModel(self._model)
        self.list.setAccessibleName("Tags")
        self.list.setUniformItemSizes(True)
        self.list.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.smoothing = slider("Smoothing", 100)
        self.smoothing.setFixedWidth(130)
        self.x_axis = choice("Horizontal axis", ("Step", "Wall time"))
        self.log_x, self.log_y = QCheckBox("Log x"), QCheckBox("Log y")
        self.figure = Figure("Scalars")
        self._drawing = Background(self, self._draw)
        controls = row(
            label("Smoothing"),
            self.smoothing,
            STRETCH,
            self.x_axis,
            self.log_x,
            self.log_y,
            spacing=12,
        )
        hint = label("Ctrl-click to put several on the chart.", "small")
        self.setLayout(
            row((column(self.search, self.list, hint), 1), (column(controls, (self.figure, 1)), 3))
        )
        self.search.textChanged.connect(self._list_tags)
        self.list.selectionModel().selectionChanged.connect(self._choose)
        for changed in (self.smoothing.valueChanged, self.log_y.toggled):
            changed.connect(self._replot)
        for changed in (self.x_axis.currentIndexChanged, self.log_x.toggled):
            changed.connect(self._replot_whole)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        same = [entry.key for entry in entries] == [entry.key for entry in self._entries]
        self._entries = entries
        tags = sorted({tag for entry in entries for tag in entry.diagnosis.run.scalars})
        if tags != self._tags:
            self._tags = tags
            if tags and not set(self.chosen) & set(tags):
                signal = entries[0].diagnosis.signals.get(SignalName.RETURN)
                self.chosen = [signal.tag if signal else tags[0]]
            self._list_tags()
        self._replot() if same else self._replot_whole()

    def _list_tags(self) -> None:
        words, chosen = self.search.text().lower().split(), set(self.chosen)
        shown = [
            tag for tag in self._tags if tag in chosen or all(word in tag.lower() for word in words)
        ]
        self._listing = True
        self._model.setStringList(shown)
        selection = QItemSelection()
        for index in (
            self._model.index(number) for number, tag in enumerate(shown) if tag in chosen
        ):
            selection.select(index, index)
        self.list.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        self._listing = False

    def _choose(self) -> None:
        if not self._listing:
            self.chosen = [index.data() for index in self.list.selectionModel().selectedIndexes()]
            self._replot()

    def _replot_whole(self) -> None:
        self._keep_view = False
        self._replot()

    def _replot(self) -> None:
        share = 0.25 * (self.smoothing.value() / 100) ** 2
        axes = overlays.Axes(
            share, self.x_axis.currentIndex() == 1, self.log_x.isChecked(), self.log_y.isChecked()
        )
        runs = [(entry.name, entry.diagnosis.run, entry.key) for entry in self._entries]
        self._drawing.run(
            partial(overlays.of_scalars, runs, [t for t in self.chosen if t in self._tags], axes)
        )

    def _draw(self, chart: Chart) -> None:
        self.figure.show_chart(chart, self._keep_view)
        self._keep_view = not self._drawing.busy or self._keep_view

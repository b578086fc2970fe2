"""Where each setting came from, and which tag was taken for which signal."""

from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Signal
from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from gammadoctor import preferences
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import literal
from gammadoctor.report import phrases
from gammadoctor.ui.kit.widgets import (
    STRETCH,
    TextTable,
    button,
    card,
    choice,
    column,
    label,
    panel,
    row,
    set_tone,
)
from gammadoctor.ui.runs.entry import Entry


class SettingsView(QWidget):
    tags_corrected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._diagnosis: Diagnosis | None = None
        self.table, self._tags = TextTable("Settings"), QStringListModel(self)
        self.choices = {name: choice(f"Tag for {phrases.plain(name)}") for name in SignalName}
        self.sources = {name: label(kind="note") for name in SignalName}
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 4, 0)
        grid.setColumnStretch(1, 1)
        grid.setVerticalSpacing(4)
        for number, (name, box) in enumerate(self.choices.items()):
            box.setModel(self._tags)
            box.activated.connect(self._correct)
            grid.addWidget(label(phrases.title(name)), number, 0)
            grid.addWidget(box, number, 1)
            grid.addWidget(self.sources[name], number, 2)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(panel(column(grid, STRETCH)))
        self._forget = button("Forget my corrections", self._forget_corrections, "link")
        note = label(
            "A correction is remembered for every run with much the same tags.", "small", wrap=True
        )
        signals = card(
            column(row(label("Signals", "heading"), STRETCH, self._forget), note, (scroll, 1))
        )
        self.setLayout(row((self.table, 1), (signals, 1)))

    def show_entries(self, entries: Sequence[Entry]) -> None:
        old, diagnosis = self._diagnosis, entries[0].diagnosis if entries else None
        self._diagnosis = diagnosis
        if diagnosis is None or diagnosis is old:
            return
        rows = [
            (name, literal(s.value), s.source) for name, s in sorted(diagnosis.settings.items())
        ]
        self.table.fill(("Setting", "Value", "From"), rows)
        tags = ["(none)", *sorted(diagnosis.run.scalars)]
        if tags != self._tags.stringList():
            self._tags.setStringList(tags)
        corrected = self._corrections()
        self._forget.setVisible(bool(corrected))
        for name, box in self.choices.items():
            signal = diagnosis.signals.get(name)
            if not box.view().isVisible():
                box.setCurrentIndex(tags.index(signal.tag, 1) if signal else 0)
            guessed = signal is not None and signal.guessed
            self.sources[name].setText(
                "your choice" if name in corrected else "▲ guessed" if guessed else ""
            )
            set_tone(self.sources[name], "warn" if guessed else "")

    def _corrections(self) -> dict[SignalName, str]:
        return (
            preferences.tag_corrections(preferences.read(), self._diagnosis.run.tags)
            if self._diagnosis
            else {}
        )

    def _correct(self, index: int) -> None:
        name, box = next(each for each in self.choices.items() if each[1] is self.sender())
        self._store(self._corrections() | {name: box.itemText(index) if index else ""})

    def _forget_corrections(self) -> None:
        self._store({})

    def _store(self, corrections: dict[SignalName, str]) -> None:
        if self._diagnosis is not None:
            preferences.remember_tag_corrections(self._diagnosis.run.tags, corrections)
            self.tags_corrected.emit()

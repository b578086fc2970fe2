"""Offers the tags that may be the return, where none was found."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from gammadoctor import preferences
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.signals import SignalName
from gammadoctor.ui.kit.widgets import STRETCH, button, label, row, tooltip

_MOST_SHOWN = 4
_WIDEST_TAG = 190  # Pixels.


class Candidates(QWidget):
    """A button for each likely tag. A click is remembered as the Settings tab's choice is."""

    tag_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._tags: tuple[str, ...] = ()
        self._offered: tuple[str, ...] = ()
        self.buttons = [button("", self._choose) for _ in range(_MOST_SHOWN)]
        self.setLayout(row(label("Which tag is the return?"), *self.buttons, STRETCH))

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        self._tags, self._offered = diagnosis.run.tags, diagnosis.candidates
        self.setVisible(bool(diagnosis.candidates))
        for each in self.buttons:
            each.hide()
        for each, tag in zip(self.buttons, diagnosis.candidates, strict=False):
            short = self.fontMetrics().elidedText(tag, Qt.TextElideMode.ElideLeft, _WIDEST_TAG)
            each.setText(short.replace("&", "&&"))
            each.setToolTip(tooltip(f"Judge by {tag}, here and in runs with much the same tags."))
            each.show()

    def _choose(self) -> None:
        number = next(n for n, each in enumerate(self.buttons) if each is self.sender())
        corrections = preferences.tag_corrections(preferences.read(), self._tags)
        corrections[SignalName.RETURN] = self._offered[number]
        preferences.remember_tag_corrections(self._tags, corrections)
        self.tag_chosen.emit()

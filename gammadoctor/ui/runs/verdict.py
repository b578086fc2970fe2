"""The verdict, with the first fix and gamma under it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from gammadoctor.discount.horizon import gamma_from
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.settings import ASSUMED, ENTERED
from gammadoctor.model.words import literal
from gammadoctor.remote import address
from gammadoctor.report import phrases
from gammadoctor.ui.fix_bar import FixBar
from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.widgets import (
    card,
    column,
    field,
    label,
    panel,
    row,
    set_tone,
    shrinking,
    tooltip,
)
from gammadoctor.ui.runs.candidates import Candidates


class Verdict(QFrame):
    gamma_entered = Signal(object)  # A float, or None once the field is emptied.

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.fix = label(kind="headline", wrap=True), FixBar()
        self.gamma = field("Gamma", width=76)
        self.reach, self._origin = shrinking(label(kind="note")), label(kind="note")
        self._origin.setMaximumWidth(420)
        self._gamma_row = panel(row(label("γ"), self.gamma, (self.reach, 1)))
        self.candidates, self.trial = Candidates(), label(wrap=True)
        card(
            column(
                self.headline,
                self.candidates,
                self.fix,
                self.trial,
                row((self._gamma_row, 1), self._origin),
                spacing=6,
            ),
            self,
        )
        self.gamma.textEdited.connect(self._edited)
        self.gamma.returnPressed.connect(self._confirmed)

    def show_diagnosis(self, diagnosis: Diagnosis, same_run: bool) -> None:
        self.headline.setText(
            f"{phrases.SEVERITY_MARKS[diagnosis.severity]}  {phrases.verdict(diagnosis)}"
        )
        set_tone(self, theme.tone(diagnosis.severity))
        self.candidates.show_diagnosis(diagnosis)
        self.fix.show_fixes(diagnosis.fixes, diagnosis.is_firm, phrases.why_search(diagnosis))
        said, is_proven = phrases.trial_of_the_fix(diagnosis)
        self.trial.setText(said)
        self.trial.setVisible(bool(said))
        set_tone(self.trial, "good" if is_proven else "")
        self._origin.setText(phrases.origin(diagnosis))
        self._origin.setToolTip(tooltip(address.shown(diagnosis.run.path)))
        self._gamma_row.setVisible(diagnosis.horizon is not None)
        if diagnosis.horizon is None or (same_run and self.gamma.property("tone") == "bad"):
            return
        gamma = diagnosis.horizon.gamma
        stored = gamma.source not in (ASSUMED, ENTERED)
        self.gamma.setReadOnly(stored)
        self.gamma.setToolTip(
            "The run stores its gamma." if stored else "Type the gamma that this run used."
        )
        self.gamma.setPlaceholderText("" if gamma.known else literal(gamma.value))
        if stored or not (same_run and self.gamma.hasFocus()):
            self.gamma.setText(literal(gamma.value) if gamma.known else "")
        source = (
            f"from {gamma.source}"
            if stored
            else gamma.source
            if gamma.known
            else "assumed: type yours"
        )
        self._say(f"({source}) {phrases.reach(diagnosis)}", "")

    def _edited(self, text: str) -> None:
        if text.strip() not in ("0", "0.", ".", "0,"):  # On the way to 0.99, this is no gamma yet.
            self._enter(text)

    def _enter(self, text: str) -> None:
        try:
            gamma = gamma_from(text) if text.strip() else None
        except InputError as error:
            self._say(str(error), "bad")
        else:
            set_tone(self.gamma, "")
            self.gamma_entered.emit(gamma)

    def _confirmed(self) -> None:
        if not self.gamma.isReadOnly():
            self._enter(self.gamma.text())

    def _say(self, text: str, tone: str) -> None:
        self.reach.setText(text)
        set_tone(self.reach, tone)
        set_tone(self.gamma, tone)

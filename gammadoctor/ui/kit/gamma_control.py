"""A gamma that can be typed, or slid finely near 1."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from gammadoctor.discount.horizon import effective_horizon, gamma_for_horizon, gamma_from
from gammadoctor.model.errors import InputError
from gammadoctor.model.words import nines
from gammadoctor.ui.kit.widgets import column, field, label, number_in, row, set_tone, slider

_TICKS_A_NINE, _MOST_NINES = 100, 4
_END = _TICKS_A_NINE * _MOST_NINES + 10  # The last stretch of the slider stands for γ = 1.


class GammaControl(QWidget):
    """Gamma and the horizon, in steps and in seconds, each of which sets the others."""

    changed = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.value, self._step_seconds = 0.99, 0.0
        self.gamma, self.steps = field("Gamma", width=84), field("Horizon in steps", width=76)
        self.seconds, self._unit = field("Horizon in seconds", width=70), label("s")
        self.slider = slider("Gamma slider", _END, _TICKS_A_NINE // 2)
        self.problem = label(kind="note")
        set_tone(self.problem, "bad")
        line = row(
            label("γ", "heading"),
            self.gamma,
            (self.slider, 1),
            label("Horizon"),
            self.steps,
            label("steps"),
            self.seconds,
            self._unit,
        )
        self.setLayout(column(line, self.problem, spacing=2))
        self.slider.valueChanged.connect(self._slid)
        for each in (self.gamma, self.steps, self.seconds):
            each.textEdited.connect(self._typed)
        self.set_step_seconds(None)

    def set_value(self, gamma: float, source: object = None) -> None:
        """Show it everywhere but in `source`, where the user is working."""
        self.value = gamma
        self._show(source)
        self.changed.emit(gamma)

    def set_step_seconds(self, seconds: float | None) -> None:
        self._step_seconds = seconds or 0.0
        for each in (self.seconds, self._unit):
            each.setVisible(bool(seconds))
        self._show(None)

    def _show(self, source: object) -> None:
        steps = effective_horizon(self.value)
        texts = {
            self.gamma: f"{self.value:.10g}",
            self.steps: f"{steps:.6g}",
            self.seconds: f"{steps * self._step_seconds:.4g}",
        }
        for each, text in texts.items():
            set_tone(each, "")
            if each is not source:
                each.setText(text)
        self.problem.hide()
        if source is not self.slider:
            self.slider.blockSignals(True)
            self.slider.setValue(
                _END if self.value == 1 else round(_TICKS_A_NINE * nines(self.value, _MOST_NINES))
            )
            self.slider.blockSignals(False)

    def _slid(self, place: int) -> None:
        rest = float(f"{10 ** (-place / _TICKS_A_NINE):.2g}")
        self.set_value(
            1.0 if place > _TICKS_A_NINE * _MOST_NINES else round(1 - rest, 10), self.slider
        )

    def _typed(self, text: str) -> None:
        source = self.sender()
        assert isinstance(source, QLineEdit)
        try:
            if source is self.gamma:
                gamma = gamma_from(text)
            else:
                gamma = gamma_for_horizon(
                    (number_in(source) or 0) / (self._step_seconds if source is self.seconds else 1)
                )
        except InputError as error:
            set_tone(source, "bad")
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self.set_value(gamma, source)

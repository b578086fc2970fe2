"""What a gamma means for a task, and which gamma a delay needs."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from gammadoctor.discount.figures import Task
from gammadoctor.discount.horizon import least_gamma
from gammadoctor.model.diagnosis import Horizon
from gammadoctor.model.errors import InputError
from gammadoctor.model.words import gamma_text
from gammadoctor.report import discounting
from gammadoctor.report.outline import Table
from gammadoctor.ui.horizon.contest import Contest
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.gamma_control import GammaControl
from gammadoctor.ui.kit.plot import Plot
from gammadoctor.ui.kit.reader import Reader
from gammadoctor.ui.kit.widgets import button, card, column, field, label, number_in, row, set_tone

_FIELDS = {  # By the task's attribute: the label, and what it holds at first.
    "episode_length": ("Episode length", "1000"),
    "max_reward": ("Largest reward", "1"),
    "gae_lambda": ("GAE λ", "0.95"),
    "dt": ("Step time, s", "0.02"),
    "new_dt": ("New step time, s", ""),
    "delay": ("Reward delay, steps", "200"),
    "weight": ("Weight to keep", "0.1"),
}


class HorizonPage(QWidget):
    sweep_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.gamma, self.task = GammaControl(), Task()
        self.fields = {name: field(text, value) for name, (text, value) in _FIELDS.items()}
        self.answer = label(wrap=True)
        self.use = button("Use that gamma", self._use_needed, "link")
        self.sweep = button("Find the gamma by training…", lambda: self.sweep_wanted.emit(), "link")
        self.table, self.figure, self.contest = Reader("Figures"), Figure("Weights"), Contest()
        self._run: object = None
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for place, (name, edit) in enumerate(self.fields.items()):
            grid.addWidget(label(_FIELDS[name][0], "small"), 0, place)
            grid.addWidget(edit, 1, place)
            edit.textChanged.connect(self._read_task)
        answer = row((self.answer, 1), self.use, self.sweep)
        top = card(column(self.gamma, grid, answer, spacing=6))
        middle = row((card(column(self.table)), 2), (self.figure, 3))
        layout = column(top, (middle, 6), (self.contest, 5))
        layout.setContentsMargins(8, 8, 8, 0)
        self.setLayout(layout)
        self.gamma.changed.connect(self._show)
        self._read_task()

    def follow(self, run: object, horizon: Horizon) -> None:
        """Take gamma and the episode length from the open run, once for each run."""
        if run != self._run and isinstance(horizon.gamma.value, int | float):
            self._run = run
            self.fields["episode_length"].setText(
                f"{horizon.episode_length:.0f}" if horizon.episode_length else ""
            )
            self.gamma.set_value(float(horizon.gamma.value))

    def front_plot(self) -> Plot | None:
        return (
            self.contest.figure.plot
            if self.contest.isAncestorOf(self.focusWidget() or self)
            else self.figure.plot
        )

    def _read_task(self) -> None:
        try:
            self.task = Task(
                **{
                    name: v
                    for name, edit in self.fields.items()
                    if (v := number_in(edit)) is not None
                }
            )
        except InputError as error:
            self._say(str(error), "bad")
            return
        delay, weight = self.task.delay, self.task.weight
        if delay is None:
            self._say("Enter a reward's delay to see which gamma it needs.", "muted")
        else:
            needed = gamma_text(least_gamma(delay, weight))
            self._say(
                f"A reward that comes {delay:,.0f} steps late needs γ ≥ {needed} to keep "
                f"{100 * weight:.3g}% of its worth.",
                "",
            )
        self.gamma.set_step_seconds(self.task.dt)
        self._show(self.gamma.value)

    def _say(self, text: str, tone: str) -> None:
        self.answer.setText(text)
        set_tone(self.answer, tone)
        self.use.setEnabled(not tone)

    def _use_needed(self) -> None:
        self.gamma.set_value(least_gamma(self.task.delay or 0, self.task.weight))

    def _show(self, gamma: float) -> None:
        rows = [(name, value) for name, value, _ in discounting.figure_rows(gamma, self.task)]
        self.table.show_blocks([Table((), rows)], keep_place=True)
        self.figure.show_chart(discounting.weights_chart(gamma, self.task))
        self.contest.set_gamma(gamma)

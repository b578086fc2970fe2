"""The reward-design check: which of the user's reward sequences wins at which gamma."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFileDialog, QWidget

from gammadoctor.discount import trace_text
from gammadoctor.discount.traces import reigns
from gammadoctor.model.errors import InputError
from gammadoctor.model.words import gamma_text, nines
from gammadoctor.report import discounting
from gammadoctor.report.charts import Chart
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.widgets import button, card, choice, column, label, row, set_tone, text_box

EXAMPLES = {
    "Small reward now, or large later": "now: 10\nlater: 0*5, 20",
    "Finish, or farm a proxy reward": "finish: 0*20, 100\nfarm: (0, 0, 0, 2)...",
    "Finish, or stall for an alive bonus": "finish: 0.1*30, 10\nstall: 0.1...",
    "Give up, or pay for every step": "give up: -1*3\nreach the goal: -1*40, 100",
}


class Contest(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.examples = choice("Examples", EXAMPLES)
        self.text = text_box("Reward sequences, one a line")
        self.answer, self.figure = label(wrap=True), Figure("Return against gamma")
        self._gamma, self._chart = 0.99, Chart()
        self.judging = Background(self, self._show, self._fail)
        heading = row(
            label("Which rewards win?", "heading"),
            (self.examples, 1),
            button("Load CSV…", self._load, "link"),
        )
        syntax = label(
            "One sequence a line. 0*5 is five zeros. A last ... repeats the number or (group) "
            "before it for ever.",
            "small",
            wrap=True,
        )
        self.setLayout(
            row((card(column(heading, (self.text, 1), syntax, self.answer)), 2), (self.figure, 3))
        )
        self.examples.textActivated.connect(self._use_example)
        self.text.textChanged.connect(self._judge)
        self._use_example(self.examples.currentText())

    def set_gamma(self, gamma: float) -> None:
        self._gamma, chart = gamma, self._chart
        place = nines(gamma)
        yours = (
            [(place, f"yours, {gamma:g}")] if chart.lines and place <= chart.lines[0].x[-1] else []
        )
        self.figure.show_chart(replace(chart, marks=[*chart.marks, *yours]), keep_view=True)

    def _use_example(self, name: str) -> None:
        self.text.setPlainText(EXAMPLES[name])

    def _load(self) -> None:
        paths = QFileDialog.getOpenFileNames(
            self, "Reward sequences", filter="CSV (*.csv *.tsv *.txt)"
        )[0]
        if paths and self.text.toPlainText() in EXAMPLES.values():
            self.text.clear()
        for path in paths:
            self.text.appendPlainText(path)

    def _judge(self) -> None:
        self.judging.run(partial(_judged, self.text.toPlainText()))

    def _show(self, judged: tuple[list[str], Chart]) -> None:
        sentences, self._chart = judged
        self.answer.setText(
            "\n".join(sentences[:5])
            + f"\n…and {len(sentences) - 5} more ranges." * (len(sentences) > 5)
        )
        set_tone(self.answer, "")
        self.set_gamma(self._gamma)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self._show(([str(error)], Chart("Return against gamma")))
        set_tone(self.answer, "bad")


def _judged(text: str) -> tuple[list[str], Chart]:
    traces = trace_text.pasted(text)
    ranges = reigns(traces)
    crossings = [(reign.high, gamma_text(reign.high)) for reign in ranges[:-1]]
    # A loop's return grows without end toward γ = 1, and would flatten the rest.
    beyond = 0.35 if any(trace.loop.any() for trace in traces) else 1.5
    end = max((nines(gamma) + beyond for gamma, _ in crossings), default=2.5)
    chart = discounting.over_gamma(
        "Return against gamma", discounting.contest_lines(traces, max(end, 1.0)), crossings
    )
    return discounting.winners(traces, ranges), chart

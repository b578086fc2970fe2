"""What a probe found. Everything here follows the gamma control, with nothing played again."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QTabBar, QWidget

from gammadoctor.report import phrases, probes
from gammadoctor.report.charts import Chart
from gammadoctor.report.probe_charts import Charts
from gammadoctor.ui.fix_bar import FixBar
from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.gamma_control import GammaControl
from gammadoctor.ui.kit.reader import Reader
from gammadoctor.ui.kit.widgets import STRETCH, button, card, choice, column, label, row, set_tone

if TYPE_CHECKING:  # It imports Numba.
    from gammadoctor.diagnosis.probe.survey import Survey, Verdict

# By the number of charts: each one's row and column, and how many of each it spans.
_PLACES = {
    2: [(0, 0, 1, 2), (1, 0, 1, 2)],
    3: [(0, 0, 1, 2), (1, 0, 1, 1), (1, 1, 1, 1)],
    4: [(0, 0, 1, 1), (0, 1, 1, 1), (1, 0, 1, 1), (1, 1, 1, 1)],
}


class ProbeResults(QWidget):
    launch_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.survey: Survey | None = None
        self.verdict: Verdict | None = None
        self.headline, self.fix, self.gamma = (
            label(kind="headline", wrap=True),
            FixBar(),
            GammaControl(),
        )
        keeps_room = self.fix.sizePolicy()  # The slider must not jump from under the pointer.
        keeps_room.setRetainSizeWhenHidden(True)
        self.fix.setSizePolicy(keeps_room)
        self.sweep = button("Find the gamma by training…", self._sweep, "link")
        said = row((self.headline, 1), self.sweep)
        self._card = card(column(self.gamma, said, self.fix, spacing=6))
        self.policy = choice("Policy in the plots")
        self.policy.setMinimumWidth(170)
        self.figures = [Figure(f"Probe plot {number + 1}") for number in range(max(_PLACES))]
        self.details = Reader("Findings, fixes and measurements")
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        for number in range(2):
            self._grid.setColumnStretch(number, 1)
            self._grid.setRowStretch(number, 1)
        self._shown = 0
        self.view = QTabBar()
        self.view.setDrawBase(False)
        for name in ("What it pays for", "Scale"):
            self.view.addTab(name)
        self.view.currentChanged.connect(self._judge_again)
        choices = row(self.view, STRETCH, label("Policy"), self.policy)
        plots = column(choices, (self._grid, 1), spacing=4)
        self.setLayout(column(self._card, (row((card(column(self.details)), 4), (plots, 5)), 1)))
        self.gamma.changed.connect(self._judge)
        self.policy.activated.connect(self._show_policy)
        self.fix.launch_wanted.connect(self.launch_wanted)

    def show_survey(self, charts: Charts) -> None:
        survey = self.survey = charts.survey
        self._charts = charts
        self.gamma.set_step_seconds(survey.recording.step_seconds)
        self.policy.clear()
        self.policy.addItems([each.name for each in survey.policies])
        self.policy.setCurrentIndex(survey.policies.index(charts.policy))
        self.details.verticalScrollBar().setValue(0)
        self.gamma.set_value(self.gamma.value if survey.own_gamma is None else survey.own_gamma)

    def _show_policy(self, number: int) -> None:
        if self.survey:
            self._charts = Charts(self.survey, self.survey.policies[number])
            self._judge_again()

    def _judge_again(self) -> None:
        self._judge(self.gamma.value)

    def _sweep(self) -> None:
        self.launch_wanted.emit("sweep")

    def _judge(self, gamma: float) -> None:
        if (survey := self.survey) is None:
            return
        verdict = self.verdict = survey.at(gamma)
        self.headline.setText(f"{phrases.SEVERITY_MARKS[verdict.severity]}  {verdict.headline}")
        set_tone(self._card, theme.tone(verdict.severity))
        self.fix.show_fixes(verdict.fixes)
        policy = self._charts.policy
        now = verdict.random if policy is survey.random else policy.at(gamma, verdict.gae_lambda)
        is_scale = self.view.currentIndex() == 1
        self._show_charts(self._charts.of_scale(now) if is_scale else self._charts.of_returns(now))
        blocks = [
            *probes.of_subject(survey),
            *probes.of_conclusions(verdict),
            *probes.of_gamma(survey),
            *probes.of_policies(survey, gamma),
            *probes.of_terms(survey, [policy], gamma),
            *probes.of_critics([policy], [gamma]),
            *probes.of_measures(policy, now, verdict.gae_lambda),
            *probes.of_checks(survey, verdict),
        ]
        self.details.show_blocks(blocks, keep_place=True)

    def _show_charts(self, charts: Sequence[Chart]) -> None:
        if len(charts) != self._shown:
            self._shown = len(charts)
            for figure, place in zip_longest(self.figures, _PLACES[len(charts)]):
                self._grid.removeWidget(figure)
                if place:
                    self._grid.addWidget(figure, *place)
                figure.setVisible(bool(place))
        for figure, chart in zip(self.figures, charts, strict=False):
            figure.show_chart(chart)

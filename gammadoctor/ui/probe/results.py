"""What a probe found. Everything here follows the gamma control, with nothing played again."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from gammadoctor.report import phrases, probes
from gammadoctor.report.outline import Table
from gammadoctor.ui.fix_bar import FixBar
from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.figure import Figure
from gammadoctor.ui.kit.gamma_control import GammaControl
from gammadoctor.ui.kit.reader import Reader
from gammadoctor.ui.kit.widgets import button, card, column, label, row, set_tone

if TYPE_CHECKING:  # It imports Numba.
    from gammadoctor.diagnosis.probe.survey import Survey, Verdict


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
        names = "Returns", "Value targets", "Normalised rewards", "Advantage spread", "Policies"
        self.figures = [Figure(name) for name in names]
        self.details = Reader("Measurements, findings and fixes")
        grid = QGridLayout()
        grid.setSpacing(8)
        for number, figure in enumerate(self.figures[:4]):
            grid.addWidget(figure, number // 2, number % 2)
            grid.setColumnStretch(number % 2, 1)
            grid.setRowStretch(number // 2, 1)
        side = column((self.figures[4], 1), (card(column(self.details)), 1))
        self.setLayout(column(self._card, (row((grid, 5), (side, 3)), 1)))
        self.gamma.changed.connect(self._judge)
        self.fix.launch_wanted.connect(self.launch_wanted)

    def show_survey(self, survey: "Survey", charts: probes.Charts) -> None:
        self.survey, self._charts = survey, charts
        self.gamma.set_step_seconds(survey.recording.step_seconds)
        self.figures[4].setVisible(len(survey.policies) > 1)
        self._judge(self.gamma.value)

    def _sweep(self) -> None:
        self.launch_wanted.emit("sweep")

    def _judge(self, gamma: float) -> None:
        if self.survey is None:
            return
        verdict = self.verdict = self.survey.at(gamma)
        self.headline.setText(f"{phrases.SEVERITY_MARKS[verdict.severity]}  {verdict.headline}")
        set_tone(self._card, theme.tone(verdict.severity))
        self.fix.show_fixes(verdict.fixes)
        for figure, chart in zip(self.figures, self._charts.at(verdict), strict=False):
            figure.show_chart(chart)
        episodes = self.survey.policies[0].episodes
        facts = Table(
            (f"{len(episodes):,} {episodes.policy} episodes", ""),
            probes.fact_rows(self.survey, verdict),
        )
        self.details.show_blocks(
            [*probes.of_ranking(self.survey), facts, *probes.of_conclusions(self.survey, verdict)],
            keep_place=True,
        )

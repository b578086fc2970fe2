"""Runs a probe in the background and shows what came of it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from gammadoctor.jobs.probing.probe import Probe
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.episodes import PolicyKind
from gammadoctor.model.errors import InputError
from gammadoctor.model.recording import Recording
from gammadoctor.report.probe_charts import Charts
from gammadoctor.trials.request import Request
from gammadoctor.ui.kit import errors
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.plot import Plot
from gammadoctor.ui.kit.widgets import button, label, row, set_tone
from gammadoctor.ui.probe.results import ProbeResults
from gammadoctor.ui.probe.setup import ProbeSetup

_Played = tuple[Recording, Charts | None]


class ProbePage(QWidget):
    launch_wanted = Signal(object)  # A Request.
    probed = Signal()  # Its findings may bear on the open runs.
    _progressed = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.setup, self.results = ProbeSetup(), ProbeResults()
        self._empty = label(
            "Choose an environment, or your own training command, and press Probe.\n\nIt tests "
            "the code, plays random and lazy policies, and shows what the reward\npays for at "
            "every gamma, before you spend any time on training.",
            "note",
        )
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self.results)
        self.traceback = button("Show the traceback", self._show_traceback, "link")
        self.setup.add_under_status(self.traceback)
        self.traceback.hide()
        layout = row(self.setup, (self._stack, 1))
        layout.setContentsMargins(8, 8, 8, 0)
        self.setLayout(layout)
        self.recording: Recording | None = None
        self.playing = Background(self, self.show_played, self._fail)
        self._cancelled, self._python, self._host = False, "", ""
        self.setup.start_wanted.connect(self._start)
        self.setup.where.server_failed.connect(self._say_bad)
        self.setup.cancel_wanted.connect(self.cancel)
        self.results.launch_wanted.connect(self._launch)
        self._progressed.connect(self._show_progress)

    def cancel(self) -> None:
        self._cancelled = True

    def front_plot(self) -> Plot | None:
        focused = self.focusWidget()
        return focused if isinstance(focused, Plot) else self.results.figures[0].plot

    def _start(self) -> None:
        self.traceback.hide()
        try:
            probe = self.setup.probe()
        except InputError as error:
            self._fail(error)
            return
        self._cancelled, self._python, self._host = False, probe.python, probe.host
        if probe.environment:
            self.setup.where.remember()
        self.setup.show_busy(True)
        self._show_progress(0, probe.episodes)
        self.playing.run(partial(self._play, probe, self.setup.run))

    def _play(self, probe: Probe, run: Diagnosis | None) -> _Played:
        from gammadoctor import api

        told = -1

        def keep_going(done: int, total: int) -> bool:
            nonlocal told
            if done != told and not self._cancelled:
                self._progressed.emit(told := done, total)
            return not self._cancelled

        recording, survey = api.probe(probe, run, keep_going)
        if survey is None:
            return recording, None
        models = (each for each in survey.policies if each.episodes.kind == PolicyKind.GREEDY)
        charts = Charts(survey, next(models, survey.random))
        charts.of_returns(survey.at(0.99).random)  # Loads compiled code, off the GUI thread.
        return recording, charts

    def _show_progress(self, done: int, total: int) -> None:
        self.setup.progress.setRange(0, total if done else 0)
        self.setup.progress.setValue(done)
        said = f"{done:,} of {total:,} episodes" if done else "Starting…"
        self._say("Testing its code, and looking for rare rewards…" if done == total else said, "")

    def show_played(self, played: _Played) -> None:
        self.recording, found = played
        self.setup.show_busy(False)
        self.traceback.setVisible(bool(self.recording.details))
        said = " ".join([self.recording.error, *self.recording.notices]).strip()
        steps = sum(len(each.rewards) for each in self.recording.played)
        self._say(
            said or (f"Recorded {steps:,} steps." if found else "Cancelled."),
            "bad" if self.recording.error else "warn" if said else "",
        )
        if found:
            self.results.show_survey(found)
            self.probed.emit()
        self._stack.setCurrentWidget(self.results if found else self._empty)

    def _fail(self, error: Exception) -> None:
        self.setup.show_busy(False)
        if not isinstance(error, InputError):
            raise error
        self._say_bad(str(error))

    def _say_bad(self, text: str) -> None:
        self._say(text, "bad")

    def _say(self, text: str, tone: str) -> None:
        self.setup.status.setText(text)
        set_tone(self.setup.status, tone)

    def _show_traceback(self) -> None:
        if self.recording is not None:
            errors.show_text(self, self.recording.error, self.recording.details)

    def _launch(self, kind: str) -> None:
        verdict, survey = self.results.verdict, self.results.survey
        if verdict is not None and survey is not None:
            trained, is_own = survey.recording.trained, verdict.gamma == survey.own_gamma
            self.launch_wanted.emit(
                Request(
                    kind,
                    command=trained.words,
                    project=trained.project or None,
                    environment=None if trained.words else survey.recording.environment,
                    settings={} if is_own and trained.words else {"gamma": verdict.gamma},
                    offered=verdict.fixes,
                    python=self._python,
                    host=self._host,
                )
            )

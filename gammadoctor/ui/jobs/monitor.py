"""Polls the job store. The window only watches it, so jobs outlive the window."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from gammadoctor.jobs import store
from gammadoctor.model.errors import InputError
from gammadoctor.trials import standing
from gammadoctor.trials.standing import Standing
from gammadoctor.ui.kit.background import Background
from gammadoctor.worker import console

if TYPE_CHECKING:  # It imports Numba.
    from gammadoctor.trials.watching import Watch

POLL_MS = 1000

_Found = tuple[dict[str, Standing], list[str], Sequence[str]]


class Monitor(QObject):
    """Only the job in view has diagnoses, and the `consoles` of its runs."""

    updated = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs: dict[str, Standing] = {}
        self.problems: list[str] = []
        self.in_view = ""
        self.consoles: Sequence[str] = ()
        self._watch: tuple[str, Watch] | None = None
        self._finished: dict[str, Standing] = {}  # These never change again.
        self.looking = Background(self, self._take)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()

    def refresh(self) -> None:
        self.looking.run(partial(self._look, self.in_view))

    def stop(self) -> None:
        self._timer.stop()

    def _look(self, in_view: str) -> _Found:
        found, problems = {}, []
        for job_id in store.ids():
            try:
                found[job_id] = self._in_full(job_id) if job_id == in_view else self._brief(job_id)
            except InputError as error:
                problems.append(str(error))
        runs = found[in_view].progress.runs if in_view in found else ()
        return found, problems, [console.tail(run.folder / "console.log") for run in runs]

    def _brief(self, job_id: str) -> Standing:
        found = self._finished.get(job_id) or standing.of(job_id)
        if found.result:
            self._finished[job_id] = found
        return found

    def _in_full(self, job_id: str) -> Standing:
        from gammadoctor.trials.watching import Watch

        if self._watch is None or self._watch[0] != job_id:
            self._watch = job_id, Watch()
        return standing.of(job_id, self._watch[1])

    def _take(self, found: _Found) -> None:
        if found != (self.jobs, self.problems, self.consoles):
            self.jobs, self.problems, self.consoles = found
            self.updated.emit()

"""Polls the job store. The window only watches it, so jobs outlive the window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from gammadoctor.jobs import processes, progress, results, store
from gammadoctor.jobs.progress import Progress
from gammadoctor.jobs.results import Result
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.ui.kit.background import Background

if TYPE_CHECKING:  # It imports Numba.
    from gammadoctor.jobs.watching import Watch

POLL_MS = 1000


@dataclass(frozen=True)
class Standing:
    """One job. Only the job in view has diagnoses and console output."""

    progress: Progress
    result: Result | None
    diagnoses: Mapping[Path, Diagnosis] = field(default_factory=dict)
    consoles: Sequence[str] = ()


class Monitor(QObject):
    updated = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs: dict[str, Standing] = {}
        self.problems: list[str] = []
        self.in_view = ""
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

    def _look(self, in_view: str) -> tuple[dict[str, Standing], list[str]]:
        found, problems = {}, []
        for job_id in store.ids():
            try:
                found[job_id] = self._finished.get(job_id) or self._brief(job_id)
            except InputError as error:
                problems.append(str(error))
        if in_view in found:
            found[in_view] = self._in_full(found[in_view].progress)
        return found, problems

    def _brief(self, job_id: str) -> Standing:
        now = progress.of_id(job_id)
        standing = Standing(now, results.of(now, {}))
        if now.state == "finished":
            self._finished[job_id] = standing
        return standing

    def _in_full(self, now: Progress) -> Standing:
        from gammadoctor.jobs.watching import Watch

        if self._watch is None or self._watch[0] != now.job.id:
            self._watch = now.job.id, Watch(now.job)
        diagnoses = self._watch[1].refresh()
        consoles = [processes.tail(run.folder / "console.log") for run in now.runs]
        return Standing(now, results.of(now, diagnoses), diagnoses, consoles)

    def _take(self, found: tuple[dict[str, Standing], list[str]]) -> None:
        if found != (self.jobs, self.problems):
            self.jobs, self.problems = found
            self.updated.emit()

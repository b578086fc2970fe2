"""The list of jobs, beside the one in view."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMessageBox, QStackedWidget, QWidget

from gammadoctor.jobs import control, courier
from gammadoctor.jobs.job import Job
from gammadoctor.model.diagnosis import Fix
from gammadoctor.report import trial_words, trials
from gammadoctor.report.saving import save
from gammadoctor.trials import launching, results, scripts, watching
from gammadoctor.trials.request import Request
from gammadoctor.trials.standing import Standing
from gammadoctor.ui import exporting
from gammadoctor.ui.jobs.detail import JobDetail
from gammadoctor.ui.jobs.monitor import Monitor
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.plot import Plot
from gammadoctor.ui.kit.widgets import (
    button,
    column,
    label,
    panel,
    row,
    text_list,
)


def _fetched(job: Job) -> str:
    courier.fetch(job)
    return f"Its models are now in {job.folder}."


class JobsPage(QWidget):
    launch_wanted = Signal(object)  # A Request.
    open_wanted = Signal(object)  # Paths.
    said = Signal(str)

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self._ids: list[str] = []
        self.list = text_list("Jobs")
        self.list.setSpacing(4)
        self.stop = button("Stop", partial(self._do, control.stop))
        self.resume = button("Resume", partial(self._do, control.resume), "primary")
        self.more = button("Try more seeds", partial(self._do, launching.more_seeds), "primary")
        self.train = button("Train the best…", self._train_best, "primary")
        self.remove = button("Delete…", self._confirm_removal)
        self.script = button("Export script…", self._export_script)
        self.diagnose = button("Open its runs", self._open_runs)
        self.fetch = button("Fetch the models", self._fetch)
        self.detail = JobDetail(
            row(
                self.remove,
                self.diagnose,
                self.script,
                self.fetch,
                self.stop,
                self.resume,
                self.more,
                self.train,
            )
        )
        self._empty = label(
            "No jobs yet.\n\nPress “Test this fix” on a diagnosis or a probe, or start one with "
            "“New job”.",
            "note",
        )
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self.detail)
        self._problems = label(kind="small", wrap=True)
        side = panel(
            column(button("New job…", self._new), (self.list, 1), self._problems, spacing=6)
        )
        side.setFixedWidth(260)
        layout = row(side, (self._stack, 1))
        layout.setContentsMargins(8, 8, 8, 0)
        self.setLayout(layout)
        self.list.currentRowChanged.connect(self._picked)
        monitor.updated.connect(self._update)
        self._update()

    def view(self, job_id: str) -> None:
        self._monitor.in_view = job_id
        self._monitor.refresh()
        self._update()

    def front_plot(self) -> Plot | None:
        focused = self.focusWidget()
        return focused if isinstance(focused, Plot) else self.detail.figure.plot

    @property
    def standing(self) -> Standing:
        return self._monitor.jobs[self._monitor.in_view]

    def _picked(self, number: int) -> None:
        if 0 <= number < len(self._ids):
            self.view(self._ids[number])

    def _update(self) -> None:
        monitor = self._monitor
        self._ids = list(monitor.jobs)
        if self._ids and monitor.in_view not in monitor.jobs and not monitor.looking.busy:
            monitor.in_view = self._ids[0]
            monitor.refresh()
        self.list.blockSignals(True)
        while self.list.count() != len(self._ids):
            self.list.addItem("") if self.list.count() < len(self._ids) else self.list.takeItem(0)
        for number, each in enumerate(monitor.jobs.values()):
            now, result = each.progress, each.result
            state = result.verdict if result and now.job.kind == "cure" else trial_words.state(now)
            day = time.strftime("%d %b %H:%M", time.localtime(now.job.created))
            self.list.item(number).setText(
                f"{trial_words.title(now.job)}\n{trial_words.mark(each)[0]} {state} · {day}"
            )
        shown = monitor.in_view in monitor.jobs
        self.list.setCurrentRow(self._ids.index(monitor.in_view) if shown else -1)
        self.list.blockSignals(False)
        self._problems.setText(" ".join(monitor.problems[:2]))
        self._stack.setCurrentWidget(self.detail if shown else self._empty)
        if shown:
            now, result = self.standing.progress, self.standing.result
            self.detail.show_job(self.standing, monitor.consoles)
            self.stop.setVisible(now.active)
            self.stop.setEnabled(now.state != "stopping")
            self.resume.setVisible(now.resumable)
            settled = result is not None and (
                now.job.kind == "sweep" or result.verdict == "improved"
            )
            self.train.setVisible(settled)
            self.remove.setVisible(not now.active or bool(now.away))
            self.fetch.setVisible(bool(now.job.host))
            self.diagnose.setEnabled(bool(self.standing.diagnoses))
            self.more.setVisible(trials.wants_more_seeds(self.standing))
            self.script.setVisible(now.job.command is None and bool(now.job.arms))

    def _do(self, action: Callable[[Job], object]) -> None:
        Background(self, self._done).run(partial(action, self.standing.progress.job))

    def _done(self, made: object) -> None:
        if made and isinstance(made, str):
            self.said.emit(made)
        self.view(made.id if isinstance(made, Job) else self._monitor.in_view)

    def _fetch(self) -> None:
        job = self.standing.progress.job
        self.said.emit(f"Fetching from {job.host}…")
        Background(self, self.said.emit).run(partial(_fetched, job))

    def _new(self) -> None:
        self.launch_wanted.emit(Request())

    def _train_best(self) -> None:
        job = self.standing.progress.job
        arm = results.best_arm(job, self.standing.result)
        request = Request(
            "train",
            offered=[Fix(arm.name, "", "", arm.changes)],
            steps=job.steps or None,
            python=job.python,
            host=job.host,
        )
        if job.command:
            words = [*map("=".join, job.command.variables.items()), *job.command.words]
            own = job.command.base.changes
            project = f"ssh://{job.host}" * job.project_is_there + job.command.project
            request = replace(request, command=words, project=project, settings=own)
        else:
            request = replace(request, environment=job.environment, settings=job.settings)
        self.launch_wanted.emit(request)

    def _open_runs(self) -> None:
        self.open_wanted.emit(
            [path for run in self.standing.progress.runs for path in watching.logs_of(run)]
        )

    def _confirm_removal(self) -> None:
        job = self.standing.progress.job
        question = "Delete this job, with its logs and trained models? This cannot be undone."
        if (
            QMessageBox.question(
                self, "gammadoctor", question, defaultButton=QMessageBox.StandardButton.No
            )
            == QMessageBox.StandardButton.Yes
        ):
            Background(self, self._done).run(partial(control.remove, job.id))

    def _export_script(self) -> None:
        job, arm = (
            self.standing.progress.job,
            results.best_arm(self.standing.progress.job, self.standing.result),
        )
        if path := exporting.ask_where(self, "train.py"):
            save([scripts.training_script(job, arm, job.seeds[0])], path)
            self.said.emit(f"Saved {path}, which repeats {arm.name}, seed {job.seeds[0]}.")

"""The running job, in one line at the foot of every page."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gammadoctor.jobs import control
from gammadoctor.report import trial_words
from gammadoctor.ui.jobs.monitor import Monitor
from gammadoctor.ui.kit.background import Background
from gammadoctor.ui.kit.notify import notify
from gammadoctor.ui.kit.widgets import button, label, progress_bar, row


class JobStrip(QWidget):
    job_wanted = Signal(str)
    run_tried = Signal(object)  # The folder of a run whose job has ended.
    job_ended = Signal(str)  # A sentence on how.

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self._active: list[str] = []
        self.title, self.text = button("", self._show_job, "link"), label(kind="note")
        self._bar = progress_bar("Training", 140)
        self.setLayout(row(self.title, self._bar, self.text, button("Stop", self._stop, "link")))
        self._stopping = Background(self, lambda _: monitor.refresh())
        monitor.updated.connect(self._update)
        self.hide()

    def _update(self) -> None:
        jobs = self._monitor.jobs
        for ended in (
            jobs[each] for each in self._active if each in jobs and not jobs[each].progress.active
        ):
            title, how = (
                trial_words.title(ended.job),
                trial_words.headline(ended),
            )
            self.job_ended.emit(f"{title}. {how}")
            if ended.job.origin:
                self.run_tried.emit(Path(ended.job.origin.path))
            if not self.window().isActiveWindow():
                notify(self.window(), title, how)
        self._active = sorted(name for name, each in jobs.items() if each.progress.active)
        self.setVisible(bool(self._active))
        if self._active:
            now, more = jobs[self._active[0]].progress, len(self._active) - 1
            self.title.setText(trial_words.title(now.job)[:60].replace("&", "&&"))
            self._bar.setValue(int(1000 * now.share))
            self.text.setText(
                f"{trial_words.state(now)} · {', '.join(now.job.devices)}"
                + f" · {more} more" * bool(more)
            )

    def _show_job(self) -> None:
        self.job_wanted.emit(self._active[0])

    def _stop(self) -> None:
        self._stopping.run(partial(control.stop, self._monitor.jobs[self._active[0]].progress.job))

"""Keeps the page of runs in step with the follower: opening, progress, and what to select."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gammadoctor import preferences
from gammadoctor.folders import resource
from gammadoctor.model.diagnosis import Severity
from gammadoctor.remote import address
from gammadoctor.report import phrases
from gammadoctor.ui.kit.widgets import button, label, progress_bar, row
from gammadoctor.ui.runs.entry import Entry
from gammadoctor.ui.runs.follower import ONE_RUN_ONLY, Follower, News

if TYPE_CHECKING:  # It imports pyqtgraph, which the window does not wait for.
    from gammadoctor.ui.runs.page import RunsPage

_MANY = 15  # More runs than this open on the triage table.


class Desk(QWidget):
    """As a widget, it is the progress bar with its Cancel button."""

    filled = Signal()  # The first run has come in.
    problems = Signal(object)
    turned_critical = Signal(object)  # Verdicts.
    _news = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.follower = Follower(self._news.emit)
        self._news.connect(self._take)
        self.opening, self.has_runs = 0, False
        self._picked_for_user: object = None
        self._worst_new: Entry | None = None
        self.progress = progress_bar("Loading", 180)
        self.cancel = button("Cancel", self.follower.cancel, "link")
        self.cancel.setShortcut("Esc")
        self.setLayout(row(label("Reading…", "note"), self.progress, self.cancel))
        self.hide()

    @cached_property
    def page(self) -> "RunsPage":
        from gammadoctor.ui.runs.page import RunsPage

        page = RunsPage()
        page.gammas_entered.connect(self._rediagnose)
        page.settings.tags_corrected.connect(self._rediagnose)
        page.diagnosis.verdict.candidates.tag_chosen.connect(self._rediagnose)
        return page

    def open(self, paths: Sequence[Path]) -> None:
        """Load files and folders in the background, beside the runs that are already open."""
        self.opening += 1
        self._picked_for_user = self._current_key()
        self.progress.setValue(0)
        self.show()
        self.follower.open(paths)

    def reload(self) -> None:
        """Read new bytes now, and the settings files again."""
        self.follower.poll_now()
        self.follower.rediagnose()

    def close_all(self) -> None:
        self.follower.close_all()
        self.opening, self.has_runs, self._worst_new = 0, False, None
        self.hide()
        self.page.clear()

    def _rediagnose(self, gammas: Any = None) -> None:
        self.follower.rediagnose(gammas)

    def _take(self, news: News) -> None:
        if news.era != self.follower.era:
            return
        entries = [entry for each in news.folders.values() for entry in each]
        if entries:
            if not self.opening:
                self._announce(entries)
            elif news.progress is not None or news.opened:
                self._worst_new = min(filter(None, [self._worst_new, *entries]), key=_worst_first)
            self.page.update_runs(news.folders)
            if not self.has_runs:
                self.has_runs = True
                self.page.select(min(entries, key=_worst_first).key)
                self._picked_for_user = self._current_key()
                many = news.expected > _MANY
                self.page.tabs.setCurrentWidget(self.page.triage if many else self.page.diagnosis)
                self.filled.emit()
        elif news.folders and self.has_runs:  # They have gone.
            self.page.update_runs(news.folders)
        if news.unattached:
            self._attach(news.unattached)
        if news.progress is not None:
            self.progress.setValue(int(1000 * news.progress))
        if news.problems:
            self.problems.emit(list(map(address.as_given, news.problems)))
        if news.opened:
            self._opened(news.opened)

    def _attach(self, files: Sequence[Path]) -> None:
        folders = {each.key[0] for each in self.page.selected()} if self.has_runs else set()
        if len(folders) == 1:
            self.follower.attach(folders.pop(), files)
        else:
            self.problems.emit([ONE_RUN_ONLY.format(files[0].name)])

    def _opened(self, paths: Sequence[Path]) -> None:
        self.opening = max(0, self.opening - 1)
        self.setVisible(bool(self.opening))
        new, self._worst_new = self._worst_new, None
        if new and new is not self.page.table.entries.get(new.key):  # It was joined or compared.
            new = min(self.page.table.entries.values(), key=_worst_first, default=None)
        if new and self._current_key() in (self._picked_for_user, None):  # The user chose none.
            self.page.select(new.key)
        if new and len(paths) == 1 and paths[0] != resource("demo"):
            preferences.add_recent("recent", address.shown(paths[0]))

    def _announce(self, entries: Sequence[Entry]) -> None:
        """Tell of runs that have just turned critical by growing, not by an entered gamma."""
        known, turned = self.page.table.entries, []
        for new in (
            entry.diagnosis for entry in entries if entry.diagnosis.severity == Severity.CRITICAL
        ):
            old = known.get(new.run.key)
            if old is None or (
                old.diagnosis.severity != Severity.CRITICAL and old.diagnosis.run is not new.run
            ):
                turned.append(phrases.verdict(new))
        if turned:
            self.turned_critical.emit(turned)

    def _current_key(self) -> object:
        return next((entry.key for entry in self.page.selected()), None) if self.has_runs else None


def _worst_first(entry: Entry) -> int:
    return entry.rank

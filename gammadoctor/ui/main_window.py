"""The window: it collects paths, hands them to the follower, and shows what comes back."""

import contextlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QMainWindow,
    QProgressBar,
    QStackedWidget,
    QWidget,
)

from gammadoctor import preferences
from gammadoctor.folders import resource
from gammadoctor.model.diagnosis import Diagnosis, Severity
from gammadoctor.model.errors import InputError
from gammadoctor.report import phrases
from gammadoctor.report.formats import FORMATS
from gammadoctor.ui import exporting
from gammadoctor.ui.banner import Banner
from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.notify import notify
from gammadoctor.ui.kit.widgets import button, column, panel, row
from gammadoctor.ui.menus import PAGES, Menus
from gammadoctor.ui.runs.entry import Entry
from gammadoctor.ui.runs.follower import Follower, News
from gammadoctor.ui.welcome import Welcome

if (
    TYPE_CHECKING
):  # Pages are imported and built on first use: the window shows before pyqtgraph loads.
    from gammadoctor.ui.runs.page import RunsPage

_MOST_RECENT = 10
_MESSAGE_MS = 8000


class MainWindow(QMainWindow):
    _news = Signal(object)

    def __init__(self) -> None:
        super().__init__(windowTitle="gammadoctor", acceptDrops=True)
        self._stored = preferences.read()
        self.theme_choice = str(self._stored.get("theme", "system"))
        theme.apply(self.theme_choice)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.follower = Follower(self._news.emit)
        self._news.connect(self._take)
        self.opening, self._has_runs, self._page = 0, False, PAGES[0]
        self._picked_for_user: object = None

        self.banner, self.welcome, self.pages = Banner(), Welcome(), QStackedWidget()
        self.pages.addWidget(self.welcome)
        strip = row(self.banner)
        strip.setContentsMargins(8, 0, 8, 0)
        self.setCentralWidget(panel(column((self.pages, 1), strip, spacing=6)))
        self.progress = QProgressBar(maximum=1000, textVisible=False, accessibleName="Loading")
        self.progress.setFixedWidth(180)
        self.cancel = button("Cancel", self.follower.cancel, "link")
        self.cancel.setShortcut("Esc")
        self._loading = panel(row(self.progress, self.cancel))
        self.statusBar().addPermanentWidget(self._loading)
        self._loading.hide()
        self.menus = Menus(self)
        self.welcome.folder_wanted.connect(self.choose_folder)
        self.welcome.demo_wanted.connect(self.open_demo)
        self.welcome.recent_wanted.connect(self.open_recent)
        self.welcome.probe_wanted.connect(self.menus.pages[PAGES.index("Probe")].trigger)
        self.resize(1280, 760)
        self.restoreGeometry(self._layout("window"))
        self.show_page(PAGES[0])

    @cached_property
    def runs(self) -> "RunsPage":
        from gammadoctor.ui.runs.page import RunsPage

        page = RunsPage()
        page.restoreState(self._layout("runs"))
        page.gammas_entered.connect(self._enter_gammas)
        page.settings.tags_corrected.connect(self._rediagnose)
        self.pages.addWidget(page)
        return page

    # Opening

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Load files and folders in the background, beside the runs that are already open."""
        self.opening += 1
        self._picked_for_user = self._current_key()
        self.banner.hide()
        self.progress.setValue(0)
        self._loading.show()
        self.statusBar().showMessage("Reading…")
        self.follower.open(paths)
        self.show_page(PAGES[0])

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self, "Open a run, or a folder of runs", self._last_folder()
        ):
            self.open_paths([Path(folder)])

    def choose_files(self) -> None:
        kinds = "Event files (*tfevents*);;All files (*)"
        if files := QFileDialog.getOpenFileNames(
            self, "Open event files", self._last_folder(), kinds
        )[0]:
            self.open_paths([Path(file) for file in files])

    def open_demo(self) -> None:
        self.open_paths([resource("demo")])

    def open_recent(self, folder: str) -> None:
        self.open_paths([Path(folder)])

    def recent(self) -> list[str]:
        folders = preferences.read().get("recent")
        return (
            [each for each in folders if isinstance(each, str)] if isinstance(folders, list) else []
        )

    def close_runs(self) -> None:
        self.follower.close_all()
        self.opening, self._has_runs = 0, False
        self._loading.hide()
        self.banner.hide()
        self.statusBar().clearMessage()
        self.runs.clear()
        self.show_page(self._page)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(
                Qt.DropAction.CopyAction
            )  # After a move, the source would delete it.
            event.accept()
            self.welcome.highlight(True)

    def dragLeaveEvent(self, _: QDragLeaveEvent) -> None:
        self.welcome.highlight(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.welcome.highlight(False)
        if paths := [
            Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()
        ]:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.open_paths(paths)

    def _take(self, news: News) -> None:
        if news.era != self.follower.era:
            return
        entries = [entry for each in news.folders.values() for entry in each]
        if entries:
            if not self.opening:
                self._announce(entries)
            self.runs.update_runs(news.folders)
            if not self._has_runs:
                self._has_runs = True
                self._picked_for_user = None
                self.show_page(self._page)
        if news.progress is not None:
            self.progress.setValue(int(1000 * news.progress))
        if news.problems:
            self.banner.say(news.problems)
        if self.opening and entries and self._picked_for_user is None:
            self.runs.select(
                self.runs.table.rows[0].key if self.runs.table.rows else entries[0].key
            )
            self._picked_for_user = self._current_key()
        if news.opened:
            self._opened(news.opened)

    def _opened(self, paths: Sequence[Path]) -> None:
        self.opening = max(0, self.opening - 1)
        self._loading.setVisible(bool(self.opening))
        self.statusBar().clearMessage()
        places = [path.parent if path.is_file() else path for path in paths]
        entries = self.runs.table.entries.values() if self._has_runs else ()
        new = [e for e in entries if any(str(e.key[0]).startswith(str(place)) for place in places)]
        if (
            new and self._current_key() == self._picked_for_user
        ):  # The user has chosen none meanwhile.
            self.runs.select(min(new, key=lambda entry: entry.diagnosis.severity.rank).key)
        if new and len(paths) == 1 and paths[0] != resource("demo"):
            recent = list(dict.fromkeys([str(paths[0]), *self.recent()]))
            self._remember("recent", recent[:_MOST_RECENT])

    def _announce(self, entries: Sequence[Entry]) -> None:
        """Tell of runs that have just turned critical by growing, not by an entered gamma."""
        known = self.runs.table.entries
        turned = [
            phrases.verdict(entry.diagnosis)
            for entry in entries
            if entry.diagnosis.severity == Severity.CRITICAL
            and (
                (old := known.get(entry.key)) is None
                or (
                    old.diagnosis.severity != Severity.CRITICAL
                    and old.diagnosis.run is not entry.diagnosis.run
                )
            )
        ]
        if turned:
            self.banner.say(turned, "bad")
            notify(
                self,
                "A run turned critical"
                if len(turned) == 1
                else f"{len(turned)} runs turned critical",
                turned[0],
            )

    def _current_key(self) -> object:
        return next((entry.key for entry in self.runs.selected()), None) if self._has_runs else None

    def _enter_gammas(self, gammas: Any) -> None:
        self.follower.rediagnose(gammas)

    def _rediagnose(self) -> None:
        self.follower.rediagnose()

    # Viewing

    def show_page(self, name: str) -> None:
        self._page = name
        self.menus.pages[PAGES.index(name)].setChecked(True)
        for action in self.menus.for_runs:
            action.setEnabled(self._has_runs)
        page: QWidget = self.welcome
        if name != "Runs" or self._has_runs:
            page = getattr(self, name.lower())
        else:
            self.welcome.show_recent(self.recent())
        self.pages.setCurrentWidget(page)

    def show_view(self, number: int) -> None:
        self.show_page("Runs")
        self.runs.tabs.setCurrentIndex(number)

    def focus_filter(self) -> None:
        self.show_page("Runs")
        self.runs.filter.setFocus()
        self.runs.filter.selectAll()

    def focus_gamma(self) -> None:
        self.show_view(0)
        self.runs.diagnosis.verdict.gamma.setFocus()
        self.runs.diagnosis.verdict.gamma.selectAll()

    def set_live(self, live: bool) -> None:
        self.follower.live = live

    def set_theme(self, choice: str) -> None:
        self.theme_choice = choice
        theme.apply(choice)
        self._remember("theme", choice)

    def _follow_system(self) -> None:
        theme.apply(self.theme_choice)

    # Exporting

    def to_export(self) -> list[Diagnosis]:
        """The selected runs; on the views of all runs, all that are listed unless several are selected."""
        entries = self.runs.selected()
        if len(entries) < 2 and self.runs.tabs.currentWidget() in (
            self.runs.triage,
            self.runs.compare,
        ):
            entries = self.runs.table.rows
        return [entry.diagnosis for entry in entries]

    def export_report(self, kind: str) -> None:
        exporting.export_report(self, kind, self.to_export(), self._say)

    def copy_markdown(self) -> None:
        QApplication.clipboard().setText(FORMATS["markdown"](self.to_export()))
        self._say("Copied as Markdown.")

    def export_figure(self, name: str) -> None:
        page: Any = self.pages.currentWidget()
        plot = None if page is self.welcome else page.front_plot()
        if plot is None or not plot.chart.lines:
            self.banner.say(["This view has no figure to export."])
        elif path := exporting.ask_where(self, name):
            exporting.save_figure(plot.visible_chart(), path)
            self._say(f"Saved {path}")

    def _say(self, message: str) -> None:
        self.statusBar().showMessage(message, _MESSAGE_MS)

    # Remembering

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        QTimer.singleShot(50, self, self._get_ready)

    def _get_ready(self) -> None:
        """Use the seconds before the first drop."""
        self.runs.ensurePolished()
        self.follower.start()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.follower.stop()
        states = {"window": self.saveGeometry(), "runs": self.runs.saveState()}
        self._remember(
            "layout", {name: state.toBase64().toStdString() for name, state in states.items()}
        )
        super().closeEvent(event)

    def _layout(self, name: str) -> QByteArray:
        layout = self._stored.get("layout")
        return QByteArray.fromBase64(
            str(layout.get(name, "")).encode() if isinstance(layout, dict) else b""
        )

    def _last_folder(self) -> str:
        return next((str(Path(each).parent) for each in self.recent()), "")

    def _remember(self, name: str, value: object) -> None:
        with contextlib.suppress(InputError):  # A convenience that is not worth a dialog.
            preferences.write(name, value)

"""The window: it holds the pages, takes drops, and passes requests from one page to another."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QInputDialog,
    QMainWindow,
    QStackedWidget,
    QWidget,
)

from gammadoctor import preferences
from gammadoctor.folders import resource
from gammadoctor.model.errors import InputError
from gammadoctor.remote import address
from gammadoctor.report.formats import FORMATS
from gammadoctor.trials.request import Request
from gammadoctor.ui import exporting
from gammadoctor.ui.banner import Banner
from gammadoctor.ui.jobs.monitor import Monitor
from gammadoctor.ui.jobs.strip import JobStrip
from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.notify import notify
from gammadoctor.ui.kit.widgets import column, panel, row
from gammadoctor.ui.menus import PAGES, Menus
from gammadoctor.ui.runs.desk import Desk
from gammadoctor.ui.welcome import Welcome

# Pages are imported and built on first use: the window shows before pyqtgraph loads.
if TYPE_CHECKING:
    from gammadoctor.ui.horizon.page import HorizonPage
    from gammadoctor.ui.jobs.page import JobsPage
    from gammadoctor.ui.probe.page import ProbePage
    from gammadoctor.ui.runs.page import RunsPage

Page = TypeVar("Page", bound=QWidget)
_MESSAGE_MS = 10_000


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("gammadoctor")
        self.setAcceptDrops(True)
        self._stored = preferences.read()
        self.theme_choice = str(self._stored.get("theme", "system"))
        theme.apply(self.theme_choice)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.desk, self.monitor = Desk(), Monitor(self)
        self.banner, self.welcome, self.pages = Banner(), Welcome(), QStackedWidget()
        self.pages.addWidget(self.welcome)
        foot = row(self.banner)
        foot.setContentsMargins(8, 0, 8, 0)
        self.setCentralWidget(panel(column((self.pages, 1), foot, spacing=6)))
        self.strip = JobStrip(self.monitor)
        for each in (self.strip, self.desk):
            self.statusBar().addPermanentWidget(each)
            each.hide()
        self.menus = Menus(self)

        self.welcome.folder_wanted.connect(self.choose_folder)
        self.welcome.server_wanted.connect(self.choose_server)
        self.welcome.demo_wanted.connect(self.open_demo)
        self.welcome.recent_wanted.connect(self.open_recent)
        self.welcome.probe_wanted.connect(self.menus.pages[PAGES.index("Probe")].trigger)
        self.desk.filled.connect(self._show_again)
        self.desk.problems.connect(self.banner.say)
        self.desk.turned_critical.connect(self._raise_alarm)
        self.strip.job_wanted.connect(self.show_job)
        self.strip.job_ended.connect(self._say)
        self.strip.run_tried.connect(lambda folder: self.desk.follower.diagnose_again(folder))
        self.resize(1280, 760)
        self.restoreGeometry(self._layout("window"))
        self.show_page("Runs")
        QTimer.singleShot(50, self, self._get_ready)

    @cached_property
    def runs(self) -> "RunsPage":
        page = self.desk.page
        page.restoreState(self._layout("runs"))
        page.launch_wanted.connect(self.launch)
        return self._added(page)

    @cached_property
    def probe(self) -> "ProbePage":
        from gammadoctor.ui.probe.page import ProbePage

        page = ProbePage()
        page.probed.connect(self._diagnose_again)
        page.launch_wanted.connect(self.launch)
        return self._added(page)

    @cached_property
    def horizon(self) -> "HorizonPage":
        from gammadoctor.ui.horizon.page import HorizonPage

        page = HorizonPage()
        page.sweep_wanted.connect(self._sweep)
        return self._added(page)

    @cached_property
    def jobs(self) -> "JobsPage":
        from gammadoctor.ui.jobs.page import JobsPage

        page = JobsPage(self.monitor)
        page.launch_wanted.connect(self.launch)
        page.open_wanted.connect(self.open_paths)
        page.said.connect(self._say)
        return self._added(page)

    def _added(self, page: Page) -> Page:
        self.pages.addWidget(page)
        return page

    def _get_ready(self) -> None:
        """Use the seconds before the first drop."""
        self.runs.rehearse()
        self.desk.follower.start()
        self.monitor.refresh()

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.banner.hide()
        self.desk.open(paths)
        self.show_page("Runs")

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self, "Open a run, or a folder of runs", _last_folder()
        ):
            self.open_paths([Path(folder)])

    def choose_files(self) -> None:
        kinds = "Logs (*tfevents* *.csv *.npz *.json *.zip *.tar *.tar.gz *.tgz);;All files (*)"
        files, _ = QFileDialog.getOpenFileNames(self, "Open logs", _last_folder(), kinds)
        if files:
            self.open_paths([Path(file) for file in files])

    def open_demo(self) -> None:
        self.open_paths([resource("demo")])

    def open_recent(self, folder: str) -> None:
        try:
            self.open_paths([address.place(folder)])
        except InputError as error:
            self.banner.say([str(error)])

    def choose_server(self) -> None:
        known = [each for each in preferences.recent("recent") if each.startswith("ssh://")]
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Open logs on a server")
        dialog.setLabelText(
            "The folder's address, such as ssh://gpu1/~/project or ssh://me@host:22/data/runs.\n"
            "Your own SSH configuration and keys are used, and nothing is installed there."
        )
        dialog.setComboBoxItems(known or ["ssh://"])
        dialog.setComboBoxEditable(True)
        dialog.setOkButtonText("Open")
        dialog.textValueSelected.connect(self._open_address)
        dialog.open()

    def _open_address(self, text: str) -> None:
        self.open_recent(address.completed(text))

    def close_runs(self) -> None:
        self.desk.close_all()
        self.banner.hide()
        self._show_again()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            # After a move, the source would delete it.
            event.setDropAction(Qt.DropAction.CopyAction)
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

    def show_page(self, name: str) -> None:
        self._page, has_runs = name, self.desk.has_runs
        self.menus.pages[PAGES.index(name)].setChecked(True)
        for action in self.menus.for_runs:
            action.setEnabled(has_runs)
        if name == "Runs" and not has_runs:
            self.welcome.show_recent(preferences.recent("recent"))
            self.pages.setCurrentWidget(self.welcome)
            return
        for entry in self.runs.selected()[:1] if name == "Horizon" and has_runs else ():
            if entry.diagnosis.horizon is not None:
                self.horizon.follow(entry.key, entry.diagnosis.horizon)
        if name == "Probe":
            selected = self.runs.selected() if has_runs else ()
            self.probe.setup.offer_run(selected[0].diagnosis if selected else None)
        self.pages.setCurrentWidget(getattr(self, name.lower()))
        if name == "Runs":
            self.runs.list.setFocus()

    def _diagnose_again(self) -> None:
        if self.desk.has_runs:
            self.desk.follower.rediagnose()

    def _show_again(self) -> None:
        self.show_page(self._page)

    def show_view(self, number: int) -> None:
        self.show_page("Runs")
        self.runs.tabs.setCurrentIndex(number)

    def show_job(self, job_id: str) -> None:
        self.jobs.view(job_id)
        self.show_page("Jobs")

    def focus_filter(self) -> None:
        self.show_page("Runs")
        self.runs.filter.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def focus_gamma(self) -> None:
        self.show_view(0)
        self.runs.diagnosis.verdict.gamma.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def launch(self, request: Request) -> None:
        from gammadoctor.ui.jobs.launch import LaunchDialog

        dialog = LaunchDialog(self, request)
        dialog.launched.connect(self.show_job)
        dialog.open()

    def _sweep(self) -> None:
        """Offer a sweep of the run that the Horizon page follows, if there is one."""
        runs = [each.diagnosis for each in self.runs.selected()[:1]] if self.desk.has_runs else []
        self.launch(Request("sweep", run=next((each for each in runs if each.horizon), None)))

    def set_theme(self, choice: str) -> None:
        self.theme_choice = choice
        theme.apply(choice)
        preferences.remember("theme", choice)

    def _follow_system(self) -> None:
        theme.apply(self.theme_choice)

    def export_report(self, kind: str) -> None:
        exporting.export_report(self, kind, self.runs.to_export(), self._say)

    def copy_markdown(self) -> None:
        QApplication.clipboard().setText(FORMATS["markdown"](self.runs.to_export()))
        self._say("Copied as Markdown.")

    def export_figure(self, name: str) -> None:
        page: Any = self.pages.currentWidget()
        plot = None if page is self.welcome else page.front_plot()
        if plot is None or not plot.chart.lines:
            self.banner.say(["This view has no figure to export."])
        elif path := exporting.ask_where(self, name):
            exporting.save_figure(plot.visible_chart(), path)
            self._say(f"Saved {path}")

    def _raise_alarm(self, verdicts: Sequence[str]) -> None:
        self.banner.say(verdicts, "bad")
        notify(
            self,
            f"{len(verdicts)} runs turned critical" if verdicts[1:] else "A run turned critical",
            verdicts[0],
        )

    def _say(self, message: str) -> None:
        self.statusBar().showMessage(message, _MESSAGE_MS)

    def closeEvent(self, event: QCloseEvent) -> None:
        if "probe" in vars(self):
            self.probe.cancel()
        self.monitor.stop()
        self.desk.follower.stop()
        states = {"window": self.saveGeometry(), "runs": self.runs.saveState()}
        preferences.remember(
            "layout", {name: state.toBase64().toStdString() for name, state in states.items()}
        )
        super().closeEvent(event)

    def _layout(self, name: str) -> QByteArray:
        layout = self._stored.get("layout")
        return QByteArray.fromBase64(
            str(layout.get(name, "")).encode() if isinstance(layout, dict) else b""
        )


def _last_folder() -> str:
    local = (each for each in preferences.recent("recent") if not each.startswith("ssh://"))
    return next((str(Path(each).parent) for each in local), "")

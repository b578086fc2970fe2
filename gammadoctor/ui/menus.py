"""The menus, the tool bar and every shortcut."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QToolBar, QToolButton

from gammadoctor import __version__, preferences
from gammadoctor.trials.request import Request
from gammadoctor.ui import exporting
from gammadoctor.ui.kit import theme

if TYPE_CHECKING:
    from gammadoctor.ui.main_window import MainWindow

PAGES = ("Runs", "Probe", "Horizon", "Jobs")
_VIEWS = ("Diagnosis", "All runs", "Compare", "Scalars", "Settings")
_PLOT_HELP = """Drag, or press ← and →, to move along the steps.
Scroll, or press + and −, to zoom.
Double-click, or press Home, to see everything.
Point at a curve to read its values; click it to find its run.
Click a finding to zoom to its evidence."""


class Menus:
    """Attributes:
    for_runs: Actions that need an open run.
    """

    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self.for_runs: list[QAction] = []
        bar = window.menuBar()
        file, self.export = bar.addMenu("&File"), QMenu("&Export", window)
        opener = self._add(file, "&Open folder…", window.choose_folder, "Ctrl+O")
        opener.setIconText("Open…")
        self._add(file, "Open event &files…", window.choose_files, "Ctrl+Shift+O")
        self._add(file, "Open on a &server…", window.choose_server, "Ctrl+L")
        self._add(file, "Open the &demo runs", window.open_demo)
        self._recent = file.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        file.addSeparator()
        self._add(file, "&New training job…", partial(window.launch, Request()), "Ctrl+N")
        file.addMenu(self.export)
        self.for_runs.append(self._add(file, "&Close all runs", window.close_runs, "Ctrl+W"))
        file.addSeparator()
        self._add(file, "&Quit", window.close, "Ctrl+Q")
        self._fill_export()
        self._fill_view(bar.addMenu("&View"))
        help_menu = bar.addMenu("&Help")
        self._add(help_menu, "Working with &plots", partial(self._tell, _PLOT_HELP), "F1")
        about = (
            f"gammadoctor {__version__}, under the MIT licence.\nIt uses Qt, through PySide6, "
            "under the LGPL v3."
        )
        self._add(help_menu, "&About", partial(self._tell, about))

        tools = QToolBar("Tools", window, movable=False)
        tools.toggleViewAction().setVisible(False)
        tools.addAction(opener)
        tools.addSeparator()
        tools.addActions(self.pages)
        tools.addSeparator()
        export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setText("Export ▾")
        export.setMenu(self.export)
        tools.addWidget(export)
        window.addToolBar(tools)

    def _fill_export(self) -> None:
        window = self._window
        for number, kind in enumerate(exporting.REPORTS):
            shortcut = "" if number else "Ctrl+E"
            self.for_runs.append(
                self._add(self.export, kind, partial(window.export_report, kind), shortcut)
            )
        self.for_runs.append(
            self._add(self.export, "&Copy as Markdown", window.copy_markdown, "Ctrl+Shift+C")
        )
        self.export.addSeparator()
        self._add(self.export, "Figure as &PNG…", partial(window.export_figure, "figure.png"))
        self._add(self.export, "Figure as SV&G…", partial(window.export_figure, "figure.svg"))

    def _fill_view(self, menu: QMenu) -> None:
        window, pages = self._window, QActionGroup(self._window)
        self.pages = [
            self._add(menu, name, partial(window.show_page, name), f"Ctrl+{number}", pages)
            for number, name in enumerate(PAGES, 1)
        ]
        menu.addSeparator()
        for number, name in enumerate(_VIEWS):
            self.for_runs.append(
                self._add(menu, name, partial(window.show_view, number), f"Alt+{number + 1}")
            )
        self.for_runs.append(self._add(menu, "&Filter runs", window.focus_filter, "Ctrl+F"))
        self.for_runs.append(self._add(menu, "Enter &gamma", window.focus_gamma, "Ctrl+G"))
        menu.addSeparator()
        self.live = menu.addAction("Follow &live runs")
        self.live.setCheckable(True)
        self.live.setChecked(True)
        self.live.toggled.connect(window.desk.follower.set_live)
        self.for_runs.append(self._add(menu, "&Reload now", window.desk.reload, "F5"))
        themes, group = menu.addMenu("&Theme"), QActionGroup(window)
        for name in theme.CHOICES:
            action = self._add(
                themes, name.capitalize(), partial(window.set_theme, name), group=group
            )
            action.setChecked(name == window.theme_choice)

    def _add(
        self,
        menu: QMenu,
        text: str,
        call: Callable[[], object],
        keys: str = "",
        group: QActionGroup | None = None,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: call())
        if group is not None:
            action.setCheckable(True)
            group.addAction(action)
        return action

    def _list_recent(self) -> None:
        self._recent.clear()
        for folder in preferences.recent("recent"):
            self._add(
                self._recent, folder.replace("&", "&&"), partial(self._window.open_recent, folder)
            )
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def _tell(self, text: str) -> None:
        box = QMessageBox(QMessageBox.Icon.NoIcon, "gammadoctor", text, parent=self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

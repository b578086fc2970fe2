"""The first fix in one line, and what can be done with it, or without one."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from gammadoctor.model.diagnosis import Fix
from gammadoctor.report import phrases
from gammadoctor.ui.kit.widgets import button, label, row, set_kind, tooltip


class FixBar(QWidget):
    launch_wanted = Signal(str)  # The kind of job, or "search".

    def __init__(self) -> None:
        super().__init__()
        self._code = ""
        self.text = label(wrap=True)
        self.copy = button("Copy code", self._copy)
        self.train = button("Train with this fix…", self._train)
        self.test = button("Test this fix…", self._test, "primary")
        self.test.setToolTip(
            "Train with and without it on several seeds, and compare the raw return."
        )
        self.search = button("Find a fix…", self._search, "primary")
        self.search.setToolTip("Try changes one after another, and confirm what helps.")
        self.setLayout(row((self.text, 1), self.copy, self.train, self.test, self.search))
        self._reset = QTimer(self, singleShot=True, interval=1500)
        self._reset.timeout.connect(self._unsay)

    def show_fixes(self, fixes: Sequence[Fix], is_firm: bool = True, otherwise: str = "") -> None:
        """Show the first fix.

        Args:
            fixes: Best first.
            is_firm: The cause is known, so that testing its fix is better than searching.
            otherwise: What to say beside the search if there is no fix; empty offers no search.
        """
        self.setVisible(bool(fixes or otherwise))
        has_changes = bool(fixes and fixes[0].changes)
        for each in (self.copy, self.train, self.test):
            each.setVisible(has_changes)
        self.search.setVisible(bool(otherwise))
        set_kind(self.test, "primary" if is_firm or not otherwise else "")
        set_kind(self.search, "" if is_firm else "primary")
        self.text.setText(otherwise)
        if fixes:
            fix = fixes[0]
            what = f"{phrases.diff(fix)}  ({phrases.objective(fix)})" if fix.changes else fix.title
            self.text.setText(f"Fix: {what}")
            self._code = fix.code
            self.copy.setToolTip(tooltip(fix.code))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._code)
        self.copy.setText("Copied")
        self._reset.start()

    def _unsay(self) -> None:
        self.copy.setText("Copy code")

    def _train(self) -> None:
        self.launch_wanted.emit("train")

    def _search(self) -> None:
        self.launch_wanted.emit("search")

    def _test(self) -> None:
        self.launch_wanted.emit("cure")

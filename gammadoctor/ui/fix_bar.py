"""The first fix in one line, and what can be done with it."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from gammadoctor.model.diagnosis import Fix
from gammadoctor.report import phrases
from gammadoctor.ui.kit.widgets import button, label, row, tooltip


class FixBar(QWidget):
    launch_wanted = Signal(str)  # The kind of job.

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
        self.setLayout(row((self.text, 1), self.copy, self.train, self.test))
        self._reset = QTimer(self, singleShot=True, interval=1500)
        self._reset.timeout.connect(self._unsay)

    def show_fixes(self, fixes: Sequence[Fix]) -> None:
        self.setVisible(bool(fixes))
        if fixes:
            fix = fixes[0]
            what = f"{phrases.diff(fix)}  ({phrases.objective(fix)})" if fix.changes else fix.title
            self.text.setText(f"Fix: {what}")
            self._code = fix.code
            self.copy.setToolTip(tooltip(fix.code))
            for each in (self.copy, self.train, self.test):
                each.setVisible(bool(fix.changes))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._code)
        self.copy.setText("Copied")
        self._reset.start()

    def _unsay(self) -> None:
        self.copy.setText("Copy code")

    def _train(self) -> None:
        self.launch_wanted.emit("train")

    def _test(self) -> None:
        self.launch_wanted.emit("cure")

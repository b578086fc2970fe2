"""What the window shows while nothing is open: a drop target."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QWidget

from gammadoctor.folders import resource
from gammadoctor.ui.kit.widgets import STRETCH, button, column, label, row, set_tone, tooltip

_MOST_RECENT = 5


class Welcome(QWidget):
    folder_wanted, demo_wanted, probe_wanted = Signal(), Signal(), Signal()
    server_wanted, recent_wanted = Signal(), Signal(str)

    def __init__(self) -> None:
        super().__init__()
        icon = label()
        icon.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(72, 72))
        texts = (
            icon,
            label("Drop a TensorBoard log here", "title"),
            label("A run's folder, a whole project, a table or an archive.", "note"),
            label("Logs are only read, and nothing leaves this computer.", "note"),
        )
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.demo = button("Open the demo runs", self.demo_wanted.emit)
        self.probe = button("Probe an environment", self.probe_wanted.emit)
        self.server = button("Open on a server…", self.server_wanted.emit)
        opener = button("Open a folder…", self.folder_wanted.emit, "primary")
        self._recent = [button("", self._open_recent, "link") for _ in range(_MOST_RECENT)]
        recent = column(*(row(STRETCH, each, STRETCH) for each in self._recent), spacing=0)
        buttons = row(STRETCH, opener, self.server, self.demo, self.probe, STRETCH)
        buttons.setContentsMargins(0, 14, 0, 14)
        self._target = QFrame()
        self._target.setObjectName("drop")
        self._target.setLayout(column(STRETCH, *texts, buttons, recent, STRETCH))
        layout = column(self._target)
        layout.setContentsMargins(28, 28, 28, 8)
        self.setLayout(layout)

    def show_recent(self, folders: Sequence[str]) -> None:
        for number, each in enumerate(self._recent):
            folder = folders[number] if number < len(folders) else ""
            each.setVisible(bool(folder))
            name = folder if folder.startswith("ssh://") else "/".join(Path(folder).parts[-3:])
            each.setText(name.replace("&", "&&")[-80:])
            each.setToolTip(tooltip(folder))
            each.setProperty("folder", folder)

    def highlight(self, dragging: bool) -> None:
        set_tone(self._target, "accent" if dragging else "")

    def _open_recent(self) -> None:
        self.recent_wanted.emit(self.sender().property("folder"))

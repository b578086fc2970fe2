"""The look, in light and dark."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from gammadoctor.folders import resource
from gammadoctor.model.diagnosis import Severity, Status
from gammadoctor.report.charts import COLOURS


@dataclass(frozen=True)
class Theme:
    """Text colours have a contrast of 4.5 or more on `surface`."""

    window: str
    surface: str
    wash: str
    line: str
    edge: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    bad: str
    warn: str
    good: str
    curves: tuple[str, ...]


# fmt: off
LIGHT = Theme(
    window="#f3f4f6", surface="#ffffff", wash="#eef0f3", line="#e0e3e8", edge="#bcc2cc",
    text="#1b2028", muted="#5d6675", accent="#0b69ab", on_accent="#ffffff", selected="#dfedf8",
    bad="#bd3f00", warn="#8f6400", good="#007a59", curves=COLOURS,
)
DARK = Theme(
    window="#15181d", surface="#1e2229", wash="#292e37", line="#303641", edge="#4c5563",
    text="#e6e9ee", muted="#9aa4b3", accent="#56b4e9", on_accent="#0c1620", selected="#23394b",
    bad="#ff8a56", warn="#f0b93c", good="#3fcfa2",
    curves=("#56b4e9", *COLOURS[1:4], "#3f86d6", *COLOURS[5:]),
)
# fmt: on

CHOICES = ("system", "light", "dark")
TONES: dict[Severity | Status, str] = {
    Severity.CRITICAL: "bad",
    Severity.WARNING: "warn",
    Severity.OK: "good",
    Status.FAIL: "bad",
    Status.WARN: "warn",
    Status.PASS: "good",
}

_applied: list[Theme] = []


def current() -> Theme:
    return _applied[0] if _applied else LIGHT


def tone(level: Severity | Status) -> str:
    """The name of the colour for a severity or a status."""
    return TONES.get(level, "muted")


def colour(name: str, alpha: int = 255) -> QColor:
    """One of the current theme's colours."""
    found = QColor(getattr(current(), name))
    found.setAlpha(alpha)
    return found


def apply(choice: str) -> None:
    """Dress the whole application. Widgets that paint themselves get a style change event."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if choice == "dark" or (choice != "light" and system_is_dark) else LIGHT
    if _applied == [theme]:
        return
    if not _applied:
        app.setStyle("Fusion")
    _applied[:] = [theme]
    palette, role = QPalette(QColor(theme.surface), QColor(theme.window)), QPalette.ColorRole
    for name, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "surface": (role.Base, role.ToolTipBase),
        "wash": (role.AlternateBase,),
        "muted": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on_accent": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, colour(name))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour("muted", 150))
    app.setPalette(palette)
    app.setStyleSheet(
        Template(resource("window.qss").read_text("utf-8")).safe_substitute(asdict(theme))
    )

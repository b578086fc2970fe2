"""Small builders for the pieces that every page uses. Text given to them is never markup."""

import re
from collections.abc import Callable, Iterable, Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QSlider,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from gammadoctor.model.errors import InputError

_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")  # As our own figures are written.

STRETCH = None
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None  # A pair gives its share of room.


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    """`kind` is a name in window.qss: title, headline, heading, note or small."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setObjectName(kind)
    if wrap:
        made.setWordWrap(True)
        made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        made.setMinimumWidth(40)  # A long word must not widen the window.
    return made


def shrinking(made: QLabel) -> QLabel:
    """A one-line label that is cut off rather than widen the window."""
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


def button(text: str, on_click: Callable[[], object], kind: str = "") -> QPushButton:
    """`kind` is primary or link."""
    made = QPushButton(text)
    made.setObjectName(kind)
    made.setAutoDefault(False)
    made.clicked.connect(on_click)
    return made


def field(name: str, text: str = "", hint: str = "", width: int = 0) -> QLineEdit:
    made = QLineEdit(text)
    made.setAccessibleName(name)
    made.setPlaceholderText(hint)
    made.setAcceptDrops(False)  # A folder that is dropped here is meant for the window.
    if width:
        made.setFixedWidth(width)
    return made


def choice(name: str, options: Iterable[str] = ()) -> QComboBox:
    made = QComboBox()
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(12)
    made.addItems(list(options))
    return made


def row(*items: Item, spacing: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, spacing)


def column(*items: Item, spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, spacing)


def panel(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def card(layout: QLayout, frame: QFrame | None = None) -> QFrame:
    frame = frame or QFrame()
    frame.setObjectName("card")
    layout.setContentsMargins(12, 9, 12, 9)
    frame.setLayout(layout)
    return frame


def set_tone(widget: QWidget, tone: str) -> None:
    """Colour a widget through the style sheet."""
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        _restyle(widget)


def set_kind(widget: QWidget, kind: str) -> None:
    """Change the kind that a button was made with."""
    if widget.objectName() != kind:
        widget.setObjectName(kind)
        _restyle(widget)


def _restyle(widget: QWidget) -> None:
    widget.style().unpolish(widget)
    widget.style().polish(widget)
    widget.update()


def tooltip(text: str) -> str:
    """Qt would otherwise guess whether a tooltip is markup."""
    return f"<p>{escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def plain_rows(view: QTableView, name: str) -> None:
    """Make a table read-only, selected by rows, and no trap for the Tab key."""
    view.setAccessibleName(name)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.verticalHeader().hide()
    header = view.horizontalHeader()
    header.setStretchLastSection(True)
    header.setHighlightSections(False)
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)


class TextTable(QTableWidget):
    """A few rows of text."""

    def __init__(self, name: str) -> None:
        super().__init__()
        plain_rows(self, name)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setMaximumSectionSize(380)

    def fill(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.setColumnCount(len(header))
        self.setHorizontalHeaderLabels(list(header))
        self.setRowCount(len(rows))
        for r, cells in enumerate(rows):
            for c, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setToolTip(tooltip(text) if len(text) > 24 else "")
                self.setItem(r, c, item)
        for c in range(len(header) - 1):
            self.setColumnWidth(
                c, max(self.sizeHintForColumn(c), self.horizontalHeader().sectionSizeHint(c)) + 14
            )


def _filled(layout: QBoxLayout, items: Iterable[Item], spacing: int) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        part, share = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, share)
        else:
            layout.addLayout(part, share)
    return layout


def number_in(edit: QLineEdit) -> float | None:
    """What was typed in a field; None if it is empty."""
    text = edit.text().strip()
    try:
        return (
            float(
                text
                if "," not in text
                else text.replace(",", "" if _GROUPED.fullmatch(text) else ".")
            )
            if text
            else None
        )
    except ValueError:
        raise InputError(f"{edit.accessibleName()} is {text!r} but must be a number.") from None


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    made = QFormLayout()
    made.setContentsMargins(0, 0, 0, 0)
    made.setVerticalSpacing(6)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for text, part in rows:
        made.addRow(label(text), part)
    return made


def text_box(name: str, text: str = "", hint: str = "", read_only: bool = False) -> QPlainTextEdit:
    """Several lines of fixed-width text."""
    made = QPlainTextEdit(text, readOnly=read_only, tabChangesFocus=True, placeholderText=hint)
    made.setAccessibleName(name)
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPixelSize(12)
    made.setFont(font)
    return made


def progress_bar(name: str, width: int = 0) -> QProgressBar:
    """Counts thousandths."""
    made = QProgressBar(maximum=1000, textVisible=False)
    made.setAccessibleName(name)
    if width:
        made.setFixedWidth(width)
    return made


def slider(name: str, most: int, page: int = 10) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setAccessibleName(name)
    made.setMaximum(most)
    made.setPageStep(page)
    return made


def text_list(name: str) -> QListWidget:
    made = QListWidget()
    made.setAccessibleName(name)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return made

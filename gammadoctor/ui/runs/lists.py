"""The two views of the open runs: a narrow list, and the triage table."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.widgets import plain_rows
from gammadoctor.ui.runs.entry import Entry
from gammadoctor.ui.runs.table_model import COLUMNS, SPARK, VERDICT, Index, RunTable


def _draw_spark(painter: QPainter, area: QRectF, entry: Entry) -> None:
    if len(entry.spark) < 2:
        return
    step, left, bottom, height = (
        area.width() / (len(entry.spark) - 1),
        area.left(),
        area.bottom(),
        area.height(),
    )
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(theme.colour(theme.tone(entry.diagnosis.severity)), 1))
    painter.drawPolyline(
        QPolygonF(
            [QPointF(left + n * step, bottom - y * height) for n, y in enumerate(entry.spark)]
        )
    )
    painter.restore()


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: QTableView, table: RunTable) -> None:
        super().__init__(view)
        self.table = table


class _Cell(_Delegate):
    """Qt's own delegate asks Python for seven roles of every cell, which shows while loading."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, column = self.table.rows[index.row()], index.column()
        area = QRectF(option.rect).adjusted(4, 5, -6, -5)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.colour("selected"))
        if column == SPARK:
            area.setWidth(min(area.width(), 180))
            _draw_spark(painter, area, entry)
        elif text := COLUMNS[column].text(entry):
            painter.setPen(
                theme.colour(theme.tone(entry.diagnosis.severity) if column == VERDICT else "text")
            )
            text = option.fontMetrics.elidedText(
                text, Qt.TextElideMode.ElideMiddle, int(area.width())
            )
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class _Summary(_Delegate):
    """The name, with the verdict under it and the return's shape beside that."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, metrics = self.table.rows[index.row()], option.fontMetrics
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.colour("selected"))
        area = QRectF(option.rect).adjusted(10, 5, -8, -5)
        lower = area.adjusted(0, area.height() / 2, 0, 0)
        painter.setPen(theme.colour("text"))
        name = metrics.elidedText(entry.name, Qt.TextElideMode.ElideMiddle, int(area.width()))
        painter.drawText(area, Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextSingleLine, name)
        verdict = COLUMNS[VERDICT].text(entry)
        painter.setPen(theme.colour(theme.tone(entry.diagnosis.severity)))
        painter.drawText(lower, Qt.AlignmentFlag.AlignBottom, verdict)
        _draw_spark(painter, lower.adjusted(lower.width() - 60, 3, 0, -1), entry)

    def sizeHint(self, option: QStyleOptionViewItem, _: Index) -> QSize:
        return QSize(120, 2 * option.fontMetrics.height() + 12)


class RunList(QTableView):
    """A table's first column, so that it can share the triage table's selection of whole rows."""

    def __init__(self, table: RunTable) -> None:
        super().__init__()
        self.setModel(table)
        plain_rows(self, "Runs")
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setItemDelegate(_Summary(self, table))
        self.horizontalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 14)
        for column in range(1, len(COLUMNS)):
            self.hideColumn(column)


class Triage(QTableView):
    """Every run, worst first."""

    def __init__(self, table: RunTable) -> None:
        super().__init__()
        self.setModel(table)
        plain_rows(self, "All runs")
        self.setItemDelegate(_Cell(self, table))
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        header = self.horizontalHeader()
        for number, column in enumerate(COLUMNS):
            self.setColumnWidth(number, column.width)
        header.setSortIndicator(VERDICT, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

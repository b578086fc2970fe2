"""What a plot paints under and over its curves.

Painted directly, these cost a fraction of what pyqtgraph's axes and line items do in each frame.
"""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from gammadoctor.report.charts import Chart
from gammadoctor.report.scales import on_log_axis, x_ticks, y_ticks
from gammadoctor.ui.kit import theme

_MOST_MARKS = 60


def draw_grid(painter: QPainter, chart: Chart, view: pg.ViewBox) -> None:
    """The grid and its numbers, in the margins around the view."""
    area, ((left, right), (low, high)) = view.sceneBoundingRect(), view.viewRange()
    for value, text in y_ticks(chart, low, high, area.height() / 30):
        y = area.bottom() - (value - low) / (high - low) * area.height()
        painter.setPen(theme.colour("line"))
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        painter.setPen(theme.colour("muted"))
        align = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRectF(-40, y - 8, area.left() + 35, 16), align, text)
    free = 0.0
    painter.setPen(theme.colour("muted"))
    for value, text in x_ticks(chart, left, right, area.width() / 65):
        x = area.left() + (value - left) / (right - left) * area.width()
        width = painter.fontMetrics().horizontalAdvance(text)
        if free <= (start := min(x - width / 2, area.right() - width)):
            painter.drawText(QPointF(start, area.bottom() + 13), text)
            free = start + width + 8


def draw_marks(painter: QPainter, chart: Chart, view: pg.ViewBox, cursor: float | None) -> None:
    """The shade, the labelled marks, and the crosshair at the pixel `cursor`."""
    area = view.sceneBoundingRect()

    def pixel(x: float) -> float:
        x = float(on_log_axis(np.array([x]))[0]) if chart.log_x else x
        return float(np.clip(view.mapViewToScene(QPointF(x, 0)).x(), -1e4, 1e5))

    painter.setClipRect(area)
    if chart.shade:
        start, end = map(pixel, chart.shade)
        shaded = QRectF(start - 1, area.top(), end - start + 3, area.height())
        painter.fillRect(shaded, theme.colour("bad", 30))
    free = area.left()
    painter.setPen(pg.mkPen(theme.colour("muted"), style=Qt.PenStyle.DotLine))
    for x, text in [(pixel(x), text) for x, text in sorted(chart.marks)[:_MOST_MARKS]]:
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        width = painter.fontMetrics().horizontalAdvance(text) + 8
        start = x - width if x + width > area.right() else x
        if start >= free:
            painter.drawText(QPointF(start + 4, area.top() + 12), text)
            free = start + width
    if cursor is not None:
        painter.setPen(theme.colour("muted", 130))
        painter.drawLine(QPointF(cursor, area.top()), QPointF(cursor, area.bottom()))

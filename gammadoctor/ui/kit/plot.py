"""Draws a chart. Drag or scroll to move along x; y always fits what is in view."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsView, QToolTip

from gammadoctor.model.words import figure
from gammadoctor.report import charts
from gammadoctor.report.charts import Chart, Style
from gammadoctor.ui.kit import paper, theme
from gammadoctor.ui.kit.trace import Trace

_MARGINS = 46, 3, -2, -17
_MOST_READ_OUT = 8
_CLICK_PIXELS = 12
_KEYS = {  # Shift and scale of the view.
    Qt.Key.Key_Left: (-0.2, 1.0),
    Qt.Key.Key_Right: (0.2, 1.0),
    Qt.Key.Key_Plus: (0.0, 0.5),
    Qt.Key.Key_Equal: (0.0, 0.5),
    Qt.Key.Key_Minus: (0.0, 2.0),
}


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """No spike and no NaN is hidden at any zoom; see `report.thinning`."""

    picked = Signal(object)  # The key of a line that was clicked.
    moved = Signal(float, float)  # The user changed the range of x.

    def __init__(self, name: str) -> None:
        self.traces: list[Trace] = []
        self.chart = Chart()
        self._ready = False
        super().__init__()
        self.view = pg.ViewBox(enableMenu=False)
        self.addItem(self.view)
        self._whole, self._zoomed = (0.0, 1.0), False
        self._cursor: float | None = None
        self._pressed_at = QPointF()
        self.setAccessibleName(name)
        self.setMinimumSize(120, 70)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.view.disableAutoRange()
        self.view.setMouseEnabled(x=True, y=False)
        self._font = self.font()
        self._font.setPixelSize(11)
        self.gaps = pg.ScatterPlotItem(symbol="x", size=8, pen=None)
        self.view.addItem(self.gaps, ignoreBounds=True)
        self.view.sigRangeChangedManually.connect(self._dragged)
        self._ready = True
        self._restyle()

    def show_chart(self, chart: Chart, keep_view: bool = False) -> None:
        """With `keep_view`, a range that the user zoomed to stays."""
        self.chart = chart
        while len(self.traces) > len(chart.lines):
            self.traces.pop().remove()
        self.traces += [Trace(self.view) for _ in chart.lines[len(self.traces) :]]
        for trace, line in zip(self.traces, chart.lines, strict=True):
            trace.set_line(line, chart)
        self.setAccessibleDescription(chart.title)
        ends = [x for trace in self.traces for x in (*trace.thinner.x[:1], *trace.thinner.x[-1:])]
        self._zoomed &= keep_view
        self.set_whole(min(ends, default=0.0), max(ends, default=1.0))

    @property
    def whole(self) -> tuple[float, float]:
        return self._whole

    def set_whole(self, left: float, right: float) -> None:
        """The range that is shown when not zoomed."""
        self._whole = float(left), float(right)
        self._set_range(*(self.view.viewRange()[0] if self._zoomed else self._padded()))

    def zoom(self, left: float, right: float) -> None:
        self._zoomed = left > self._whole[0] or right < self._whole[1]
        self._set_range(*((left, right) if self._zoomed else self._padded()))

    def visible_chart(self) -> Chart:
        """The chart as far as it is in view, for export."""
        ends = np.array(self.view.viewRange()[0])
        return (
            charts.cropped(self.chart, *(10**ends if self.chart.log_x else ends))
            if self._zoomed
            else self.chart
        )

    def read_out(self, x: float, y: float) -> list[tuple[Trace, int]]:
        """For each line that reaches x, its nearest real point; the line nearest to y first."""
        found, slack = [], 0.01 * float(np.ptp(self.view.viewRange()[0]))
        for trace in self.traces:
            xs = trace.thinner.x
            if trace.line.style != Style.BARS and len(xs) and xs[0] - slack <= x <= xs[-1] + slack:
                after = min(int(xs.searchsorted(x)), len(xs) - 1)
                found.append(
                    (trace, after - 1 if after and x - xs[after - 1] < xs[after] - x else after)
                )
        return sorted(
            found, key=lambda each: np.nan_to_num(abs(each[0].thinner.y[each[1]] - y), nan=np.inf)
        )

    def _padded(self) -> tuple[float, float]:
        left, right = self._whole
        room = 0.015 * (right - left) or max(1.0, abs(left) * 1e-6)
        return left - room, right + room

    def _set_range(self, left: float, right: float) -> None:
        self.view.setXRange(left, right, padding=0)
        self._redraw()

    def _dragged(self) -> None:
        self.move_to(*self.view.viewRange()[0])

    def move_to(self, left: float, right: float) -> None:
        self.zoom(left, right)
        self.moved.emit(left, right)

    def _redraw(self) -> None:
        left, right = self.view.viewRange()[0]
        columns = max(1, int(self.view.width() * self.devicePixelRatioF()))
        heights = np.concatenate([[], *(trace.thin(left, right, columns) for trace in self.traces)])
        heights = np.append(heights[np.isfinite(heights)], [0, 1] if self.chart.squash_y else [])
        low, high = (float(heights.min()), float(heights.max())) if len(heights) else (0.0, 1.0)
        room = 0.07 * (high - low) if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1.0
        low, high = low - room, high + room
        self.view.setYRange(low, high, padding=0)
        for trace in self.traces:
            trace.draw(low, high, smooth=len(self.traces) <= 12)
        gaps = np.concatenate([[], *(trace.shown.gaps for trace in self.traces)])
        if len(gaps) or len(self.gaps.data):
            self.gaps.setData(gaps, np.full(len(gaps), high - 0.05 * (high - low)))
        self.viewport().update()

    def _restyle(self) -> None:
        self.gaps.setBrush(theme.colour("bad"))
        self.show_chart(self.chart, keep_view=True)

    def sizeHint(self) -> QSize:
        return QSize(200, 120)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._ready:
            self.view.setGeometry(QRectF(self.rect()).adjusted(*_MARGINS))
            self._redraw()

    def drawBackground(self, painter: QPainter, _: QRectF) -> None:
        painter.fillRect(self.rect(), theme.colour("surface"))
        if self.chart.lines:
            painter.setFont(self._font)
            paper.draw_grid(painter, self.chart, self.view)
        else:
            painter.setPen(theme.colour("muted"))
            centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.sceneRect(), centred, self.chart.empty)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        if self.hasFocus():
            painter.setPen(theme.colour("accent", 110))
            painter.drawRect(self.view.sceneBoundingRect())
        if self.chart.lines:
            painter.setFont(self._font)
            paper.draw_marks(painter, self.chart, self.view, self._cursor)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self._ready:
            self._restyle()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        left, right = self.view.viewRange()[0]
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_0):
            self.move_to(*self._whole)
        elif move := _KEYS.get(Qt.Key(event.key())):
            middle, half = (
                (left + right) / 2 + move[0] * (right - left),
                move[1] * (right - left) / 2,
            )
            self.move_to(middle - half, middle + half)
        else:
            event.ignore()

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        self.move_to(*self._whole)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = self.view.mapSceneToView(event.position())
        if (event.position() - self._pressed_at).manhattanLength() > 4:
            return
        reach = _CLICK_PIXELS * self.view.viewPixelSize()[1]
        drawn = [
            (t, np.interp(point.x(), t.shown.x, t.shown.y, np.nan, np.nan))
            for t in self.traces
            if len(t.shown.x)
        ]
        near = [
            (abs(y - point.y()), n) for n, (_, y) in enumerate(drawn) if abs(y - point.y()) <= reach
        ]
        if near and (key := drawn[min(near)[1]][0].line.key) is not None:
            self.picked.emit(key)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = self.view.mapSceneToView(event.position())
        found = [] if event.buttons() else self.read_out(point.x(), point.y())[:_MOST_READ_OUT]
        self._cursor = event.position().x() if found else None
        QToolTip.showText(event.globalPosition().toPoint(), self._read_out_text(found), self)
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._cursor = None
        self.viewport().update()

    def _read_out_text(self, found: Sequence[tuple[Trace, int]]) -> str:
        def place(x: float) -> str:
            if self.chart.x_ticks:
                return ""
            return f"at {x:,.0f}" if x.is_integer() else f"at {figure(x)}"

        rows = (
            f'<tr><td style="color:{trace.colour.name()}">●</td>'
            f"<td>{escape(trace.line.label[:80])}</td>"
            f"<td><b>{trace.line.y[index]:.6g}</b></td><td>{place(float(trace.line.x[index]))}</td></tr>"
            for trace, index in found
        )
        return (
            f'<table style="white-space:pre" cellspacing="3">{"".join(rows)}</table>'
            if found
            else ""
        )


def link(plots: Sequence[Plot]) -> None:
    """Keep the plots on one range of x. pyqtgraph's own link assumes that they are stacked."""
    for plot in plots:
        for other in plots:
            if other is not plot:
                plot.moved.connect(other.zoom)

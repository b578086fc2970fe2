"""One line of a chart on a pyqtgraph scene, thinned afresh for each view."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from gammadoctor.model.run import Floats
from gammadoctor.report.charts import Chart, Line, Style
from gammadoctor.report.scales import on_log_axis, to_height
from gammadoctor.report.thinning import Thinned, Thinner
from gammadoctor.ui.kit import theme

# Wide or antialiased pens cost ten times as much as a plain one, for each pixel of ink.
_SMOOTH_POINTS, _SMOOTH_INK = 700, 25  # The ink is in heights of the plot.


class Trace:
    """A curve, its band, and dots for points that have no neighbour to join."""

    def __init__(self, view: pg.ViewBox) -> None:
        self._view = view
        self.curve = pg.PlotCurveItem(connect="finite")
        self.dots = pg.ScatterPlotItem(size=5, pen=None)
        self._band = pg.PlotCurveItem(pen=None, fillLevel="enclosed")
        self._band.setZValue(-5)
        for item in (self.curve, self.dots, self._band):
            view.addItem(item, ignoreBounds=True)

    def set_line(self, line: Line, chart: Chart) -> None:
        as_y = partial(to_height, chart)
        self.line = line
        x, y = on_log_axis(line.x) if chart.log_x else line.x, as_y(line.y)
        if line.style == Style.BARS:
            x, y = np.repeat(x, 2), np.pad(np.repeat(y, 2), 1)
        self.thinner = Thinner(x, y)
        curves = theme.current().curves
        self.colour = QColor(curves[line.colour % len(curves)])
        wash = QColor(self.colour)
        wash.setAlpha(110 if line.style == Style.BARS else 45)
        self._outline = (x, y) if line.style == Style.BARS else (x[:0], y[:0])
        if line.band:
            low, high = map(as_y, line.band)
            both = np.isfinite(low + high)
            self._outline = (
                np.append(x[both], x[both][::-1]),
                np.append(low[both], high[both][::-1]),
            )
        self._band.setData(*self._outline, brush=wash)
        self.dots.setBrush(self.colour)

    def thin(self, left: float, right: float, columns: int) -> Floats:
        """Prepare the part in view, and return the heights that must fit in it."""
        self.shown: Thinned = self.thinner.thin(left, right, columns)
        inside = (self.shown.x >= left) & (self.shown.x <= right)
        x, y = self._outline
        heights = self.shown.y[inside] if inside.sum() > 1 else self.shown.y
        return np.append(heights, y[(x >= left) & (x <= right)]) if len(x) else heights

    def draw(self, low: float, high: float, smooth: bool) -> None:
        """Qt loses a line whose end lies extremely far outside the view, so those are pulled in."""
        shown, reach = self.shown, 1000 * (high - low)
        smooth &= len(shown.x) <= _SMOOTH_POINTS and self.line.style != Style.FAINT
        smooth = smooth and np.nansum(np.abs(np.diff(shown.y))) <= _SMOOTH_INK * (high - low)
        colour = QColor(self.colour)
        if self.line.style == Style.FAINT:  # Mixed rather than translucent, which is slow.
            paper = theme.colour("surface")
            colour.setRed((colour.red() + 2 * paper.red()) // 3)
            colour.setGreen((colour.green() + 2 * paper.green()) // 3)
            colour.setBlue((colour.blue() + 2 * paper.blue()) // 3)
        dashes = Qt.PenStyle.DashLine if self.line.style == Style.DASHED else Qt.PenStyle.SolidLine
        pen = pg.mkPen(colour, width=1.6 if smooth else 1, style=dashes)
        y = shown.y.clip(low - reach, high + reach)
        self.curve.setData(shown.x, y, pen=pen, antialias=bool(smooth), connect="finite")
        if len(shown.dots) or len(self.dots.data):
            self.dots.setData(shown.x[shown.dots], y[shown.dots])

    def remove(self) -> None:
        for item in (self.curve, self.dots, self._band):
            self._view.removeItem(item)

"""A plot on a card, with its title and legend."""

from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame

from gammadoctor.report.charts import Chart, Style
from gammadoctor.ui.kit import theme
from gammadoctor.ui.kit.plot import Plot
from gammadoctor.ui.kit.widgets import card, column, label, row, shrinking

_MOST_IN_LEGEND = 12
_SWATCHES = {Style.DASHED: "╌╌", Style.FAINT: "░", Style.BARS: "■"}


class Figure(QFrame):
    """The legend lies outside the plot, where it can cover no spike."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot = Plot(name)
        self._title, self._unit = shrinking(label(name, "heading")), label(kind="small")
        self._legend = label(kind="small", wrap=True)
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._unit.setAlignment(Qt.AlignmentFlag.AlignTop)
        card(
            column(self._title, (self.plot, 1), row((self._legend, 1), self._unit), spacing=3), self
        )

    def show_chart(self, chart: Chart, keep_view: bool = False) -> None:
        self.plot.show_chart(chart, keep_view)
        self._title.setText(chart.title)
        self._unit.setText(chart.x_label if chart.lines else "")
        self._write_legend()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_legend"):
            self._write_legend()

    def _write_legend(self) -> None:
        colours, lines = (
            theme.current().curves,
            [line for line in self.plot.chart.lines if line.label],
        )
        entries = [
            f'<span style="white-space:pre"><b style="color:{colours[line.colour % len(colours)]}">'
            f"{_SWATCHES.get(line.style, '━')}</b>&nbsp;{_unbroken(line.label[:70])}</span>"
            for line in lines[:_MOST_IN_LEGEND]
        ]
        if len(lines) > _MOST_IN_LEGEND:
            entries.append(f"and {len(lines) - _MOST_IN_LEGEND:,} more")
        if any(len(trace.thinner.gaps) for trace in self.plot.traces):
            entries.append(f'<b style="color:{theme.current().bad}">×</b> NaN or infinite')
        self._legend.setText(" &nbsp; ".join(entries))


def _unbroken(name: str) -> str:
    """Escape a name, and keep a short one on one line."""
    return escape(name).replace(" ", "&nbsp;") if len(name) < 30 else escape(name)

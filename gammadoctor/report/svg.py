"""A chart as a standalone SVG figure, with its legend."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from html import escape

import numpy as np

from gammadoctor.model.run import Floats
from gammadoctor.report.charts import (
    COLOURS,
    Chart,
    Line,
    Style,
)
from gammadoctor.report.phrases import printable
from gammadoctor.report.scales import on_log_axis, to_height, x_ticks, y_ticks
from gammadoctor.report.thinning import Thinner

_LEFT, _RIGHT, _TOP, _BOTTOM, _LEGEND_ROW = 58, 14, 26, 36, 17
_INK, _ALARM = "#6b7280", "#d55e00"
_STROKES = {Style.FAINT: 'opacity=".3"', Style.DASHED: 'stroke-dasharray="5 4"'}

_Scale = Callable[[Floats], Floats]


def render(chart: Chart, width: int = 900, height: int = 420, background: str = "none") -> str:
    """The figure grows below `height` by what the legend needs."""
    legend = list(_legend(chart, width, height))
    rows = max((row for row, _ in legend), default=-1) + 1
    body = [_text(_LEFT, 16, chart.title, 'font-size="13" font-weight="600"')]
    if chart.lines:
        with np.errstate(all="ignore"):
            body += _plot(chart, width, height)
    else:
        body.append(_text(width / 2, height / 2, chart.empty, 'text-anchor="middle"'))
    height += rows * _LEGEND_ROW
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" role="img" font-family="sans-serif" font-size="11" fill="{_INK}">'
        f'<title>{_safe(chart.title)}</title><rect width="{width}" height="{height}" '
        f'fill="{background}"/>'
        f"{''.join(body)}{''.join(entry for _, entry in legend)}</svg>"
    )


def _plot(chart: Chart, width: int, height: int) -> Iterator[str]:
    as_x: _Scale = on_log_axis if chart.log_x else lambda x: x
    as_y: _Scale = partial(to_height, chart)
    x0, x1 = _limits([as_x(line.x) for line in chart.lines], 0)
    heights = [as_y(y) for line in chart.lines for y in (line.y, *(line.band or ()))]
    y0, y1 = _limits(heights + [np.array([0.0, 1.0])] * chart.squash_y, 0.05)
    right, bottom = width - _RIGHT, height - _BOTTOM

    def to_x(x: Floats) -> Floats:
        return _LEFT + (x - x0) / (x1 - x0) * (right - _LEFT)

    def to_y(y: Floats) -> Floats:
        return bottom - (y - y0) / (y1 - y0) * (bottom - _TOP)

    for value, label in y_ticks(chart, y0, y1, height / 45):
        y = float(to_y(np.array(value)))
        yield f'<path d="M{_LEFT} {y:.1f}H{right}" stroke="{_INK}" opacity=".2"/>'
        yield _text(_LEFT - 6, y + 4, label, 'text-anchor="end"')
    for value, label in x_ticks(chart, x0, x1, width / 100):
        yield _text(float(to_x(np.array(value))), bottom + 15, label, 'text-anchor="middle"')
    yield _text((_LEFT + right) / 2, bottom + 30, chart.x_label, 'text-anchor="middle"')
    if chart.shade:
        start, end = to_x(as_x(np.array(chart.shade, float))).clip(_LEFT, right)
        yield (
            f'<rect x="{start:.1f}" y="{_TOP}" width="{max(end - start, 2):.1f}" '
            f'height="{bottom - _TOP}" fill="{_ALARM}" opacity=".13"/>'
        )
    for value, label in chart.marks:
        if _LEFT <= (x := float(to_x(as_x(np.array([value])))[0])) <= right:
            yield f'<path d="M{x:.1f} {_TOP}V{bottom}" stroke="{_INK}" stroke-dasharray="2 3"/>'
            yield _text(x + 4, _TOP + 11, label)
    for line in chart.lines:
        yield from _line(line, to_x(as_x(line.x)), lambda y: to_y(as_y(y)), right)


def _line(line: Line, x: Floats, to_y: _Scale, right: int) -> Iterator[str]:
    colour, y = COLOURS[line.colour % len(COLOURS)], to_y(line.y)
    if line.style == Style.BARS:
        x, y = np.repeat(x, 2)[1:-1], np.repeat(y, 2)
    if line.band:
        low, high = map(to_y, line.band)
        both = np.isfinite(low + high)
        outline = _path(np.append(x[both], x[both][::-1]), np.append(low[both], high[both][::-1]))
        yield f'<path d="{outline}" fill="{colour}" opacity=".18"/>'
    shown = Thinner(x, y).thin(_LEFT, right, right - _LEFT)
    stroke = (
        f'stroke="{colour}" stroke-width="1.3" stroke-linejoin="round" '
        f"{_STROKES.get(line.style, '')}"
    )
    yield f'<path d="{_path(shown.x, shown.y)}" fill="none" {stroke}/>'
    for dot in shown.dots:
        yield f'<circle cx="{shown.x[dot]:.1f}" cy="{shown.y[dot]:.1f}" r="2" fill="{colour}"/>'
    if len(shown.gaps):
        crosses = "".join(f"M{gap - 3:.1f} {_TOP}l6 6m0 -6l-6 6" for gap in shown.gaps)
        yield f'<path d="{crosses}" stroke="{_ALARM}"><title>NaN or infinite</title></path>'


def _path(x: Floats, y: Floats) -> str:
    commands, pen = [], "M"
    for px, py in zip(x.tolist(), y.tolist(), strict=True):
        if math.isfinite(py):
            commands.append(f"{pen}{px:.1f} {py:.1f}")
        pen = "L" if math.isfinite(py) else "M"
    return "".join(commands)


def _limits(arrays: list[Floats], margin: float) -> tuple[float, float]:
    values = np.concatenate([each[np.isfinite(each)] for each in arrays])
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    room = margin * (high - low) if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1.0
    return low - room, high + room


def _legend(chart: Chart, width: int, top: int) -> Iterator[tuple[int, str]]:
    x, row = _LEFT, 0
    for line in (line for line in chart.lines if line.label):
        label = line.label[:120]
        size = 36 + round(6.3 * len(label))
        if x > _LEFT and x + size > width:
            x, row = _LEFT, row + 1
        y, colour = top + row * _LEGEND_ROW + 6, COLOURS[line.colour % len(COLOURS)]
        swatch = (
            f'<path d="M{x} {y}h16" stroke="{colour}" stroke-width="2.5" '
            f"{_STROKES.get(line.style, '')}/>"
        )
        yield row, swatch + _text(x + 21, y + 4, label)
        x += size


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {more}>{_safe(text)}</text>'


def _safe(text: str) -> str:
    return escape(printable(text))

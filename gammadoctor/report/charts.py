"""What each plot of a diagnosis shows. The window and the HTML report draw the same charts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from gammadoctor.model.diagnosis import Check, Diagnosis, Span, Status
from gammadoctor.model.run import Floats, Series
from gammadoctor.model.signals import MEASURE_WORDS, Form, Signal, SignalName
from gammadoctor.model.words import figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#a6a13a")

_SPAN_DECADES = {
    SignalName.VALUE_LOSS,
    SignalName.GRADIENT_NORM,
    SignalName.KL,
    SignalName.STD,
    SignalName.TEMPERATURE,
}
_LABEL_ENDINGS = {Form.PER_STEP: " ÷ episode length", Form.INCREMENT: ", from point to point"}
_BESIDE = {SignalName.RETURN: SignalName.EVAL_RETURN, SignalName.EVAL_RETURN: SignalName.RETURN}
_TITLES = {
    SignalName.RETURN: "Episode return",
    SignalName.EVAL_RETURN: "Evaluation return",
    SignalName.ELO: "ELO",
    SignalName.STEP_REWARD: "Reward per step",
    SignalName.KL: "KL divergence",
    SignalName.Q_VALUE: "Value estimate",
    SignalName.STD: "Action std",
}


class Style(Enum):
    SOLID = auto()
    FAINT = auto()  # Raw points under their smoothed curve.
    DASHED = auto()  # An abandoned branch, or a curve for comparison.
    BARS = auto()  # A histogram: x has one edge more than y has counts.


@dataclass(frozen=True, eq=False)
class Line:
    """A curve with ascending x, and perhaps a band around it.

    Attributes:
        label: For the legend; a line without one is left out of it.
        key: What clicking the line selects.
    """

    x: Floats
    y: Floats
    label: str = ""
    colour: int = 0
    style: Style = Style.SOLID
    band: tuple[Floats, Floats] | None = None
    key: object = None


@dataclass(frozen=True, eq=False)
class Chart:
    """Lines, a shaded range of x, and labelled marks along x.

    Attributes:
        squash_y: For explained variance, which has no floor: below -1, y counts decades. The
            axis also keeps 0 and 1 in view, lest noise around 0 look like a fit.
        empty: What to say if there are no lines.
        x_ticks: Labels at chosen places, in place of round numbers.
    """

    title: str = ""
    lines: Sequence[Line] = ()
    x_label: str = ""
    shade: Span | None = None
    marks: Sequence[tuple[float, str]] = ()
    log_x: bool = False
    log_y: bool = False
    squash_y: bool = False
    empty: str = ""
    x_ticks: Sequence[tuple[float, str]] = ()


def line(series: Series, label: str = "", colour: int = 0, style: Style = Style.SOLID) -> Line:
    return Line(series.steps.astype(float), series.values, label, colour, style)


def smoothed(values: Floats, width: int) -> Floats:
    """A centred moving mean of the finite values, which lags nothing and ends where they do."""
    finite = np.isfinite(values)
    with np.errstate(all="ignore"):
        # Wide windows come from running sums, where one huge value would swamp all that follows.
        sums = _window_sums(np.where(finite, values, 0.0), width)
        return np.where(finite, sums / _window_sums(finite.astype(float), width), np.nan)


def _window_sums(values: Floats, width: int) -> Floats:
    """Sums over centred windows, each from the end of one block and the start of the next."""
    count = len(values)
    padded = np.pad(values, (width // 2, 2 * width - (count + width // 2) % width))
    blocks = padded.reshape(-1, width)
    to_end = blocks[:, ::-1].cumsum(axis=1)[:, ::-1].ravel()
    before = np.pad(blocks.cumsum(axis=1)[:, :-1], ((0, 0), (1, 0))).ravel()
    return np.asarray(to_end[:count] + before[width : width + count])


def of_return(diagnosis: Diagnosis) -> Chart:
    """Chart the measure of progress, with the failure shaded and restarts and phases marked."""
    signals, progress = diagnosis.signals, diagnosis.progress
    name = progress.signal or next((each for each in MEASURE_WORDS if each in signals), None)
    if name is None:
        return Chart("Episode return", empty="No return was found in this log.")
    signal, lines = signals[name], []
    values, label = signal.series.values, _label(signal)
    if _is_noisy(values):
        lines.append(line(signal.series, label, style=Style.FAINT))
        lines.append(Line(lines[0].x, smoothed(values, len(values) // 40), "moving mean"))
    else:
        lines.append(line(signal.series, label))
    other = signals.get(_BESIDE[name]) if name in _BESIDE else None
    if other:
        lines.append(line(other.series, other.tag, 1))
    for number, branch in enumerate(signal.abandoned):
        lines.append(line(branch, "" if number else "abandoned at a restart", 6, Style.DASHED))
    marks = dict.fromkeys(signal.restarts, "restart")
    marks |= {each.steps[0]: each.begun_by.removeprefix("a ") for each in progress.phases[1:]}
    return Chart(_title(name), lines, diagnosis.step_unit, progress.failure, list(marks.items()))


def of_evidence(diagnosis: Diagnosis) -> Chart | None:
    """Chart what the first finding rests on, unless the return or a checklist step shows it."""
    if not diagnosis.findings:
        return None
    finding = diagnosis.findings[0]
    if finding.id == "reward_terms":
        terms = sorted(diagnosis.reward_terms.items(), key=lambda t: -abs(t[1].values[-1]))
        lines = [line(series, name, n) for n, (name, series) in enumerate(terms[: len(COLOURS)])]
        return Chart("Largest reward terms", lines, diagnosis.step_unit)
    shown = {None, *(check.signal for check in diagnosis.checklist)}
    if measure := diagnosis.progress.signal:
        shown |= {measure, _BESIDE.get(measure)}
    if finding.signal is None or finding.signal in shown:
        return None
    return of_signal(diagnosis, finding.signal)


def of_check(diagnosis: Diagnosis, check: Check) -> Chart:
    """A checklist step's curve, or its stand-in, with the evidence shaded."""
    if check.signal is None:
        return Chart(
            check.title,
            empty="Does not apply" if check.status == Status.NOT_APPLICABLE else "Not logged",
        )
    shade = check.steps if check.status != Status.PASS else None
    chart = of_signal(diagnosis, check.signal, shade)
    stand_in = (
        check.status in (Status.NOT_LOGGED, Status.NOT_APPLICABLE) and check.signal != check.id
    )
    title = f"{chart.title} (stand-in)" if stand_in else chart.title
    return replace(chart, title=title)


def of_signal(diagnosis: Diagnosis, name: SignalName, shade: Span | None = None) -> Chart:
    signal = diagnosis.signals[name]
    values = signal.series.values
    with np.errstate(all="ignore"):
        positive = values[values > 0]
        spans = (
            len(positive) > 0.98 * np.count_nonzero(values == values)
            and np.fmax.reduce(positive) > 30 * positive.min()
        )
    return Chart(
        _title(name),
        [line(signal.series, _label(signal))],
        diagnosis.step_unit,
        shade,
        log_y=bool(name in _SPAN_DECADES and spans),
        squash_y=name == SignalName.EXPLAINED_VARIANCE,
    )


def _title(name: SignalName) -> str:
    return _TITLES.get(name, name.replace("_", " ").capitalize())


def _label(signal: Signal) -> str:
    times = {1.0: "", -1.0: "−"}.get(signal.factor, f"{figure(signal.factor)} × ")
    return times + signal.tag + _LABEL_ENDINGS.get(signal.form, "")


def _is_noisy(values: Floats) -> bool:
    finite = values[np.isfinite(values)].clip(-1e150, 1e150)
    return len(finite) >= 120 and bool(np.abs(np.diff(finite)).mean() > 0.25 * finite.std())


def cropped(chart: Chart, left: float, right: float) -> Chart:
    """The part of a chart between two x, as a zoomed plot shows it."""

    def part(line: Line) -> Line:
        if line.style == Style.BARS:
            return line
        inside = slice(line.x.searchsorted(left), line.x.searchsorted(right, "right"))
        band = (line.band[0][inside], line.band[1][inside]) if line.band else None
        return replace(line, x=line.x[inside], y=line.y[inside], band=band)

    return replace(chart, lines=[part(line) for line in chart.lines])

"""The verdict in one sentence, which follows the run's name."""

from gammadoctor.diagnosis.causes import needs_more_steps
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.progress import Standing
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.signals import MEASURE_WORDS
from gammadoctor.model.words import figure

NOT_RL = "is not a reinforcement-learning log: its tags are those of another kind of learning."


def headline(run: Features, clause: str) -> str:
    """Say what happened, by which measure, and why: `clause` is a cause's, or empty."""
    progress, measure = run.progress, MEASURE_WORDS[run.measure_name]
    best, final = figure(progress.best or 0), figure(progress.final or 0)
    when = run.at(progress.failure[0]) if progress.failure else ""
    because = f": {clause}." if clause else "."
    but = f", but {clause}." if clause else "."
    if run.standing == Standing.HOLDING:
        held = f"was trained before this log begins, and holds its {measure} at about {final}"
        return held + (but if clause or run.learned else "; the log cannot show if that is good.")
    match progress.outcome:
        case Outcome.NON_FINITE:
            return f"broke down at {when}{because}"
        case Outcome.COLLAPSED:
            return f"collapsed at {when}, its {measure} falling from {best} to {final}{because}"
        case Outcome.STALLED:
            return _stall(run) + because
        case Outcome.LEARNED:
            return f"learned: its {measure} {_rise(run)}{but}"
        case Outcome.TOO_SHORT if clause == needs_more_steps.CAUSE.clause:
            return "is too short to tell whether it learns."
        case Outcome.TOO_SHORT:
            return f"is too short to tell whether it learns{but}"
        case _ if progress.signal:
            return f"cannot be judged, as its {measure} is {final} at every point{but}"
        case _:
            return f"cannot be judged, as no return was found in its log{because}"


def _rise(run: Features) -> str:
    progress, trend = run.progress, run.trend
    said = f"rose from {figure(progress.start or 0)} to "
    if trend and trend.has_slipped:
        said += f"{figure(trend.best)} and ends at about "
    said += figure(progress.final or 0)
    own = (each for each in progress.phases if each.progress.start == progress.start)
    if (phase := next(own, None)) and phase.progress.final == progress.final:
        said += f" between {run.at(phase.steps[0])} and {run.at(phase.steps[1])}"
    return said


def _stall(run: Features) -> str:
    trend, measure = run.trend, MEASURE_WORDS[run.measure_name]
    if trend and trend.swing:
        low, high = map(figure, trend.swing)
        return f"did not learn, its {measure} swinging between {low} and {high}"
    final = figure(run.progress.final or 0)
    if trend and trend.ends_elsewhere:
        what = "did not learn" if trend.final < trend.start else "has not clearly learned"
        return f"{what}, its {measure} going from {figure(trend.start)} to {final}"
    return f"stalled, with its {measure} at about {final}"

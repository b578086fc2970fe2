"""What happened to the return."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gammadoctor.diagnosis.curve import Curve
from gammadoctor.diagnosis.shape import fall_begins, shape_of, without_strays
from gammadoctor.model.diagnosis import Course, Outcome, Span
from gammadoctor.model.signals import SignalName, Signals

LEAST_POINTS = 8
LEAST_POINTS_TO_STALL = 12
LEAST_SHARE_TO_STALL = 0.05  # Of the planned steps, where those are saved.

_LOSSES = (
    SignalName.VALUE_LOSS,
    SignalName.POLICY_LOSS,
    SignalName.TOTAL_LOSS,
    SignalName.ENTROPY,
    SignalName.STD,
    SignalName.Q_VALUE,
)
_REWARDS = (SignalName.RETURN, SignalName.EVAL_RETURN, SignalName.STEP_REWARD)


def judge(
    signals: Signals, curves: Mapping[SignalName, Curve], planned_steps: float | None
) -> Course:
    """Decide the outcome of a run that is known to be reinforcement learning."""
    present = [name for name in (SignalName.RETURN, SignalName.EVAL_RETURN) if name in curves]
    name = next((n for n in present if len(curves[n]) >= LEAST_POINTS), next(iter(present), None))
    course = Course(Outcome.UNKNOWN) if name is None else _course(curves[name], name, planned_steps)
    broken = non_finite(signals)
    if broken:
        return replace(course, outcome=Outcome.NON_FINITE, failure=min(broken.values()))
    return course


def non_finite(signals: Signals) -> dict[SignalName, Span]:
    """The signals that end in NaN or infinity, and from where.

    Explained variance is left out: it is NaN by design when the targets are constant.
    """
    found = {}
    if alarm := signals.get(SignalName.NAN_ALARM):
        found[SignalName.NAN_ALARM] = int(alarm.series.steps[0]), int(alarm.series.steps[-1])
    for name in (*_LOSSES, *_REWARDS):
        if name not in signals or np.isfinite(signals[name].series.values[-1]):
            continue
        series = signals[name].series
        finite = np.flatnonzero(np.isfinite(series.values))
        if not len(finite):
            # A return that is never finite was not measured; nor was one loss among finite ones.
            if name == SignalName.VALUE_LOSS and len(series) > 1 and not _any_finite_loss(signals):
                found[name] = int(series.steps[0]), int(series.steps[-1])
            continue
        # Some trainers log NaN whenever no episode ended, or no update ran.
        longest_pause = int(np.diff(finite).max(initial=1)) - 1
        if len(series) - 1 - finite[-1] > 3 * longest_pause:
            found[name] = int(series.steps[finite[-1] + 1]), int(series.steps[-1])
    return found


def _any_finite_loss(signals: Signals) -> bool:
    policy = signals.get(SignalName.POLICY_LOSS)
    return policy is not None and bool(np.isfinite(policy.series.values[-1]))


def _course(curve: Curve, name: SignalName, planned_steps: float | None) -> Course:
    if len(curve) < LEAST_POINTS:
        return Course(Outcome.TOO_SHORT, name, curve.first, curve.highest, float(curve.values[-1]))
    size = float(np.abs(curve.values).max()) or 1.0
    # Rounding sheds the last bits, which a change of scale disturbs.
    values = without_strays((curve.values / size).astype(np.float32).astype(float))
    shape, failure = shape_of(curve.steps, values), None
    if shape.collapsed:
        outcome = Outcome.COLLAPSED
        failure = fall_begins(curve.steps, values, shape), curve.end
    elif shape.rose:
        outcome = Outcome.LEARNED
    elif len(curve) < LEAST_POINTS_TO_STALL or curve.end < LEAST_SHARE_TO_STALL * (
        planned_steps or 0
    ):
        outcome = Outcome.TOO_SHORT
    else:
        outcome = Outcome.STALLED
    levels = shape.start * size, shape.best * size, shape.final * size
    return Course(outcome, name, *levels, failure, shape.plateau)

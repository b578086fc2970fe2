"""Finds the signals that end in NaN or infinity."""

import math

import numpy as np

from gammadoctor.model.diagnosis import Span
from gammadoctor.model.signals import SignalName, Signals

# Times the longest earlier gap. Some trainers log NaN whenever no episode ended or no update ran.
LONGEST_PAUSE = 3

REWARDS = (SignalName.RETURN, SignalName.EVAL_RETURN, SignalName.STEP_REWARD)
# Explained variance is left out: it is NaN by design when the targets are constant.
_LOSSES = (
    SignalName.VALUE_LOSS,
    SignalName.POLICY_LOSS,
    SignalName.TOTAL_LOSS,
    SignalName.ENTROPY,
    SignalName.STD,
    SignalName.Q_VALUE,
)


def non_finite(signals: Signals) -> dict[SignalName, Span]:
    """Return the signals that end in NaN or infinity, each with the steps from where."""
    found = {}
    if alarm := signals.get(SignalName.NAN_ALARM):
        found[SignalName.NAN_ALARM] = int(alarm.series.steps[0]), int(alarm.series.steps[-1])
    for name in (*_LOSSES, *REWARDS):
        if name not in signals or _ends_finite(signals, name):
            continue
        series = signals[name].series
        finite = np.flatnonzero(np.isfinite(series.values))
        if len(finite):
            longest_pause = int(np.diff(finite).max(initial=1)) - 1
            if len(series) - 1 - finite[-1] > LONGEST_PAUSE * longest_pause:
                found[name] = int(series.steps[finite[-1] + 1]), int(series.steps[-1])
        # A return that is never finite was not measured; nor was one loss among finite ones.
        elif (
            name == SignalName.VALUE_LOSS
            and len(series) > 1
            and not _ends_finite(signals, SignalName.POLICY_LOSS)
        ):
            found[name] = int(series.steps[0]), int(series.steps[-1])
    return found


def _ends_finite(signals: Signals, name: SignalName) -> bool:
    return name in signals and math.isfinite(signals[name].series.values[-1])

"""A NaN, an infinity, or a value far off the scale got into training."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import CERTAIN, POSSIBLE, STRONG, Cause, Remedy, Sighting
from gammadoctor.diagnosis.outcome import non_finite
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

BLOW_UP = 1e5  # Times the largest squared error before it, within one write.


def _detect(case: Case) -> Sighting | None:
    return _blow_up(case) or _ends_non_finite(case) or _passing_nan(case)


def _ends_non_finite(case: Case) -> Sighting | None:
    broken = non_finite(case.reading.signals) if case.course.outcome == Outcome.NON_FINITE else {}
    if not broken:
        return None
    steps = min(broken.values())
    first = [name for name in broken if broken[name] == steps]
    tags = ", ".join(case.reading.signals[name].tag for name in first)
    evidence = f"{tags} turned NaN or infinite at {case.at(steps[0])}."
    if case.reading.dialect.drops_nan:
        evidence = f"{tags} stopped at {case.at(steps[0])}, which is how this library logs a NaN."
    elif set(first) <= {SignalName.RETURN, SignalName.EVAL_RETURN, SignalName.STEP_REWARD}:
        evidence += " The losses were still finite, which points to the environment."
    return Sighting(evidence, steps, STRONG, first[0], critical=True)


def _blow_up(case: Case) -> Sighting | None:
    error = case.squared_error
    if error is None or len(error) < 4 or error.highest < BLOW_UP:
        return None
    # Out of a calm: a loss that was already climbing, and is merely logged seldom, is diverging.
    recent = np.array([error.values[n : n - 3] for n in range(3)])
    calm = (recent[0] >= recent[1]) | (recent[1] >= recent[2]) | (recent[2] <= 3 * recent[0])
    leaps = calm & (error.values[3:] > BLOW_UP * recent.max(axis=0))
    leaps &= error.values[3:] > 1000 * np.maximum(np.maximum.accumulate(error.values)[2:-1], 100)
    if not leaps.any():
        return None
    at = int(np.argmax(leaps)) + 3
    step, returns = int(error.steps[at]), case.returns
    if error.values[-1] < 1000 * error.values[at - 1] and not case.course.failure:
        return None  # It got over it.
    if error.spikes(100)[1] >= 3:
        return None  # One of many outliers.
    evidence = (
        f"In one update, at {case.at(step)}, the critic's squared error went from "
        f"{figure(error.values[at - 1])} to {figure(error.values[at])}."
    )
    if returns is not None and case.course.failure:
        before = returns.at(int(error.steps[at - 1]))
        evidence += f" The return went from {figure(before)} to {figure(returns.values.min())}."
    return Sighting(
        evidence, (step, error.end), CERTAIN, SignalName.VALUE_LOSS, int(error.steps[at - 1]), True
    )


def _passing_nan(case: Case) -> Sighting | None:
    signal, loss = (
        case.reading.signals.get(SignalName.VALUE_LOSS),
        case.curve(SignalName.VALUE_LOSS),
    )
    if signal is None or loss is None or len(loss) == len(signal.series):
        return None
    series = signal.series
    steps = series.steps[~np.isfinite(series.values) & (series.steps > loss.steps[0])]
    if not len(steps) or len(steps) > len(loss) / 4:  # So often, it marks writes without an update.
        return None
    evidence = f"{signal.tag} was NaN or infinite at {len(steps):,} of its points, then recovered."
    return Sighting(evidence, (int(steps[0]), int(steps[-1])), POSSIBLE, SignalName.VALUE_LOSS)


def _prescribe(_: Case) -> Iterator[Remedy]:
    yield Remedy(
        "check_bounds",
        "Find where the bad number comes from",
        "Check the environment's rewards and observations for NaN and for values off the scale "
        "(SB3's VecCheckNan stops at the first). Check that actions are clipped to their bounds "
        "before they reach the simulator or a penalty, and that the std has a floor. Gamma is not "
        "to blame.",
    )


CAUSE = Cause(
    id="numerical",
    title="Numerical fault",
    clause="a NaN or a value far off the scale got into training",
    looks_for="A loss, a std or a return that turns NaN or infinite, or a value loss that grows "
    f"{BLOW_UP:,.0f}-fold within one update.",
    why="One such number reaches every weight with the next gradient step, and nothing learned "
    "survives it.",
    look_alikes="Explained variance is NaN by design when the targets are constant, and a return "
    "that is NaN throughout was simply not measured. A critic that diverges gets there by degrees.",
    detect=_detect,
    prescribe=_prescribe,
    explains=(
        "critic_divergence",
        "update_too_large",
        "outlier_batches",
        "reward_scale",
        "entropy_collapse",
    ),
)

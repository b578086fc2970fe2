"""What happened to the return. Every test is a ratio, so its scale does not matter."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gammadoctor.diagnosis.curve import Curve, quantile
from gammadoctor.model.diagnosis import Course, Outcome, Span
from gammadoctor.model.run import Floats, Ints
from gammadoctor.model.signals import Name, Signals

LEAST_POINTS = 8
LEAST_POINTS_TO_STALL = 12
LEAST_SHARE_TO_STALL = 0.05  # Of the planned steps, where those are saved.
SIGNIFICANT = 4.0  # Standard errors. The best of 40 stretches of noise is about 2.2 above the mean.
LEAST_GAIN = 0.22  # Of the return's size. A running mean of 100 episodes drifts by less.
LEAST_FALL = 0.5  # Of what had been gained.

_LOSSES = (Name.VALUE_LOSS, Name.POLICY_LOSS, Name.TOTAL_LOSS, Name.ENTROPY, Name.STD, Name.Q_VALUE)
_REWARDS = (Name.RETURN, Name.EVAL_RETURN, Name.STEP_REWARD)


@dataclass(frozen=True)
class _Stretches:
    """The run cut into equal ranges of steps: where each begins, and its mean return."""

    steps: Ints
    means: Floats
    counts: Ints


def judge(signals: Signals, curves: Mapping[Name, Curve], planned_steps: float | None) -> Course:
    """Decide the outcome of a run that is known to be reinforcement learning."""
    present = [name for name in (Name.RETURN, Name.EVAL_RETURN) if name in curves]
    name = next((n for n in present if len(curves[n]) >= LEAST_POINTS), next(iter(present), None))
    course = Course(Outcome.UNKNOWN) if name is None else _course(curves[name], name, planned_steps)
    broken = non_finite(signals)
    if broken:
        return replace(course, outcome=Outcome.NON_FINITE, failure=min(broken.values()))
    return course


def non_finite(signals: Signals) -> dict[Name, Span]:
    """The signals that end in NaN or infinity, and from where.

    Explained variance is left out: it is NaN by design when the targets are constant.
    """
    found = {}
    if alarm := signals.get(Name.NAN_ALARM):
        found[Name.NAN_ALARM] = int(alarm.series.steps[0]), int(alarm.series.steps[-1])
    for name in (*_LOSSES, *_REWARDS):
        if name not in signals or np.isfinite(signals[name].series.values[-1]):
            continue
        series = signals[name].series
        finite = np.flatnonzero(np.isfinite(series.values))
        if not len(finite):
            # A return that is never finite was not measured; nor was one loss among finite ones.
            if name == Name.VALUE_LOSS and len(series) > 1 and not _any_finite_loss(signals):
                found[name] = int(series.steps[0]), int(series.steps[-1])
            continue
        # Some trainers log NaN whenever no episode ended, or no update ran.
        longest_pause = int(np.diff(finite).max(initial=1)) - 1
        if len(series) - 1 - finite[-1] > 3 * longest_pause:
            found[name] = int(series.steps[finite[-1] + 1]), int(series.steps[-1])
    return found


def _any_finite_loss(signals: Signals) -> bool:
    policy = signals.get(Name.POLICY_LOSS)
    return policy is not None and bool(np.isfinite(policy.series.values[-1]))


def _course(curve: Curve, name: Name, planned_steps: float | None) -> Course:
    size = float(np.abs(curve.values).max()) or 1.0
    # Rounding sheds the last bits, which a change of scale disturbs.
    values = _without_strays((curve.values / size).astype(np.float32).astype(float))
    count = len(values)
    if count < LEAST_POINTS:
        return Course(Outcome.TOO_SHORT, name, curve.first, curve.highest, float(curve.values[-1]))
    scatter = _scatter(values)
    noise = float(scatter.mean()) ** 0.5
    stretches = _stretches(curve.steps, values, noise)
    means, counts = stretches.means, stretches.counts
    # Returns scatter more as they grow, so a stretch with enough points is judged by its own.
    own = np.add.reduceat(scatter, counts.cumsum() - counts)
    errors = np.sqrt((own + 4 * noise * noise) / (counts + 4) / counts)

    # Learning may be over within the first stretch, so the opening is as short as noise allows.
    opening = max(1, min(count // 20, int(np.ceil((10 * noise / (np.ptp(means) or 1)) ** 2))))
    opening_level = start = float(values[:opening].mean())
    start_error = (float(scatter[: max(8, count // 4)].mean()) / opening) ** 0.5
    top = int(np.argmax(means - errors))
    best, final = float(means[top]), float(means[-1])
    # The first episodes to end are the short ones, which flatters the start where steps cost.
    fifth = max(1, len(means) // 5)
    if top >= fifth and means[:fifth].mean() < start:
        start, start_error = float(means[:fifth].mean()), float(errors[:fifth].max()) / fifth**0.5
    plateau = final - float(means[2 * (len(means) - 1) // 3]) < 0.1 * (best - start)

    gain = best - start
    # A return with a large constant part: the rise is small beside it, but clean and complete.
    wander = float((np.maximum.accumulate(means) - means)[: top + 1].max())
    complete = means[top] - means[2 * top // 3] < 0.25 * gain or best - final > gain / 2
    clean = best - opening_level > max(6 * wander, 10 * start_error) and complete
    sizeable = gain >= LEAST_GAIN * max(abs(start), abs(best))
    rose = gain > SIGNIFICANT * np.hypot(start_error, errors[top]) and (
        sizeable or (clean and top >= 2)
    )

    fall = best - final
    fell = fall > SIGNIFICANT * np.hypot(errors[top], errors[-1])
    if rose:
        # Any bump of a running mean is clean. A small fall counts only from a level that it held.
        held = bool(np.count_nonzero(means >= best - 0.1 * gain) >= len(means) / 4)
        large = fall >= LEAST_GAIN * max(abs(best), abs(final))
        collapsed = fall >= (LEAST_FALL if fell else 0.8) * gain and (large or held)
    else:  # It began well, from a saved model perhaps. A fall from the very start is a stall.
        held = int(np.flatnonzero(means >= best - 0.25 * fall)[-1]) >= len(means) // 8
        collapsed = fell and held and fall >= 0.4 * max(abs(best), abs(final))
    failure = None
    if collapsed:
        outcome = Outcome.COLLAPSED
        failure = _fall_begins(curve.steps, values, stretches, top, noise), curve.end
    elif rose and final - start > 0.2 * gain:
        outcome = Outcome.LEARNED
    elif count < LEAST_POINTS_TO_STALL or curve.end < LEAST_SHARE_TO_STALL * (planned_steps or 0):
        outcome = Outcome.TOO_SHORT
    else:
        outcome = Outcome.STALLED
    return Course(outcome, name, start * size, best * size, final * size, failure, bool(plateau))


def _without_strays(values: Floats) -> Floats:
    """Pull in the odd freak episode, but not a last point that is off the scale: that is news."""
    if len(values) < 20:
        return values
    share = max(0.005, 1 / (len(values) - 1))
    low, high = quantile(values, share), quantile(values, 1 - share)
    reach = 2 * (high - low)
    clipped = values.clip(low - reach, high + reach)
    ordinary = np.flatnonzero(values >= low - 5 * max(reach, abs(low)))
    clipped[ordinary[-1] + 1 :] = values[ordinary[-1] + 1 :]
    return clipped


def _scatter(values: Floats) -> Floats:
    """Each point's squared scatter, from second differences, which a trend does not enter.

    The largest few are capped, lest a collapse count as noise.
    """
    bends = np.abs(values[2:] - 2 * values[1:-1] + values[:-2])
    bends = np.minimum(bends, quantile(bends, min(0.99, max(0.5, 1 - 3 / len(bends)))))
    return np.asarray(np.concatenate([bends[:1], bends, bends[-1:]]) ** 2 / 6)


def _stretches(steps: Ints, values: Floats, noise: float) -> _Stretches:
    """As many stretches as the noise allows: a smooth curve shows a late fall sooner."""
    for wanted, tolerated in ((40, 0.04), (20, 0.04), (10, 0.09), (5, 1.0)):
        edges = np.linspace(float(steps[0]), float(steps[-1]), wanted + 1)[:-1]
        starts = (
            steps.searchsorted(edges)
            if steps[-1] > steps[0]
            else np.arange(wanted) * len(steps) // wanted
        )
        starts = starts[np.diff(starts, append=len(steps)) > 0]
        counts = np.diff(starts, append=len(steps))
        means = np.add.reduceat(values, starts) / counts
        if noise * (wanted / len(values)) ** 0.5 <= tolerated * np.ptp(means):
            break
    return _Stretches(steps[starts], means, counts)


def _fall_begins(steps: Ints, values: Floats, stretches: _Stretches, top: int, noise: float) -> int:
    """The first step after which the return never came back near its best."""
    means = stretches.means
    near_best = means[top] - 0.25 * (means[top] - means[-1])
    last_good = min(int(np.flatnonzero(means >= near_best)[-1]), len(means) - 2)
    begin = int(stretches.counts[: last_good + 1].sum())
    if noise < 0.05 * (means[top] - means[-1]):  # Smooth enough to name the very point.
        good = np.flatnonzero(values[: begin + stretches.counts[last_good + 1]] >= near_best)
        begin = int(good[-1]) + 1 if len(good) else begin
    return int(steps[min(begin, len(steps) - 1)])

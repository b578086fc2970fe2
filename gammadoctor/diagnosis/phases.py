"""Finds the steps at which a run's task may have changed."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from gammadoctor.diagnosis.curve import Curve, Curves, quantile
from gammadoctor.diagnosis.trend import CLEAR_CHANGE, Trend
from gammadoctor.model.run import Run
from gammadoctor.model.signals import Signal, SignalName

# Times the usual wait between two points. A script that calls learn() in a loop does not pause.
RESUME_PAUSE = 1.5
# Times the usual steps between two points. Across a wider hole, learning can explain any jump.
WIDEST_HOLE = 5.0
# Of the episode length before a resume. Below it, only the shortest new episodes have ended yet.
REFILLING = 0.5
# Points on each side of a break that show the level there; also the fewest that show a limit.
SIDE_POINTS = 4
# Of the curve's points. A fall that takes longer after a resume is the learner's own doing.
SETTLING = 0.05
# Of the curve's range. A smaller jump at a resume changes no verdict.
JUMP = 0.3
# Times the usual move from one point to the next, which single episodes often exceed threefold.
JUMP_OVER_NOISE = 6.0


class Reason(StrEnum):
    RESUME = "a resume"
    LESSON = "a new lesson"
    LIMIT = "a new episode limit"


@dataclass(frozen=True)
class Break:
    """The old task's last point lies before `step`, and the new one's first at `settled`."""

    reason: Reason
    step: int
    settled: int
    before: float
    after: float


def resumes(run: Run, signal: Signal) -> list[int]:
    """List the steps at which training was taken up again after a pause."""
    found, series = list(signal.restarts), signal.series
    if signal.window:  # rsl_rl logs its last iteration again when learn() is called once more.
        again = series.steps[1:][series.steps[1:] == series.steps[:-1]]
        found += again.tolist() if len(again) < SETTLING * len(series) else []
    if len(run.launches) > 1 and len(series) > 2:
        times = np.fmax.accumulate(series.wall_times)
        usual = quantile(times[1:] - times[:-1])
        for at in times.searchsorted(run.launches[1:]).tolist():
            if 0 < at < len(times) and times[at] - times[at - 1] > RESUME_PAUSE * usual:
                found.append(int(series.steps[at]))
    return sorted(set(found))


def without_refills(curve: Curve, lengths: Curve | None, resumed_at: list[int]) -> Curve:
    """Leave out the false dip after a resume, while a running mean holds only short episodes."""
    if lengths is None or not resumed_at:
        return curve
    keep = np.ones(len(curve), bool)
    for step in resumed_at:
        at, usual = max(0, int(lengths.steps.searchsorted(step, "right")) - 1), lengths.before(step)
        later = lengths.values[at:]
        if len(later) > 1 and later[0] < REFILLING * usual:
            is_back = later >= (1 + REFILLING) / 2 * usual
            end = int(is_back.argmax()) if is_back.any() else len(later) - 1
            if is_back.any() or later[-1] >= later.max() > later[0]:
                keep &= (curve.steps < step) | (curve.steps > lengths.steps[at + end])
    return curve[keep] if keep.any() else curve


def breaks(trend: Trend, curves: Curves, resumed_at: list[int]) -> list[Break]:
    """Find new lessons, a new episode limit, and the resumes at which the curve fell at once."""
    curve = trend.curve
    found = [_break(curve, Reason.LESSON, step, step) for step in _lessons(curves)]
    found += [_break(curve, Reason.LIMIT, *steps) for steps in _new_limit(curves)]
    falls = filter(None, (_fall_at_resume(curve, step) for step in resumed_at))
    found += [each for each in falls if -trend.share(each.before, each.after) >= CLEAR_CHANGE]
    return sorted(filter(None, found), key=lambda each: each.step)


def _break(curve: Curve, reason: Reason, step: int, settled: int) -> Break | None:
    left, right = curve.steps.searchsorted((step, settled)).tolist()
    if left == 0 or right == len(curve):
        return None
    before = quantile(curve.values[max(0, left - SIDE_POINTS) : left])
    return Break(reason, step, settled, before, quantile(curve.values[right : right + SIDE_POINTS]))


def _fall_at_resume(curve: Curve, step: int) -> Break | None:
    """Find a fall that shows in the first point after a resume, and is soon complete."""
    at = int(curve.steps.searchsorted(step))
    soon = curve.values[at : at + max(1, int(SETTLING * len(curve)))]
    if not len(soon):
        return None
    found = _break(curve, Reason.RESUME, step, int(curve.steps[at + int(soon.argmin())]))
    if found is None or found.before - found.after <= JUMP * (curve.highest - curve.lowest):
        return None
    spacings, noise = np.diff(curve.steps.astype(float)), quantile(np.abs(np.diff(curve.values)))
    is_at_once = found.before - soon[0] > 2 * noise
    is_clear = found.before - found.after > JUMP_OVER_NOISE * noise
    has_no_hole = spacings[at - 1] <= WIDEST_HOLE * quantile(spacings)
    return found if is_at_once and is_clear and has_no_hole else None


def _lessons(curves: Curves) -> list[int]:
    lessons = curves.get(SignalName.CURRICULUM)
    if lessons is None:
        return []
    return [int(step) for step in lessons.steps[1:][lessons.values[1:] != lessons.values[:-1]]]


def _new_limit(curves: Curves) -> list[tuple[int, int]]:
    """Find where episodes of one fixed length soon gave way to episodes of another."""
    lengths = curves.get(SignalName.EPISODE_LENGTH)
    if lengths is None or lengths.first == lengths.last:
        return []
    old, new = lengths.values == lengths.first, lengths.values == lengths.last
    left, kept = int(old.argmin()), int(new[::-1].argmin())
    right = len(lengths) - kept
    if min(left, kept) < max(SIDE_POINTS, right - left):
        return []
    return [(int(lengths.steps[left]), int(lengths.steps[right]))]

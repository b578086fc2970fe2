"""Averages a measure of progress over stretches of steps, and says how far each mean may be off.

The points of a running mean are not independent: a thousand of them may rest on a hundred
episodes. Where the window is known, errors are worked out from the episodes behind the points.
"""

import math
from dataclasses import dataclass

import numpy as np

from gammadoctor.diagnosis.curve import Curve, quantile
from gammadoctor.model.run import Floats, Ints

_CUSTOMARY_WINDOW = 100
_LEAST_TO_TELL = 30  # Points that can show whether neighbours are alike.
_LEVEL_OVER_SCATTER = math.sqrt(1.5 * _CUSTOMARY_WINDOW)  # For a running mean of that window.
# How many stretches to use, if the error of each stays under this share of the curve's range.
_RESOLUTIONS = ((40, 0.06), (20, 0.07), (10, 0.1), (5, math.inf))


@dataclass(frozen=True)
class RunningMean:
    """How a curve was averaged before it was logged.

    Attributes:
        episodes: How many had ended at each point.
    """

    window: int
    episodes: Floats


@dataclass(frozen=True)
class Stretches:
    """A curve in equal ranges of steps.

    Attributes:
        values: The points, with freak ones pulled in.
        starts: The index of each stretch's first point.
        errors: The standard error of each mean.
        opening: The level of the first points, as few as their noise allows, with its error.
        scatter: The noise from one point to the next.
        are_independent: Whether nothing suggests that its points are a running mean.
        wander: How far a smooth curve of unknown averaging strays from its trend; else 0.
        wanders: The most that it can stray in each stretch, given how little it moves there.
    """

    values: Floats
    starts: list[int]
    means: list[float]
    errors: list[float]
    opening: float
    opening_error: float
    scatter: float
    are_independent: bool
    wander: float
    wanders: list[float]


def stretches(curve: Curve, running: RunningMean | None) -> Stretches:
    """Cut a curve of three or more points into as many stretches as its noise allows."""
    values = _without_strays(curve.values)
    scatters = _scatters(values, 1) * _doubt(len(values)) ** 2
    scatter = math.sqrt(scatters.sum() / len(scatters))
    starts, counts, means = _means(curve.steps, values, scatter)
    # Learning may be over within the first stretch, so the opening is as short as noise allows.
    relative_noise = 10 * scatter / (float(means.max() - means.min()) or 1)
    count = max(1, math.ceil(min(len(values) // 20, relative_noise * relative_noise)))
    # Returns scatter more as they grow, so a stretch with enough points is judged by its own.
    own = np.add.reduceat(np.concatenate([scatters[:1], scatters, scatters[-1:]]), starts)
    errors = np.sqrt((own + 4 * scatter * scatter) / ((counts + 4) * counts))
    early = scatters[: max(8, len(values) // 4)]
    opening_error = math.sqrt(early.sum() / len(early) / count)
    wander = 0.0
    if running is None:
        wander = _wander(means) if _is_smooth(values, scatter) else 0.0
    elif not _are_independent(moves := _moves(values, running)):
        spread, episodes = _spread_of_episodes(moves), running.episodes
        behind = np.minimum(episodes[starts + counts // 2], running.window)
        added = episodes[starts + counts - 1] - episodes[starts]
        errors = np.maximum(errors, spread / np.sqrt(np.maximum(behind, added)))
        behind_opening = min(episodes[(count - 1) // 2], running.window)
        opening_error = max(opening_error, spread / math.sqrt(behind_opening))
    calm = _LEVEL_OVER_SCATTER * np.sqrt(own / counts) if wander else errors
    return Stretches(
        values,
        starts.tolist(),
        means.tolist(),
        errors.tolist(),
        float(values[:count].sum()) / count,
        opening_error,
        scatter,
        running is None,
        wander,
        np.minimum(wander, calm).tolist(),
    )


def customary_running_mean(curve: Curve, is_named_so: bool) -> RunningMean | None:
    """Take a curve that is logged by episode for a running mean, if its name or its moves say so.

    While such a mean fills, its nth move is an nth of an episode's size.
    """
    spacing = (curve.end - curve.begin) / (len(curve) - 1)
    if spacing > _CUSTOMARY_WINDOW / 4:
        return None
    running = RunningMean(_CUSTOMARY_WINDOW, max(spacing, 1) * np.arange(1.0, len(curve) + 1))
    if is_named_so:
        return running
    moves = np.abs(np.diff(curve.values[: int(_CUSTOMARY_WINDOW / max(spacing, 1))]))
    numbers, moves = np.arange(2, len(moves) + 2)[moves > 0], moves[moves > 0]
    if len(moves) < 4:
        return None
    # The log of the odds for moves that shrink so, against moves that keep their size.
    odds = np.log(numbers).sum() - len(moves) * math.log(moves @ numbers / moves.sum())
    return running if odds > 2 else None


def after_warm_up(curve: Curve) -> Curve:
    """Leave out the climb of a running mean that began at 0 and not at the first episode."""
    if len(curve) <= 2 * _CUSTOMARY_WINDOW:
        return curve
    moves = np.diff(curve.values[:6])
    from_zero = (moves * curve.first > 0).all() and abs(curve.first) < 3 * abs(moves.mean())
    return curve[_CUSTOMARY_WINDOW:] if from_zero else curve


def _without_strays(values: Floats) -> Floats:
    """Pull in the odd freak episode, but not last points that are off the scale: they are news."""
    if len(values) < 20:
        return values
    rank = max(1, len(values) // 200)
    ordered = np.partition(values, (0, rank, len(values) - 1 - rank, len(values) - 1))
    low, high = float(ordered[rank]), float(ordered[-1 - rank])
    reach = 2 * (high - low)
    if low - reach <= ordered[0] and ordered[-1] <= high + reach:
        return values
    clipped = values.clip(low - reach, high + reach)
    ordinary = np.flatnonzero(values >= low - 5 * max(reach, abs(low)))
    clipped[ordinary[-1] + 1 :] = values[ordinary[-1] + 1 :]
    return clipped


def _scatters(values: Floats, lag: int) -> Floats:
    """Estimate each point's variance from second differences, which a trend does not enter."""
    rises = values[lag:] - values[:-lag]
    return _capped_squares(rises[lag:] - rises[:-lag]) / 6


def _capped_squares(values: Floats) -> Floats:
    """Square the values and cap the largest few, lest a collapse count as noise."""
    squares = values * values
    middle, high = len(squares) // 2, max(len(squares) // 2, len(squares) * 99 // 100 - 3)
    ordered = np.partition(squares, (middle, high))
    cap = max(float(ordered[high]), 16 * float(ordered[middle]))
    return squares.clip(max=cap) if cap else squares  # Rare events are all the noise there is.


def _is_smooth(values: Floats, scatter: float) -> bool:
    """Whether neighbours are plainly more alike than points three apart.

    The ratio of the two scatters is 1 for independent points, and √3 for a running mean.
    """
    if len(values) < _LEAST_TO_TELL:
        return False
    wider = _scatters(values, 3)
    return bool(math.sqrt(wider.sum() / len(wider)) * _doubt(len(values)) > 1.25 * scatter)


def _means(steps: Ints, values: Floats, scatter: float) -> tuple[Ints, Ints, Floats]:
    """Return each stretch's first index, its count of points and its mean."""
    for wanted, tolerated in _RESOLUTIONS:
        first, last = float(steps[0]), float(steps[-1])
        edges = np.empty(wanted + 1, np.int64)
        edges[:-1] = steps.searchsorted(first + np.arange(wanted) * ((last - first) / wanted))
        edges[0], edges[-1] = 0, len(steps)
        counts = edges[1:] - edges[:-1]
        starts, counts = edges[:-1][counts > 0], counts[counts > 0]
        means = np.add.reduceat(values, starts) / counts
        if not scatter * math.sqrt(wanted / len(values)) > tolerated * (means.max() - means.min()):
            break
    return starts, counts, means


def _moves(values: Floats, running: RunningMean) -> Floats:
    """Scale a running mean's moves so that, in pure noise, each varies as one episode does."""
    # It is logged again while no episode ends, and parallel episodes may all end at once.
    is_new = np.ones(len(values), bool)
    ended = running.episodes[1:] - running.episodes[:-1]
    is_new[1:] = (values[1:] != values[:-1]) | (ended > running.window / 2)
    window, episodes, values = running.window, running.episodes[is_new], values[is_new]
    filled = 1 / np.minimum(episodes, window)
    replaced = np.maximum(episodes, window)
    replaced = np.minimum(replaced[1:] - replaced[:-1], window)
    variances = filled[:-1] - filled[1:] + replaced * (2 / window**2)
    moving = variances > 0
    return np.asarray((values[1:] - values[:-1])[moving] / np.sqrt(variances[moving]))


def _are_independent(moves: Floats) -> bool:
    """Whether each move is plainly undone by the next, as happens between independent points."""
    if len(moves) < _LEAST_TO_TELL:
        return False
    centred = moves - moves.sum() / len(moves)
    limit = max(0.3, 3.5 / math.sqrt(len(moves)))
    return bool(centred[1:] @ centred[:-1] < -limit * (centred @ centred))


def _doubt(count: int) -> float:
    """Widen an error that was estimated from few points, much as Student's t does."""
    return 1 + 4 / count


def _spread_of_episodes(moves: Floats) -> float:
    """Estimate the standard deviation of single episodes."""
    if len(moves) < 2:  # It has only stepped from one level to another.
        return 0.0
    squares = _capped_squares(moves[1:] - moves[:-1])  # A trend is in both, and cancels.
    # Were it all noise, the first half would be as noisy as the rest.
    half = squares[: (len(squares) + 1) // 2]
    variance = min(squares.sum() / len(squares), 3 * half.sum() / len(half)) / 2
    return math.sqrt(variance) * _doubt(len(moves))


def _wander(means: Floats) -> float:
    """Estimate how far a smooth curve strays from its own trend, over an eighth of the run."""
    lag = max(1, len(means) // 8)
    if len(means) <= 2 * lag:
        return 0.0
    bends = np.abs(means[2 * lag :] - 2 * means[lag:-lag] + means[: -2 * lag])
    return quantile(bends) / (0.6745 * math.sqrt(6))  # The median size of a normal variable.

"""Sets each run beside the other runs of its task, and finds those that clearly trail one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from gammadoctor.diagnosis import differences
from gammadoctor.diagnosis.curve import quantile
from gammadoctor.diagnosis.summary import Course, Summary
from gammadoctor.folders import shared_folder
from gammadoctor.model.diagnosis import Behind, Differences, Outcome, Span
from gammadoctor.model.run import Floats
from gammadoctor.model.signals import SignalName

# Of the better run's gain. Seeds of one set-up commonly end a third apart.
FAR_BEHIND = 0.5
# Of the return's size. A lead that is small beside the return itself is no news.
NOTICEABLE = 0.2
# Times the two curves' moves from one thirty-second of the run to the next.
OVER_NOISE = 2.0
# Times the smaller start. Fresh policies score alike, unless the reward has another scale.
OTHER_SCALE = 3.0
# Of the better run's gain. Starts that lie closer differ only by the luck of the first episodes.
SAME_START = 0.02
# Of the larger start. With no name for the task, only starts this close suggest that it is one.
ALIKE_START = 0.25

_JUDGED = (Outcome.LEARNED, Outcome.STALLED, Outcome.COLLAPSED, Outcome.UNKNOWN)
_MOST_RIVALS = 12  # The best so many runs are weighed as the one to learn from.
_GRID = 48  # Steps at which the runs of a task are ranked.
_LATE = 0.8  # A level is the mean over the last fifth of the steps up to it.


class _Gap(NamedTuple):
    steps: Span
    own: float
    theirs: float


class _Defeat(NamedTuple):
    gap: _Gap
    by: Summary
    differences: Differences


def trailing(summaries: Iterable[Summary]) -> dict[Summary, Behind]:
    """Find the runs that another of their task clearly beats on equal steps."""
    tasks: dict[tuple[object, SignalName], dict[Summary, Course]] = {}
    for each in summaries:
        for signal, course in each.courses.items() if each.outcome in _JUDGED else ():
            # An ELO rates a player only against its own past.
            if signal != SignalName.ELO and len(course.steps) > 2:
                tasks.setdefault((_task(each), signal), {})[each] = course
    found = (_Task(signal, courses).trailing() for (_, signal), courses in tasks.items())
    return dict(chain.from_iterable(found))


def _task(run: Summary) -> object:
    """Name a run's task. Without an environment's id, it can only be that of its neighbours."""
    path, _, policy = run.key
    library = run.trainer[0]
    if run.environment:
        where: object = run.environment
    elif library == "ML-Agents":
        where = path.parents[1:2], path.name  # Its behaviour.
    else:
        where = path.parents[run.name.count("/") :][:1]
    # Libraries count steps and average returns each in its own way.
    return where, library, policy, run.step_unit


class _Task:
    """The runs of one task, as one signal shows them."""

    def __init__(self, signal: SignalName, courses: Mapping[Summary, Course]) -> None:
        self._signal, self._courses, self._runs = signal, courses, list(courses)
        self._best: dict[int, list[Summary]] = {}

    def trailing(self) -> Iterator[tuple[Summary, Behind]]:
        """Compare those runs that are judged by this signal with all the rest."""
        for run in self._runs if len(self._runs) > 1 else ():
            is_judged_so = run.measure and run.measure.signal == self._signal
            if is_judged_so and (beaten := list(self._beaten(run))):
                gap, other, found = _most_telling(beaten)
                name, shown = _name_beside(other, run), differences.in_the_trainers_words(found)
                yield run, Behind(other.key[0], name, *gap, shown, found, run.environment)

    @cached_property
    def _grid(self) -> Floats:
        ends = [each.steps[-1] for each in self._courses.values()]
        return np.geomspace(max(min(ends), 1), max(*ends, 1), _GRID)

    @cached_property
    def _levels(self) -> Floats:
        courses = self._courses.values()
        return np.array([np.interp(self._grid, each.steps, each.means) for each in courses])

    def _best_at(self, step: float) -> list[Summary]:
        """List the runs that learned, and stood highest by about that step."""
        at = min(int(self._grid.searchsorted(step)), _GRID - 1)
        if at not in self._best:
            ranked = (self._runs[i] for i in np.argsort(-self._levels[:, at], kind="stable"))
            learned = (each for each in ranked if each.outcome == Outcome.LEARNED)
            self._best[at] = list(islice(learned, _MOST_RIVALS))
        return self._best[at]

    def _beaten(self, run: Summary) -> Iterator[_Defeat]:
        course = self._courses[run]
        for other in self._best_at(course.steps[-1]):
            shorter, longer = (run, other) if run.longest < other.longest else (other, run)
            if shorter.is_limit and shorter.longest < longer.longest:  # Another time limit.
                continue
            if gap := _gap(course, self._courses[other], bool(run.environment)):
                found = differences.between(run, other)
                if not differences.changes_the_task(found):
                    yield _Defeat(gap, other, found)


def _name_beside(other: Summary, run: Summary) -> str:
    """Name a run, with the folders above it if the one beside it has the same name."""
    if other.name != run.name:
        return other.name
    path = other.key[0]
    shared = shared_folder(path, run.key[0])
    return path.relative_to(shared).as_posix() if shared else other.name


def _most_telling(beaten: Sequence[_Defeat]) -> _Defeat:
    """Choose the run that differs least, among those that the best has not left far behind."""
    lead = max(each.gap.theirs - each.gap.own for each in beaten)
    good = (each for each in beaten if each.gap.theirs - each.gap.own >= (1 - FAR_BEHIND) * lead)
    return min(good, key=lambda each: len(each.differences))


def _gap(run: Course, other: Course, is_named: bool) -> _Gap | None:
    """Return the last steps that two runs share and their levels there, if the first is far behind.

    A run that caught up later does not trail. `is_named` says that their task is known to be one.
    """
    end = float(run.steps[-1])
    step = min(end, float(other.steps[-1]))
    if step < max(run.steps[0], other.steps[0]):
        return None
    own, theirs = _level(run, step), _level(other, step)
    gain = theirs - min(run.start, other.start)
    if not theirs - own > FAR_BEHIND * gain:
        return None
    lead = theirs - max(own, _level(run, end))
    is_far = lead > max(FAR_BEHIND * gain, NOTICEABLE * max(abs(own), abs(theirs)))
    is_clear = is_far and lead > OVER_NOISE * (_noise(run) + _noise(other))
    is_behind = is_clear and _begin_alike(run.start, other.start, gain, is_named)
    return _Gap((int(_LATE * step), int(step)), own, theirs) if is_behind else None


@lru_cache(maxsize=256)  # The best runs are asked again and again.
def _level(run: Course, step: float) -> float:
    last = max(int(run.steps.searchsorted(step, "right")), 1)
    first = min(int(run.steps.searchsorted(_LATE * step)), last - 1)
    return float(run.means[first:last].sum()) / (last - first)


@lru_cache(maxsize=256)
def _noise(run: Course) -> float:
    return quantile(np.abs(run.means[2:] - 2 * run.means[1:-1] + run.means[:-2])) / 2


def _begin_alike(one: float, other: float, gain: float, is_named: bool) -> bool:
    apart = abs(one - other)
    smaller, larger = sorted((abs(one), abs(other)))
    if is_named:
        return larger <= OTHER_SCALE * smaller or apart <= SAME_START * gain
    return apart < ALIKE_START * larger

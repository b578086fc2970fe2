"""Finds the folders that hold one training, and joins their runs.

A shared process or a start seconds later proves nothing, and a true resume may come a day later.
What counts is that the steps go on, or that the policy does.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gammadoctor.diagnosis.summary import Ends, Summary
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.run import Run, Series
from gammadoctor.model.signals import SignalName

# Logged points. A resumed log takes up within a few points of where the last one ended.
STEP_GAP = 3.0
# Of the earlier log's steps. A checkpoint to resume from is seldom older.
REWIND = 0.1
# Of a std or an entropy. Over one update it changes by less, on real resumes.
CARRIES_OVER = 0.06
# Of the way back to a fresh policy's value. Nearer than this to the old one, it is the old one.
NEARER_THE_OLD = 0.2
# Seconds. A script that calls learn() in a loop goes on within this.
AT_ONCE = 60.0
# Of a fresh policy's return. The first rollouts of two seeds lie no further apart.
LIKE_FRESH = 0.5

_MOST_WEIGHED = 200  # Of the runs that end at one step.
_COUNTER = re.compile(r"(_\d+)+$")
_RESTARTS_ITS_STEPS = ("Stable-Baselines3", "SBX", "Stable-Baselines 2")


def chains(summaries: Iterable[Summary]) -> list[list[Summary]]:
    """List each training that went on in further folders, in the order of its parts."""
    groups: dict[object, list[Summary]] = {}
    for each in summaries:
        path, _, policy = each.key
        if not policy and each.outcome != Outcome.NOT_RL:
            holder = path.parents[each.name.count("/")] if path.parents else path
            groups.setdefault((holder, each.trainer, each.environment), []).append(each)
    found = []
    for group in groups.values():
        group.sort(key=lambda each: each.times[0])
        following = dict([*_by_policy(group), *_by_steps(group)])
        later = set(following.values())
        for first in (each for each in following if each not in later):
            found.append(chain := [first])
            while chain[-1] in following:
                chain.append(following[chain[-1]])
    return found


def _by_steps(group: Sequence[Summary]) -> Iterator[tuple[Summary, Summary]]:
    """Link a log that begins midway to the one earlier log that ends there."""
    by_end = sorted(group, key=_last_step)
    links = []
    for new in group:
        first, _, spacing = new.steps
        if first <= 2 * STEP_GAP * spacing or not spacing:
            continue
        left = bisect_left(by_end, first - STEP_GAP * spacing, key=_last_step)
        right = bisect_right(by_end, first * (1 + REWIND), key=_last_step)
        near = by_end[left:right][-_MOST_WEIGHED:]
        olds = [old for old in near if _follows(old, new) and _may_carry(old, new)]
        olds = [old for old in olds if _stem(old) == _stem(new)] or olds
        links += [(olds[0], new)] if len(olds) == 1 else []
    # Two runs that go on from one checkpoint are branches, and neither is the training.
    takers = Counter(old for old, _ in links)
    return (link for link in links if takers[link[0]] == 1)


def _by_policy(group: Sequence[Summary]) -> Iterator[tuple[Summary, Summary]]:
    """Link numbered folders whose steps begin again, while the policy goes on."""
    named: dict[str, list[Summary]] = {}
    for each in group:
        if each.trainer[0] in _RESTARTS_ITS_STEPS and (each.carried or _is_one_point(each)):
            named.setdefault(_stem(each), []).append(each)
    for runs in named.values():
        head, unproven = runs[0], []
        for old, new, later in zip(runs, runs[1:], [*runs[2:], None], strict=False):
            begins_again = new.steps[0] <= 2 * STEP_GAP * new.steps[2]
            verdict = _goes_on(head, old, new) if begins_again and _follows(old, new) else False
            if verdict and later and _are_branches(head, old, new, later):
                verdict = False
            if verdict is None:  # The policy has hardly moved yet. Only later folders can tell.
                unproven.append((old, new))
            elif verdict:
                yield from (*unproven, (old, new))
                unproven = []
            else:
                head, unproven = new, []


def _goes_on(head: Summary, old: Summary, new: Summary) -> bool | None:
    """Whether `new` has the policy that `old` ended with; None if a fresh one would look alike."""
    if not (head.carried and old.carried and new.carried):
        return _return_goes_on(head, old, new)
    fresh, ended, began = head.carried.first, old.carried.last, new.carried.first
    size = abs(fresh) if new.carried.signal == SignalName.ENTROPY else abs(ended)
    is_close = abs(began - ended) <= CARRIES_OVER * size
    is_in_a_loop = new.times[0] - old.times[1] <= AT_ONCE and is_close
    if abs(began - fresh) <= CARRIES_OVER * abs(fresh):
        is_alike = 1 / 2 <= (new.steps[1] + 1) / (abs(old.steps[1]) + 1) <= 2
        return None if is_in_a_loop and is_alike else False
    if is_in_a_loop:
        return True
    is_the_old = abs(began - ended) < NEARER_THE_OLD * abs(fresh - ended)
    return is_the_old and not _looks_fresh(new.carried) and _keeps_its_return(head, old, new)


def _are_branches(head: Summary, old: Summary, new: Summary, later: Summary) -> bool:
    """Whether the folder after `new` also goes on from `old`."""
    if not (old.carried and new.carried and later.carried):
        return False
    began = later.carried.first
    is_nearer = abs(began - old.carried.last) < abs(began - new.carried.last)
    is_alike = abs(began - new.carried.first) < NEARER_THE_OLD * abs(began - new.carried.last)
    return is_nearer and is_alike and _goes_on(head, new, later) is False


def _return_goes_on(head: Summary, old: Summary, new: Summary) -> bool | None:
    """Judge calls of one rollout each, which end before SB3 logs anything of the policy."""
    is_in_a_loop = new.times[0] - old.times[1] <= AT_ONCE and old.steps == new.steps
    if not (is_in_a_loop and _is_one_point(new) and head.measure and new.measure):
        return False
    fresh, began = head.measure.first, new.measure.first
    if old is head or abs(began - fresh) <= LIKE_FRESH * abs(fresh):
        return None
    return _keeps_its_return(head, old, new)


def _is_one_point(run: Summary) -> bool:
    return run.steps[0] == run.steps[1]


def _looks_fresh(carried: Ends) -> bool:
    """Whether an entropy is that of a few even actions, as on another task."""
    actions = math.exp(min(carried.first, 3)) if carried.signal == SignalName.ENTROPY else 0
    return 1 < actions < 19 and 0 <= round(actions) / actions - 1 < CARRIES_OVER / 5


def _keeps_its_return(head: Summary, old: Summary, new: Summary) -> bool:
    if not (head.measure and old.measure and new.measure):
        return False
    began = new.measure.first
    return abs(began - old.measure.last) <= abs(began - head.measure.first)


def _may_carry(old: Summary, new: Summary) -> bool:
    """Whether nothing says that a log which takes up at another's step has another policy."""
    if not (old.carried and new.carried):
        return _stem(old) == _stem(new)
    moved = abs(old.carried.first - old.carried.last)
    allowed = max(CARRIES_OVER * abs(old.carried.last), NEARER_THE_OLD * moved)
    return abs(new.carried.first - old.carried.last) <= allowed


def _follows(old: Summary, new: Summary) -> bool:
    gammas = {each.configuration.get("gamma") for each in (old, new)} - {None}
    if len(gammas) > 1:  # It was trained on for another objective.
        return False
    return old.key[0] != new.key[0] and old.times[0] < new.times[0] >= old.times[1] - 1


def _stem(run: Summary) -> str:
    return _COUNTER.sub("", run.name)


def _last_step(run: Summary) -> int:
    return run.steps[1]


def joined(runs: Sequence[Run]) -> Run:
    """Join the runs of one training. Steps that begin again are counted on."""
    first = runs[0]
    parts: dict[str, list[Series]] = {}
    abandoned: dict[str, list[Series]] = {}
    offset = reached = 0
    for before, run in zip((None, *runs), runs, strict=False):
        if before and _begins_again(before, run):
            offset = reached
        for tag, series in run.scalars.items():
            new, kept = _shifted(series, offset), parts.setdefault(tag, [])
            lost = [_shifted(each, offset) for each in run.abandoned.get(tag, ())]
            while kept and kept[-1].steps[-1] > new.steps[0]:  # It went back to a checkpoint.
                old = kept.pop()
                lost.append(old[old.steps > new.steps[0]])
                kept += [rest] if len(rest := old[old.steps <= new.steps[0]]) else []
            kept.append(new)
            abandoned.setdefault(tag, []).extend(lost)
        reached = offset + _extent(run)
    others = runs[1].name if len(runs) == 2 else f"{runs[1].name} to {runs[-1].name}"
    notice = f"One training in {len(runs):,} folders: it goes on in {others}."
    return replace(
        first,
        scalars={tag: Series.joined(each) for tag, each in parts.items()},
        abandoned={tag: each for tag, each in abandoned.items() if each},
        launches=tuple(time for run in runs for time in run.launches),
        notices=(notice, *(each for run in runs for each in run.notices)),
        filled=first.filled.union(*(run.filled for run in runs)),
        continued_in=tuple(run.folder for run in runs[1:]),
    )


def _begins_again(old: Run, new: Run) -> bool:
    """Whether most tags go back further than a checkpoint explains."""
    shared = old.scalars.keys() & new.scalars.keys()
    back = (new.scalars[t].steps[0] <= old.scalars[t].steps[-1] / (1 + REWIND) for t in shared)
    return 2 * sum(back) >= len(shared) or _extent(new) == _extent(old)


def _extent(run: Run) -> int:
    return max(int(each.steps[-1]) for each in run.scalars.values())


def _shifted(series: Series, offset: int) -> Series:
    return Series(series.steps + offset, series.values, series.wall_times) if offset else series

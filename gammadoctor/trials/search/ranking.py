"""Says which candidate of a search for a fix leads, and which has won.

Only a run of full length can lead, as a short one favours a low gamma and a high learning rate.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from gammadoctor.jobs.job import Candidate, Job, Showed
from gammadoctor.trials import statistics
from gammadoctor.trials.search import ideas

PRUNING = "without "  # Begins the idea of a candidate that leaves a change out.
AGAIN = "again"  # The idea of a candidate that repeats the leader on another seed.
CHECK = "check"  # That of one that so repeats a candidate which leaves a change out.
LEAST_BUDGET_TO_REPEAT = 8
FOLLOWERS = {"norm_gamma": "gamma", "sde_sample_freq": "use_sde"}
_KEPT_SHARE = 0.9  # Of the best gain. Fewer changes that keep so much of it win.
_TIMELY_SHARE = 0.8  # Of a gain in the return over all of training.
_LUCKY_SHARE = 2 / 3  # Of a gain. To lose less on another seed is ordinary noise.
_CLEAR_SHARE, _LEAST_SHARE = 0.05, 0.01  # Of the best gain, and of the baseline's score.
_HELD = (Showed.ALIKE, Showed.BETTER)
_WHOLE = (Showed.MEASURED, Showed.BETTER, Showed.ALIKE, Showed.WORSE)


def compared(candidate: Candidate, tried: Sequence[Candidate]) -> Showed:
    """Say how a candidate that ran to its end did against the one that it came from."""
    parent = next((each for each in tried if each.arm.name == candidate.parent), None)
    if candidate.score is None:
        return Showed.DIVERGED
    if parent is None:
        return Showed.MEASURED
    gain, margin = score_of(candidate) - score_of(parent), _margin(candidate, parent, tried)
    if candidate.idea in (AGAIN, CHECK):
        margin = max(margin, _LUCKY_SHARE * (score_of(parent) - score_of(tried[0])))
    return Showed.BETTER if gain > margin else Showed.WORSE if gain < -margin else Showed.ALIKE


def slack(candidate: Candidate, tried: Sequence[Candidate]) -> float:
    """Return how far a candidate may fall short of its parent, and still be of use."""
    gain = score_of(leader(tried)) - score_of(tried[0])
    return (1 - _KEPT_SHARE) * gain if is_pruning(candidate) and math.isfinite(gain) else 0


def leader(tried: Sequence[Candidate]) -> Candidate:
    """Find the candidate to build on. A trusted step is kept unless it hurts."""
    found, *others = contenders(tried)
    for each in _whole(others):
        is_trusted = each.idea in ideas.TRUSTED and each.parent == found.arm.name
        is_ahead = score_of(each) > score_of(found) + _margin(each, found, tried)
        if is_ahead or (is_trusted and each.showed != Showed.WORSE):
            found = each
    return found


def winner(job: Job, is_hopeful: bool = False) -> Candidate | None:
    """Find the fewest changes that gave nearly all of the best gain; None if nothing helped.

    A change is left out only once two seeds have done without it, where the budget allows that.
    `is_hopeful` takes the second for granted until it is known.
    """
    assert job.search
    checks = {each.parent: each.showed for each in job.tried if each.idea == CHECK and each.showed}
    is_trusted = is_hopeful or job.search.budget < LEAST_BUDGET_TO_REPEAT
    unchecked = Showed.ALIKE if is_trusted else Showed.NOTHING_YET
    tried = [
        each
        for each in job.tried
        if not is_pruning(each)
        or (checks.get(each.arm.name, unchecked) in _HELD and not _learned_late(each, job.tried))
    ]
    while (found := _simplest_near_the_best(job, tried)) is None or found.idea == AGAIN:
        if (seeds := contenders(tried)[0].seeds) == tried[0].seeds:
            return None
        tried = [each for each in tried if each.seeds != seeds]  # Nothing did better on that one.
    return found


def contenders(tried: Sequence[Candidate]) -> list[Candidate]:
    """List the runs of the seed that the search goes by: the last that luck has failed on."""
    again = [c for c in tried if c.idea == AGAIN and c.showed in (Showed.WORSE, Showed.DIVERGED)]
    seeds = [tried[0], *again][-1].seeds
    return [each for each in tried if each.seeds == seeds and each.idea != CHECK]


def is_pruning(candidate: Candidate) -> bool:
    return candidate.idea.startswith(PRUNING)


def settings_in(changes: Mapping[str, Any]) -> list[str]:
    """List the settings that are changed in their own right."""
    return list(dict.fromkeys(FOLLOWERS.get(name, name) for name in changes))


def score_of(candidate: Candidate) -> float:
    """Return a score that can be ranked: to diverge is the worst."""
    return -math.inf if candidate.score is None else candidate.score


def _simplest_near_the_best(job: Job, tried: Sequence[Candidate]) -> Candidate | None:
    base, best = tried[0], leader(tried)
    least = score_of(best)
    if base.score is not None:
        usual = statistics.least_gain([base.score]) if job.least_gain is None else job.least_gain
        if score_of(best) - base.score <= max(usual, _margin(best, base, tried)):
            return None
        least -= (1 - _KEPT_SHARE) * (least - base.score)
    elif best is not base:
        least -= statistics.least_gain([least])
    return min(
        (each for each in _whole(contenders(tried)) if each.parent and score_of(each) >= least),
        key=lambda each: (len(settings_in(each.arm.changes)), each is not best, -score_of(each)),
        default=None,
    )


def _learned_late(candidate: Candidate, tried: Sequence[Candidate]) -> bool:
    """Whether it caught up with its parent only late, which on other seeds may be never."""
    parent = next(each for each in tried if each.arm.name == candidate.parent)
    own, theirs = (each.average - tried[0].average for each in (candidate, parent))
    return theirs > 0 and own < _TIMELY_SHARE * theirs


def _whole(tried: Sequence[Candidate]) -> list[Candidate]:
    return [each for each in tried if each.showed in _WHOLE]


def _margin(one: Candidate, other: Candidate, tried: Sequence[Candidate]) -> float:
    """Return the least difference between two scores that is taken for real."""
    gains = [score_of(each) - score_of(tried[0]) for each in _whole(tried)]
    gain = max(filter(math.isfinite, gains), default=0)
    least = _LEAST_SHARE * abs(tried[0].score or 0)
    return max(2 * math.hypot(one.noise, other.noise), _CLEAR_SHARE * gain, least)

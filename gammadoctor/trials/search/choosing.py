"""Decides what a search for a fix tries next."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from gammadoctor.jobs.job import Arm, Candidate, Job, Showed
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.trials.search import ideas
from gammadoctor.trials.search.ideas import Idea
from gammadoctor.trials.search.ranking import (
    AGAIN,
    CHECK,
    FOLLOWERS,
    LEAST_BUDGET_TO_REPEAT,
    PRUNING,
    contenders,
    is_pruning,
    leader,
    score_of,
    settings_in,
    winner,
)

SEEDS = 4  # The most that it uses. Its winner is confirmed on those that follow.
_AGAIN_AFTER = 1 / 3  # Of the budget.
_PRUNING_SHARE = 1 / 4  # Of the budget.

Prepare = Callable[[Arm], Arm | None]  # Readies an arm for the trainer; None if it cannot take it.


def at_once(job: Job) -> int:
    """Count the candidates that may run together. More would leave few to learn from results."""
    assert job.search
    return max(2, job.search.budget // 6)


def following(
    job: Job,
    runs_left: float,
    settings: Mapping[str, Any],
    diagnoses: Mapping[str, Diagnosis],
    prepare: Prepare,
) -> Candidate | None:
    """Choose the next candidate; None if there is none until another result is in.

    Args:
        job: With what it has tried, and is trying.
        runs_left: Of its budget, with each unfinished run counted in full.
        settings: The baseline's, as far as they are known.
        diagnoses: By the names of the candidates.
        prepare: For the job's trainer.
    """
    assert job.search
    is_founding = any(each.idea in ideas.TRUSTED and not each.showed for each in job.tried)
    if runs_left < 1 or is_founding:  # All that follows may build on that.
        return None
    fewer = list(_prunings(job))
    checking = int(job.search.budget >= LEAST_BUDGET_TO_REPEAT)
    is_pruned = any(map(is_pruning, job.tried))
    wanted = len(fewer) + checking * bool(fewer or is_pruned)
    kept_back = min(wanted, int(_PRUNING_SHARE * job.search.budget))
    steps = _steps_from_the_leader(job, settings, diagnoses, prepare)
    has_room = runs_left >= kept_back + 1
    is_time = runs_left <= (1 - _AGAIN_AFTER) * job.search.budget
    is_due = is_time and all(each.idea != AGAIN for each in job.tried)
    queue: list[Iterable[Candidate]] = [_repeat(job) if is_due else (), steps] if has_room else []
    queue += [fewer if runs_left >= 1 + checking else (), _check(job) if checking else ()]
    for each in chain(*queue, _repeat(job) if runs_left >= 2 else ()):
        arm = prepare(replace(each.arm, name=f"try-{len(job.tried)}"))
        if arm and arm.changes and _is_new(found := replace(each, arm=arm), job.tried):
            return found
    return None


def _repeat(job: Job) -> Iterator[Candidate]:
    """Yield the winner so far on a new seed, unless it is already known to need luck."""
    assert job.search
    seeds = sorted({each.seeds[0] for each in job.tried})
    is_waiting = any(each.idea == AGAIN and not each.showed for each in job.tried)
    if job.search.budget >= LEAST_BUDGET_TO_REPEAT and len(seeds) < SEEDS and not is_waiting:
        best = winner(job) if job.tried[0].showed else None
        if best and best in contenders(job.tried):
            why = f"It shows whether {best.arm.name} was only lucky."
            yield Candidate(best.arm, [seeds[-1] + 1], why, AGAIN, best.arm.name)


def _check(job: Job) -> Iterator[Candidate]:
    """Yield the simplest candidate on another seed, once no simpler one is being tried."""
    is_waiting = any(is_pruning(each) and not each.showed for each in job.tried)
    best = winner(job, is_hopeful=True) if job.tried[0].showed else None
    if best and is_pruning(best) and not is_waiting:
        first = job.tried[0].seeds[0]
        why = f"It shows whether {best.arm.name} can do with fewer changes on another seed too."
        yield Candidate(best.arm, [first + (best.seeds[0] == first)], why, CHECK, best.arm.name)


def _steps_from_the_leader(
    job: Job, settings: Mapping[str, Any], diagnoses: Mapping[str, Diagnosis], prepare: Prepare
) -> Iterator[Candidate]:
    """Yield what helped elsewhere, then each idea that is untried or has gone on helping."""
    assert job.search
    best = leader(job.tried)
    now = {**settings, **best.arm.changes}

    def changed(idea: Idea) -> Candidate:
        own = {k: v for k, v in idea.changes.items() if now.get(k) != v}
        own = {k: v for k, v in own.items() if prepare(Arm("", {k: v}))}
        changes = {**best.arm.changes, **own}
        if "gamma" in own and "norm_gamma" in settings:
            changes["norm_gamma"] = own["gamma"]
        changes = {k: v for k, v in changes.items() if settings.get(k) != v}
        return Candidate(Arm("", changes), best.seeds, idea.why, idea.name, best.arm.name)

    by_name = {each.arm.name: each for each in job.tried}
    latest = {each.idea: each for each in job.tried}
    helped = [each for each in job.tried if _has_helped(each) and not is_pruning(each)]
    for each in sorted(helped, key=score_of, reverse=True):
        before = {**settings, **by_name[each.parent].arm.changes}
        step = {k: v for k, v in each.arm.changes.items() if before.get(k) != v}
        if all(now.get(name) == before.get(name) for name in step):
            why = f"It joins {best.arm.name} with what {each.arm.name} added."
            yield changed(Idea(each.idea, step, why))
    seen = diagnoses.get(best.arm.name)
    settled = {each.idea for each in job.tried if each.showed in (Showed.BETTER, Showed.FAILED)}
    found = ideas.of(now, job.steps or job.tried[0].steps, job.search.offered, seen)
    is_small = job.search.budget < LEAST_BUDGET_TO_REPEAT
    for idea in ideas.in_one_stride(found) if is_small else found:
        last = latest.get(idea.name)
        if last and last.seeds != best.seeds and (idea.is_urgent or last.showed == Showed.ALIKE):
            last = None  # It was set against a lucky run.
        if (last is None or last.showed == Showed.BETTER) and idea.opposite not in settled:
            why = f"It goes on the way of {last.arm.name}, which helped." if last else idea.why
            yield changed(replace(idea, why=why))


def _has_helped(candidate: Candidate) -> bool:
    is_trusted = candidate.idea in ideas.TRUSTED and candidate.showed == Showed.ALIKE
    return is_trusted or (
        candidate.showed == Showed.BETTER and candidate.idea not in (AGAIN, CHECK)
    )


def _prunings(job: Job) -> Iterator[Candidate]:
    """Yield the winner less some changes, first those for which its own steps showed least."""
    if not job.tried[0].showed or (best := winner(job, is_hopeful=True)) is None:
        return
    by_name, kept = {each.arm.name: each for each in job.tried}, settings_in(best.arm.changes)
    gains: dict[tuple[str, ...], tuple[float, int]] = {}
    each = best
    while parent := by_name.get(each.parent):
        step = {k: v for k, v in each.arm.changes.items() if parent.arm.changes.get(k) != v}
        added = [name for name in settings_in(step) if name in kept]
        if added and each.showed != Showed.BETTER:
            gains.setdefault(tuple(added), (-math.inf, 0))
        for place, name in enumerate(added):  # An idea names its main change first.
            gain = max(0, score_of(each) - score_of(parent))
            gains.setdefault((name,), (gain / (1 + 3 * place), -place))
        each = parent
    for names in sorted(gains, key=gains.__getitem__):
        rest = {k: v for k, v in best.arm.changes.items() if FOLLOWERS.get(k, k) not in names}
        listed = " and ".join(names)
        why = f"It shows whether {best.arm.name} needs its {listed}."
        found = Candidate(Arm("", rest), best.seeds, why, PRUNING + listed, best.arm.name)
        if rest and _is_new(found, job.tried):
            yield found


def _is_new(candidate: Candidate, tried: Sequence[Candidate]) -> bool:
    olds = (_own(each.arm.changes) for each in tried if each.seeds == candidate.seeds)
    return _own(candidate.arm.changes) not in olds


def _own(changes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in changes.items() if name != "norm_gamma"}

"""Adds to a run the curves that it lacks and a table of the same training has."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from gammadoctor.logs.tables import evaluations, monitor, progress
from gammadoctor.logs.tables.kinds import Kind
from gammadoctor.logs.tables.sources import Source
from gammadoctor.model.run import Run, Series

_RETURN = re.compile(r"rew|return|score|\bep_r\b", re.IGNORECASE)
_EVALUATION = re.compile(r"eval|test", re.IGNORECASE)
_SB3_TAG = re.compile(
    r"time/fps|rollout/(ep_.*|exploration_rate)|eval/mean_ep_length|train/(entropy_loss|ent_coef)"
)
# SB3's tags would make another library's log look like SB3's.
_NEUTRAL_TAGS = {
    monitor.RETURN: "monitor/episode_return",
    monitor.LENGTH: "monitor/episode_length",
    monitor.SUCCESS: "monitor/success_rate",
    "eval/mean_ep_length": "eval/episode_length",
}
_VALUES_COMPARED = 16
_LEAST_SHARE_OF_STEPS, _MOST_SHARE_OF_STEPS = 0.5, 1.25


def may_add_to(tags: Collection[str], source: Source) -> bool:
    """Whether the source may have what a run with these tags lacks, without reading it."""
    if source.kind is Kind.SB3_PROGRESS:
        return any(tag not in tags for tag in progress.tags(source.tables[0]).values())
    if source.kind is Kind.EXPORT:
        return False
    evaluated = source.kind is Kind.EVALUATIONS
    return not any(
        _RETURN.search(tag) and bool(_EVALUATION.search(tag)) == evaluated for tag in tags
    )


def agreement(run: Run, table: Run) -> bool | None:
    """Whether the two have equal values at about equal steps. None if they share no tag."""
    shared = [tag for tag in table.scalars if tag in run.scalars]
    if not shared:
        return None
    # A return tells trainings apart best: a learning rate's schedule is the same for every seed.
    tag = max(shared, key=lambda tag: (bool(_RETURN.search(tag)), _variety(table.scalars[tag])))
    sparse, dense = sorted((run.scalars[tag], table.scalars[tag]), key=len)
    if dense.steps[-1] < sparse.steps[-1]:
        sparse = sparse[: max(1, int(sparse.steps.searchsorted(dense.steps[-1], "right")))]
    chosen = distinct_points(sparse, _VALUES_COMPARED)
    equal = 0
    for step, value in zip(chosen.steps, chosen.values, strict=True):
        at = int(dense.steps.searchsorted(step))
        nearby = dense.values[max(0, at - monitor.WINDOW) : at + monitor.WINDOW]
        equal += bool(np.isclose(nearby, value, rtol=1e-6, atol=1e-7).any())
    return 2 * equal > len(chosen) if len(chosen) else None


def _variety(series: Series) -> int:
    return len(np.unique(series.values[:100]))


def distinct_points(series: Series, most: int) -> Series:
    """Choose finite points from all along the series, no two with the same value."""
    finite = series[np.isfinite(series.values)]
    firsts = np.sort(np.unique(finite.values, return_index=True)[1])
    return finite[firsts[np.linspace(0, len(firsts) - 1, min(most, len(firsts))).astype(np.intp)]]


def fits(run: Run, table: Run) -> bool:
    """Whether a table can be of the run's training: by its values, or else its times and steps."""
    if (agrees := agreement(run, table)) is not None:
        return agrees
    are_dated = run.launches and table.launches
    if are_dated and (table.launches[0] > ended(run) or run.launches[0] > ended(table)):
        return False
    ours, theirs = (max(int(s.steps[-1]) for s in each.scalars.values()) for each in (run, table))
    return _LEAST_SHARE_OF_STEPS * ours <= theirs <= _MOST_SHARE_OF_STEPS * ours


def ended(run: Run) -> float:
    """Return the wall time of the run's last point."""
    return max(float(series.wall_times[-1]) for series in run.scalars.values())


def fill(run: Run, offers: Sequence[tuple[Source, Run]]) -> Run:
    """Add what the run lacks from each kind of table, if just one of that kind fits it."""
    for kind in sorted({source.kind for source, _ in offers}):
        fitting = [each for each in offers if each[0].kind is kind and fits(run, each[1])]
        if len(fitting) == 1:
            source, table = fitting[0]
            run = _with_launch(run, table)
            if may_add_to(run.scalars, source):
                run = _with_curves(run, source, table)
    return run


def _with_launch(run: Run, table: Run) -> Run:
    """Date a table that only counts seconds by one that knows when training began."""
    if run.launches or not table.launches or ended(run) > table.launches[0]:
        return run
    scalars = {
        tag: replace(series, wall_times=series.wall_times + table.launches[0])
        for tag, series in run.scalars.items()
    }
    return replace(run, scalars=scalars, launches=table.launches)


def _with_curves(run: Run, source: Source, table: Run) -> Run:
    is_foreign = source.kind in (Kind.MONITOR, Kind.EVALUATIONS) and not any(
        map(_SB3_TAG.fullmatch, run.scalars)
    )
    names = _NEUTRAL_TAGS if is_foreign else {}
    added = {
        names.get(tag, tag): series if table.launches else _timed_by(run, series)
        for tag, series in table.scalars.items()
        if names.get(tag, tag) not in run.scalars and np.isfinite(series.values).any()
    }
    if not added:
        return run
    first = next((tag for tag in (monitor.RETURN, evaluations.RETURN) if tag in added), min(added))
    what = first if len(added) == 1 else f"{first} and {len(added) - 1:,} more"
    return replace(
        run,
        scalars={**run.scalars, **added},
        filled=run.filled | frozenset(added),
        notices=(*run.notices, f"Read from {source.name}, as the log lacks it: {what}."),
    )


def _timed_by(run: Run, series: Series) -> Series:
    clock = max(run.scalars.values(), key=len)
    return replace(series, wall_times=np.interp(series.steps, clock.steps, clock.wall_times))

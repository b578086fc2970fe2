"""Pairs a run with the model zip and the Monitor file that its training wrote, by their times.

SB3 notes the time, resets its environments, and then opens the log. Names, equal step counts and
the saved `tensorboard_log` each mispair on real projects, so they only break ties.
"""

import math
import os
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from gammadoctor.logs.names import MODEL_NAME
from gammadoctor.model.algorithms import ALGORITHMS, Algorithm, Family
from gammadoctor.model.run import Run
from gammadoctor.settings import model_zip, sb3_files
from gammadoctor.settings.model_zip import Header
from gammadoctor.settings.surroundings import Launch, Surroundings, Tree

MAX_MODELS = 2000  # In a folder that is larger than what was searched of it.
HOW_TO_ATTACH = "To use a file, name it after the log on the command line, or drop it on the run."

_TIGHT = 1.5  # Seconds between a model's start and its log's, in nearly all true pairs.
_LOOSE = 30.0  # True pairs have lagged by 17 s, and a wrong one by 5.6 s.
_BESIDE = 600.0  # In the run's own folder only a simulator's slow start is in question.
_MONITOR_LEAD = 6.0  # Monitor starts its clock before the model is built.
_AT_ONCE = 0.1  # Seconds by which a file system's clock may put a log before its model.
_MOST_NAMED = 4
_MOST_TIED = 64
_RETURN = "rollout/ep_rew_mean"


@dataclass(frozen=True)
class Pairing:
    """A file that is the run's, and why; or, with no path, the reason that none is."""

    path: Path | None
    reason: str


class Pairer:
    """Pairs one run."""

    def __init__(self, run: Run, algorithm: Algorithm, around: Surroundings) -> None:
        self._run, self._algorithm, self._around = run, algorithm, around
        self._own = {str(run.folder), *map(str, run.continued_in)}
        names = around.listing(str(run.folder)).names
        self._own_logs = {name for name in names if "tfevents" in name}
        # A run that was read from tables begins when Monitor did, which is before the model.
        self._early = _TIGHT if self._own_logs else _MONITOR_LEAD

    @cached_property
    def _last_step(self) -> int:
        return max((int(each.steps[-1]) for each in self._run.scalars.values()), default=0)

    @cached_property
    def _slack(self) -> float:
        """How far a model's steps may lie from the log's last."""
        ends = (series.steps[-2:].tolist() for series in self._run.scalars.values())
        return max((2 * (each[-1] - each[0]) for each in ends), default=0) + 0.05 * self._last_step

    def model(self) -> Pairing | None:
        """Search from the run's folder outward, up to the first level that has a candidate."""
        folder = self._run.folder
        listing = self._around.listing(str(folder))
        may_hold_one = listing.folders or any(map(MODEL_NAME.fullmatch, listing.names))
        own = self._around.once(_headers, folder) if may_hold_one else []
        if found := self._in_own_folder(own):
            return found
        for parent in self._around.project_folders(self._run):
            tree = self._around.tree(parent)
            if tree.models and (found := self._in_tree(parent, tree)):
                return found
            if not tree.is_whole:
                break
        return self._unrelated(folder, own)

    def monitor(self) -> Pairing | None:
        """Find the one Monitor file that began just before this run's log, and no other's."""
        for parent in self._around.project_folders(self._run) if self._own_logs else ():
            tree, starts = self._around.tree(parent), self._around.once(_monitor_starts, parent)
            for launch in self._run.launches[:1] if starts else ():
                near = starts[bisect_left(starts, (launch - _MONITOR_LEAD,)) :]
                near = near[: bisect_right(near, (launch + _AT_ONCE,), hi=min(len(near), 2))]
                if len(near) == 1 and self._is_mine(tree, *near[0], launch):
                    return Pairing(Path(near[0][1]), _began(launch - near[0][0]))
            if not tree.is_whole:
                break
        return None

    def _is_mine(self, tree: Tree, start: float, monitor: str, launch: float) -> bool:
        is_next = not self._rivals(tree, start, launch)
        return is_next and not self._lies_by_another(tree, monitor, start, start + _MONITOR_LEAD)

    def _lies_by_another(self, tree: Tree, path: str, first: float, last: float) -> bool:
        """Whether a file lies nearer to another log of those times than to this one."""

        def shared(folder: str) -> int:
            return len(os.path.commonpath((folder, path)))

        own = shared(str(self._run.folder))
        return any(
            shared(each.folder) > own for each in self._others(tree, first, last)[:_MOST_TIED]
        )

    def _in_own_folder(self, headers: Sequence[Header]) -> Pairing | None:
        if not headers:
            return None
        run = self._run
        times = [float(series.wall_times[-1]) for series in run.scalars.values()]
        begun, ended = min(run.launches, default=0.0), max(times, default=0.0)
        lead = _BESIDE if run.attempts == 1 else _LOOSE
        for each in reversed(headers):
            is_in_time = begun - lead <= each.start <= ended + self._early
            is_undated = not (each.start and begun) and run.attempts == 1
            is_beside = os.path.dirname(each.path) == str(run.folder)
            if not (is_in_time or (is_undated and is_beside)) or not self._is_of_algorithm(each):
                continue
            if is_beside or not self._rivals(self._around.tree(run.folder), each.start, begun):
                when = " and was begun with it" if is_in_time else ""
                return Pairing(Path(each.path), f"it lies in the run's folder{when}")
        return None

    def _in_tree(self, parent: Path, tree: Tree) -> Pairing | None:
        headers = self._around.once(_headers, parent)
        for launch in reversed(self._run.launches):
            left = bisect_left(headers, launch - _LOOSE, key=_start)
            near = headers[left : bisect_right(headers, launch + self._early, key=_start)]
            # Checkpoints of one call of learn() share a start. The last of them stands for all.
            trainings = [list(each)[-1] for _, each in groupby(near, _start)]
            fitting = [each for each in trainings if self._fits(each, launch, tree)]
            if fitting:
                return self._chosen(fitting, trainings, launch, tree)
        if not tree.is_whole and len(tree.models) > MAX_MODELS:
            return Pairing(
                None, f"Only {MAX_MODELS:,} of the models in {parent.name} were looked at."
            )
        undated = [each for each in headers[:1] if not each.start]
        if undated and self._around.is_only_run(self._run.folder, parent):
            is_beside = os.path.dirname(undated[0].path) == str(parent)
            reason = "it gives no time, and no other run lies beneath it"
            return Pairing(Path(undated[0].path), reason) if is_beside else None
        return None

    def _fits(self, model: Header, launch: float, tree: Tree) -> bool:
        """Whether a model could be this run's, and did not plainly begin with another log."""
        if not self._is_of_algorithm(model):
            return False
        if self._lies_by_another(tree, model.path, model.start, model.start + _TIGHT):
            return False
        is_later = self._own_logs and model.start > launch + _AT_ONCE
        if is_later and self._rivals(tree, model.start, model.start + _TIGHT):
            return False
        if model.steps > self._last_step + self._slack and self._run.attempts == 1:
            # A log that is still being written, or was cut short, may be behind its model.
            return abs(launch - model.start) <= _TIGHT and not self._rivals(
                tree, model.start, launch
            )
        if launch - model.start <= _TIGHT:
            return True
        return not self._rivals(tree, model.start, launch - _TIGHT - 1)

    def _chosen(
        self, fitting: list[Header], trainings: list[Header], launch: float, tree: Tree
    ) -> Pairing:
        tight = [each for each in fitting if launch - each.start <= _TIGHT]
        candidates = tight or fitting
        if len(candidates) > 1 or not tight:
            holders = list(filter(self._has_its_episodes, candidates[:_MOST_TIED]))
            if len(holders) == 1:  # Twins with one seed may have the same first episodes.
                return Pairing(
                    Path(holders[0].path), "it holds the episodes that the log ends with"
                )
        only = candidates[0]
        if len(candidates) == 1:
            rivals = self._rivals(tree, only.start - _TIGHT, max(launch, only.start) + _TIGHT)
            others = sum(abs(each.start - only.start) <= 2 * _TIGHT for each in trainings) - 1
            ends_with_it = abs(only.steps - self._last_step) <= self._slack
            # Each other log that began at the same moment must have a model of its own.
            if (tight or ends_with_it) and (rivals <= others or self._has_its_episodes(only)):
                steps = ", and has its steps" if ends_with_it else ""
                return Pairing(Path(only.path), _began(launch - only.start) + steps)
        named = [each for each in candidates if self._bears_its_name(each)]
        if len(named) == 1 and tight:
            return Pairing(
                Path(named[0].path), f"{_began(launch - named[0].start)}, and has its name"
            )
        return Pairing(None, _unsure(candidates, "may be this run's model, but time cannot tell"))

    def _unrelated(self, folder: Path, headers: Sequence[Header]) -> Pairing | None:
        beside = [each for each in headers if os.path.dirname(each.path) == str(folder)]
        if not beside or self._run.attempts > 1:
            return None
        return Pairing(None, _unsure(beside, "lies beside the log, but is of another training"))

    def _rivals(self, tree: Tree, first: float, last: float) -> int:
        """Count the other runs that opened a log between two times. A copy of this one is none."""
        return len({each.name for each in self._others(tree, first, last)})

    def _others(self, tree: Tree, first: float, last: float) -> list[Launch]:
        launches = tree.launched(first, last)
        return [e for e in launches if e.folder not in self._own and e.name not in self._own_logs]

    def _is_of_algorithm(self, model: Header) -> bool:
        theirs, ours = ALGORITHMS.get(model.algorithm), self._algorithm
        if theirs is None or ours.family == Family.UNKNOWN:
            return True
        if {theirs.name, ours.name} <= {"PPO", "A2C", "TRPO"}:
            return theirs is ours
        return theirs.family == ours.family

    def _has_its_episodes(self, model: Header) -> bool:
        """Whether the mean of a model's last episodes is one that the log shows at its step."""
        series = self._run.scalars.get(_RETURN)
        values = self._around.read(Path(model.path), model_zip.last_episodes)
        mean = None if isinstance(values, str) else values.get("mean_return")
        if series is None or not isinstance(mean, float):
            return False
        at = int(series.steps.searchsorted(model.steps, "right"))
        logged = series.values[max(0, at - 2) : at + 1].tolist()
        # A return that every run of the task ends at, or stays at, tells none from another.
        return len(set(logged)) > 1 and any(math.isclose(mean, e, rel_tol=1e-6) for e in logged)

    def _bears_its_name(self, model: Header) -> bool:
        """Whether a model's file or folder is named as the run's folder is, less SB3's number."""
        path, name = Path(model.path), self._run.folder.name
        stem, _, number = name.rpartition("_")
        names = {name, stem} if number.isdecimal() and stem not in ALGORITHMS else {name}
        if stem in ALGORITHMS:
            names.add(self._run.folder.parent.name)
        return not names.isdisjoint((path.stem, path.parent.name))


def _start(model: Header) -> float:
    return model.start


def _headers(around: Surroundings, folder: Path) -> list[Header]:
    """Read the header of each model under a folder, and sort them by their start."""
    tree = around.tree(folder)
    paths = tree.models if tree.is_whole else tree.models[:MAX_MODELS]
    return sorted(filter(None, map(around.header, paths)))


def _monitor_starts(around: Surroundings, folder: Path) -> list[tuple[float, str]]:
    paths = around.tree(folder).monitors
    read = ((around.read(Path(path), sb3_files.monitor), path) for path in paths)
    starts = ((values.get("t_start"), path) for values, path in read if isinstance(values, dict))
    return sorted((start, path) for start, path in starts if isinstance(start, float))


def _began(lag: float) -> str:
    when = "with" if abs(lag) < 1 else f"{abs(lag):.0f} s {'before' if lag > 0 else 'after'}"
    return f"it was begun {when} the log"


def _unsure(models: Sequence[Header], why: str) -> str:
    names = [os.sep.join(Path(each.path).parts[-2:]) for each in models[:_MOST_NAMED]]
    more = f" or one of {len(models) - len(names):,} more" if len(models) > len(names) else ""
    return f"{' or '.join(names)}{more} {why}, so it is not used. {HOW_TO_ATTACH}"

"""Diagnoses runs in the light of each other: a training's folders as one, and siblings compared.

Each run is first diagnosed alone and cut down to a summary. Only the runs that the summaries show
to be continued elsewhere, or to trail another, are diagnosed again.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from gammadoctor.diagnosis import siblings, trainings
from gammadoctor.diagnosis.summary import Summary, summarise
from gammadoctor.dialects import policies
from gammadoctor.model.diagnosis import Behind, Diagnosis
from gammadoctor.model.run import Run, RunKey

Result = TypeVar("Result")
Diagnose = Callable[[Run, Behind | None], Diagnosis]


@dataclass(frozen=True)
class Described(Generic[Result]):
    """What is kept of a diagnosis: its summary, and what the caller made of it."""

    summary: Summary
    result: Result


@dataclass(frozen=True)
class Order:
    """Asks for these runs to be joined, and diagnosed with what their siblings show."""

    keys: tuple[RunKey, ...]
    behind: Behind | None = None


class Describer(Generic[Result]):
    """Diagnoses runs, and keeps of each only what a function makes of its diagnosis."""

    def __init__(self, diagnose: Diagnose, function: Callable[[Diagnosis], Result]) -> None:
        self._diagnose, self._function = diagnose, function

    def alone(self, runs: Iterable[Run]) -> list[Described[Result]]:
        """Describe each policy of each run by itself."""
        return [self._described(each, None) for run in runs for each in policies.split(run)]

    def again(
        self, order: Order, runs_at: Callable[[Path], Iterable[Run]]
    ) -> Described[Result] | None:
        """Carry out an order; None if its runs are no longer there."""
        parts = [
            each
            for key in order.keys
            for run in runs_at(key[0])
            for each in policies.split(run)
            if each.key == key
        ]
        if len(parts) < len(order.keys):
            return None
        return self._described(trainings.joined(parts) if parts[1:] else parts[0], order.behind)

    def _described(self, run: Run, behind: Behind | None) -> Described[Result]:
        diagnosis = self._diagnose(run, behind)
        return Described(summarise(diagnosis), self._function(diagnosis))


CarryOut = Callable[[Sequence[Order]], Iterable[Described[Result] | None]]


class Project(Generic[Result]):
    """The runs that are open together.

    Attributes:
        alone: Each folder's runs, as described by themselves. The caller keeps it up to date.
    """

    def __init__(self) -> None:
        self.alone: dict[Path, list[Described[Result]]] = {}
        self._done: dict[object, Described[Result] | None] = {}

    def results(self, carry_out: CarryOut[Result]) -> dict[Path, list[Result]]:
        """Return each folder's results. A folder that continues another's training has none."""
        shown = {each.summary.key: each for runs in self.alone.values() for each in runs}
        parts = {key: [each.summary] for key, each in shown.items()}
        done, self._done = self._done, {}

        def redo(orders: Mapping[RunKey, Behind | None]) -> None:
            """Diagnose again, unless the same was asked of the same summaries last time."""
            marks = {key: (*parts[key], repr(behind)) for key, behind in orders.items()}
            new = [key for key, mark in marks.items() if mark not in done]
            asked = [Order(tuple(each.key for each in parts[key]), orders[key]) for key in new]
            done.update(zip((marks[key] for key in new), carry_out(asked), strict=True))
            for key, mark in marks.items():
                self._done[mark] = done[mark]
                shown[key] = done[mark] or shown[key]

        chains = trainings.chains(each.summary for each in shown.values())
        for first, *rest in chains:
            parts[first.key] += rest
            for each in rest:
                del shown[each.key]
        redo({chain[0].key: None for chain in chains})
        trailing = siblings.trailing(each.summary for each in shown.values())
        redo({summary.key: behind for summary, behind in trailing.items()})
        results: dict[Path, list[Result]] = {path: [] for path in self.alone}
        for key, described in shown.items():
            results[key[0]].append(described.result)
        return results


class LiveProject(Generic[Result]):
    """A project that keeps its runs in memory, and tells what changes as they grow."""

    def __init__(self) -> None:
        self.runs: dict[Path, list[Run]] = {}
        self._project = Project[Result]()
        self._told: dict[Path, list[Result]] = {}

    def put(self, runs: list[Run], describer: Describer[Result]) -> None:
        """Take these as the runs that their folder now has."""
        described = describer.alone(runs)
        self.runs[runs[0].path], self._project.alone[runs[0].path] = runs, described

    def remove(self, path: Path) -> None:
        self.runs.pop(path, None)
        self._project.alone.pop(path, None)

    def preview(self, path: Path) -> list[Result]:
        """Return a folder's results as they stand before the rest has been read."""
        self._told[path] = [each.result for each in self._project.alone[path]]
        return self._told[path]

    def changes(self, describer: Describer[Result]) -> dict[Path, list[Result]]:
        """Return the results of each folder where they are new; none for one that has gone."""
        now = self._project.results(
            lambda orders: (describer.again(order, self.runs.__getitem__) for order in orders)
        )
        before, self._told = self._told, now
        gone: dict[Path, list[Result]] = {path: [] for path in before.keys() - now.keys()}
        return gone | {
            path: results
            for path, results in now.items()
            if list(map(id, results)) != list(map(id, before.get(path, ())))
        }

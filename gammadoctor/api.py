"""The few calls that notebooks, the window and the command line share. None imports Qt."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gammadoctor import parallel, preferences
from gammadoctor.diagnosis.doctor import examine
from gammadoctor.dialects.translate import translate
from gammadoctor.discount.horizon import checked_gamma
from gammadoctor.history import History
from gammadoctor.logs.discovery import find
from gammadoctor.logs.loader import Logs, load, nothing_found, shares
from gammadoctor.model.diagnosis import Behind, Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Settings
from gammadoctor.model.signals import SignalName
from gammadoctor.probe_history import ProbeHistory, keep
from gammadoctor.project import Described, Describer, Order, Project
from gammadoctor.remote import address
from gammadoctor.settings.surroundings import Surroundings

if TYPE_CHECKING:
    from gammadoctor.diagnosis.probe.survey import Survey
    from gammadoctor.jobs.probing.probe import Probe
    from gammadoctor.model.recording import Recording
    from gammadoctor.trials.request import Request

PathLike = str | os.PathLike[str]
Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 40  # Folders. Their diagnosis takes far longer than handing them to another process.


class Diagnoser:
    """Diagnoses runs one by one. It sees sidecar files and preferences as they were at first."""

    def __init__(self, tags: Mapping[str, str] | None = None, opened: Iterable[Path] = ()) -> None:
        """`opened` are the paths that the user gave, which are searched without a limit."""
        self._around = Surroundings(opened)
        self._stored, self._history = preferences.read(), History()
        self._probes = ProbeHistory()
        self._tags = {_signal(name): tag for name, tag in (tags or {}).items()}
        self.unmet_tags = {tag for tag in self._tags.values() if tag}

    def diagnose(
        self,
        run: Run,
        gamma: float | None = None,
        overrides: Settings | None = None,
        attached: Sequence[Path] = (),
        behind: Behind | None = None,
    ) -> Diagnosis:
        """Diagnose one run. `gamma` yields to a stored one; `overrides` do not."""
        met = {tag for tag in self.unmet_tags if {tag, tag.removeprefix("-")} & run.scalars.keys()}
        self.unmet_tags -= met
        remembered = preferences.tag_corrections(self._stored, run.tags)
        reading = translate(run, remembered | self._tags, self._around, attached)
        if applied := [
            f"{n} = {tag or 'none'}" for n, tag in remembered.items() if n not in self._tags
        ]:
            notice = (
                f"Tags chosen in the window for a run like this one: {', '.join(applied)}. "
                "Change them on its Settings tab, or with --map."
            )
            reading = replace(reading, notices=(*reading.notices, notice))
        if overrides:
            reading = replace(reading, settings={**reading.settings, **overrides})
        diagnosis = examine(reading, gamma, behind, self._probes.of(reading))
        trials = self._history.trials_of(run)
        return replace(diagnosis, trials=trials) if trials else diagnosis


def read(*paths: PathLike) -> list[Run]:
    """Every run in these event files or folders, with all its scalars."""
    return list(load(_paths(paths)))


def diagnose(
    *paths: PathLike, gamma: float | None = None, tags: Mapping[str, str] | None = None
) -> list[Diagnosis]:
    """Diagnose every run in these event files or folders.

    Args:
        paths: Logs, folders or archives of them, here or as ssh:// addresses. A settings file
            beside one run is attached to it.
        gamma: For runs that store none.
        tags: Signal name to tag, where the guess for a home-made trainer is wrong.

    Raises:
        InputError: With one line that names the cause and the next step.
    """
    return map_diagnoses(lambda each: each, paths, gamma, tags)


def map_diagnoses(
    function: Callable[[Diagnosis], Result],
    paths: Iterable[PathLike],
    gamma: float | None = None,
    tags: Mapping[str, str] | None = None,
    on_notice: Callable[[str], None] = lambda _: None,
    overrides: Settings | None = None,
    in_parallel: bool = False,
) -> list[Result]:
    """List what a function makes of each diagnosis, holding few runs in memory at a time.

    `in_parallel` forks, which suits a command and neither a window nor a notebook.
    """
    if gamma is not None:
        checked_gamma(gamma)
    wanted = _paths(paths)
    found, diagnoser = find(wanted), Diagnoser(tags, wanted)
    describer = Describer(
        lambda run, behind: diagnoser.diagnose(run, gamma, overrides, found.attached, behind),
        function,
    )
    each_batch = parallel.each_result if in_parallel else map
    families = shares(found, 1)
    project, family_of = Project[Result](), dict[Path, int]()
    problems, unmet = list(found.notices), set(diagnoser.unmet_tags)

    def read_batch(numbers: Sequence[int]) -> _Batch[Result]:
        batch = _Batch[Result]([], [], diagnoser.unmet_tags)
        for number in numbers:
            logs = Logs(wanted)
            batch.folders += [
                (number, describer.alone(runs)) for runs in logs.read(families[number])
            ]
            batch.problems += logs.problems
        return batch

    @lru_cache(maxsize=1)
    def read_family(number: int) -> dict[Path, list[Run]]:
        return {runs[0].path: runs for runs in Logs(wanted).read(families[number])}

    def redo_batch(orders: Sequence[Order]) -> list[Described[Result] | None]:
        return [
            describer.again(order, lambda path: read_family(family_of[path]).get(path, ()))
            for order in orders
        ]

    for batch in each_batch(read_batch, _batches(range(len(families)))):
        problems += batch.problems
        unmet &= batch.unmet_tags
        for number, described in batch.folders:
            path = described[0].summary.key[0]
            project.alone[path], family_of[path] = described, number
    if not project.alone:
        raise nothing_found(wanted, found, problems)
    for problem in problems:
        on_notice(problem)
    if unmet:  # A mapped tag that no run had is a typing error.
        raise InputError(f"No run has the tag {min(unmet)!r}; `gammadoctor export` lists them all.")
    results = project.results(
        lambda orders: chain.from_iterable(each_batch(redo_batch, _batches(orders)))
    )
    check_attachment(found.attached, sum(map(bool, results.values())))
    return [each for of_folder in results.values() for each in of_folder]


def probe(
    asked: "Probe",
    run: Diagnosis | None = None,
    keep_going: Callable[[int, int], bool] = lambda *_: True,
) -> "tuple[Recording, Survey | None]":
    """Probe an environment, and keep its faults for the diagnosis of runs on it.

    Args:
        asked: What to play.
        run: One that is known to have trained on it, whose settings it is judged for.
        keep_going: Told how many of how many episodes are done. False cancels.
    """
    from gammadoctor.jobs import commands
    from gammadoctor.jobs.probing import running

    if run:
        known = {name: each.value for name, each in run.settings.items() if each.known}
        asked = replace(asked, settings={**known, "algo": run.algorithm})
    recording = running.record(asked, keep_going)
    if not recording.played:
        return recording, None
    from gammadoctor.diagnosis.probe.survey import Survey

    survey = Survey(recording)
    # One that was cut short would displace a whole one. Files on a server may change unseen.
    if recording.checks.replays and not commands.where(asked.host, asked.project)[0]:
        with contextlib.suppress(OSError):  # The probe is worth showing on a full disk too.
            keep(survey, run.run.path if run else None)
    return recording, survey


def launch(request: "Request") -> str:
    """Start a corrected run, a trial or a sweep in the background, and return the job's id.

    Raises:
        InputError: With one line that names the cause and the next step.
    """
    from gammadoctor.trials import launching  # A diagnosis need not wait for these.

    return launching.launch(request).id


def job(job_id: str, wait: bool = False) -> dict[str, Any]:
    """Return how a job stands, as `jobs show --format json` gives it. `wait` lets it end first."""
    from gammadoctor.jobs import progress
    from gammadoctor.report import trials
    from gammadoctor.trials import standing, watching

    while wait and progress.of_id(job_id).active:
        time.sleep(0.2)
    return trials.job_json(standing.of(job_id, watching.Watch()))


def check_attachment(attached: Sequence[Path], runs: int) -> None:
    """Refuse a settings file that was named beside several runs, as it can be of only one."""
    if attached and runs > 1:
        raise InputError(
            f"{attached[0].name} can be attached to one run, but {runs:,} were named with it; "
            "name only that run's folder, or the folders of its training."
        )


@dataclass
class _Batch(Generic[Result]):
    """What reading some families of folders gave: each folder's runs, with its family's number."""

    folders: list[tuple[int, list[Described[Result]]]]
    problems: list[str]
    unmet_tags: set[str]


def _batches(items: Sequence[Item]) -> list[Sequence[Item]]:
    return [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]


def _paths(paths: Iterable[PathLike]) -> list[Path]:
    return [address.place(os.path.expanduser(path)) for path in paths]


def _signal(name: str) -> SignalName:
    try:
        return SignalName("return" if name == "episode_return" else name)
    except ValueError:
        raise InputError(
            f"{name!r} is not a signal; choose from {', '.join(SignalName)}."
        ) from None

"""The few calls that notebooks, the window and the command line share. None imports Qt."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from gammadoctor import parallel, preferences
from gammadoctor.diagnosis.doctor import examine
from gammadoctor.dialects import policies
from gammadoctor.dialects.translate import translate
from gammadoctor.discount.horizon import checked_gamma
from gammadoctor.logs.discovery import Found, find
from gammadoctor.logs.loader import Logs, load, nothing_found, shares
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Settings
from gammadoctor.model.signals import SignalName
from gammadoctor.settings.surroundings import Surroundings

PathLike = str | os.PathLike[str]
Result = TypeVar("Result")

_SHARE = 40  # Folders. Their diagnosis takes far longer than handing them to another process.


class Diagnoser:
    """Diagnoses runs one by one. It sees sidecar files and preferences as they were at first."""

    def __init__(self, tags: Mapping[str, str] | None = None) -> None:
        self._around = Surroundings()
        self._stored = preferences.read()
        self._tags = {_signal(name): tag for name, tag in (tags or {}).items()}
        self.unmet_tags = {tag for tag in self._tags.values() if tag}

    def diagnose(
        self, run: Run, gamma: float | None = None, overrides: Settings | None = None
    ) -> Diagnosis:
        """Diagnose one run. `gamma` yields to a stored one; `overrides` do not."""
        self.unmet_tags -= {
            t for t in self.unmet_tags if {t, t.removeprefix("-")} & run.scalars.keys()
        }
        remembered = preferences.tag_corrections(self._stored, run.tags)
        reading = translate(run, remembered | self._tags, self._around)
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
        return examine(reading, gamma)


def by_policy(runs: Iterable[Run]) -> Iterator[Run]:
    """Yield each run, or one for each of its policies if it has several."""
    for run in runs:
        yield from policies.split(run)


def read(*paths: PathLike) -> list[Run]:
    """Every run in these event files or folders, with all its scalars."""
    return list(load(_paths(paths)))


def diagnose(
    *paths: PathLike, gamma: float | None = None, tags: Mapping[str, str] | None = None
) -> list[Diagnosis]:
    """Diagnose every run in these event files or folders.

    Args:
        paths: Event files, run folders or trees of runs.
        gamma: For runs that store none.
        tags: Signal name to tag, where the guess for a home-made trainer is wrong.

    Raises:
        InputError: With one line that names the cause and the next step.
    """
    return list(map_diagnoses(lambda each: each, paths, gamma, tags))


def map_diagnoses(
    function: Callable[[Diagnosis], Result],
    paths: Iterable[PathLike],
    gamma: float | None = None,
    tags: Mapping[str, str] | None = None,
    on_notice: Callable[[str], None] = lambda _: None,
    in_parallel: bool = False,
) -> Iterator[Result]:
    """Yield what a function makes of each diagnosis, holding few runs in memory at a time.

    `in_parallel` forks, which suits a command and neither a window nor a notebook.
    """
    if gamma is not None:
        checked_gamma(gamma)
    diagnoser, wanted = Diagnoser(tags), _paths(paths)
    found = find(wanted)

    def read_share(share: Found) -> tuple[list[Result], list[str], set[str]]:
        logs = Logs(wanted)
        runs = by_policy(run for runs in logs.read(share) for run in runs)
        results = [function(diagnoser.diagnose(run, gamma)) for run in runs]
        return results, logs.problems, set(diagnoser.unmet_tags)

    problems, unmet, any_run = list(found.notices), set(diagnoser.unmet_tags), False
    each_share = parallel.each_result if in_parallel else map
    for results, its_problems, its_unmet in each_share(read_share, shares(found, _SHARE)):
        problems += its_problems
        unmet &= its_unmet
        any_run |= bool(results)
        yield from results
    if not any_run:
        raise nothing_found(wanted, found, problems)
    for problem in problems:
        on_notice(problem)
    if unmet:  # A mapped tag that no run had is a typing error.
        raise InputError(f"No run has the tag {min(unmet)!r}; `gammadoctor export` lists them all.")


def _paths(paths: Iterable[PathLike]) -> list[Path]:
    return [Path(os.path.expanduser(path)) for path in paths]


def _signal(name: str) -> SignalName:
    try:
        return SignalName("return" if name == "episode_return" else name)
    except ValueError:
        raise InputError(
            f"{name!r} is not a signal; choose from {', '.join(SignalName)}."
        ) from None

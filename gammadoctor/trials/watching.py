"""Reads and diagnoses a job's own logs, as they grow."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from gammadoctor.diagnosis.doctor import examine
from gammadoctor.dialects import policies
from gammadoctor.dialects.translate import Reading, translate
from gammadoctor.jobs.progress import Progress, RunProgress
from gammadoctor.logs.loader import Logs
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run
from gammadoctor.model.signals import SignalName
from gammadoctor.settings.surroundings import Surroundings

_RETURNS = (SignalName.RETURN, SignalName.EVAL_RETURN)


class Watch:
    """Each refresh reads only what is new."""

    def __init__(self) -> None:
        self._logs: dict[Path, tuple[Logs, dict[Path, list[Run]]]] = {}
        self._diagnoses: dict[Path, Diagnosis] = {}

    def refresh(self, progress: Progress) -> dict[Path, Diagnosis]:
        """The diagnosis of each run that has logged anything, by its folder."""
        for run in progress.runs:
            paths = logs_of(run)
            if run.folder not in self._logs or self._logs[run.folder][0].paths != paths:
                self._logs[run.folder] = Logs(paths), {}
            logs, known = self._logs[run.folder]
            with contextlib.suppress(InputError):
                if new := {runs[0].path: runs for runs in logs.refresh()}:
                    known.update(new)
                    if reading := _main_one(runs[-1] for runs in known.values()):
                        self._diagnoses[run.folder] = examine(reading)
        return dict(self._diagnoses)


def logs_of(run: RunProgress) -> list[Path]:
    """List what to open for a run: the event files of another trainer, else its own folder."""
    events = [each for each in run.logs if "tfevents" in each.name]
    return events or list(run.logs) or [run.folder]


def reading_of(paths: Sequence[Path]) -> Reading | None:
    """Read the training that these logs record; None if they record none."""
    try:
        return _main_one(runs[-1] for runs in Logs(paths).refresh()) if paths else None
    except InputError:
        return None


def return_of(reading: Reading) -> SignalName | None:
    """Name the signal that a run is scored on."""
    return next((name for name in _RETURNS if name in reading.signals), None)


def _main_one(runs: Iterable[Run]) -> Reading | None:
    around = Surroundings()
    readings = [translate(each, {}, around) for run in runs for each in policies.split(run)]
    return max(
        readings,
        key=lambda r: (*(name in r.signals for name in _RETURNS), r.run.points),
        default=None,
    )

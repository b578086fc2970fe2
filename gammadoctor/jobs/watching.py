"""Reads and diagnoses a job's own logs, as they grow."""

import contextlib
from pathlib import Path

from gammadoctor.diagnosis.doctor import examine
from gammadoctor.dialects.translate import translate
from gammadoctor.jobs.store import Job
from gammadoctor.logs.loader import Logs
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.settings.surroundings import Surroundings


class Watch:
    """Each refresh reads only what is new."""

    def __init__(self, job: Job) -> None:
        self._logs = Logs([job.folder / "runs"])
        self._diagnoses: dict[Path, Diagnosis] = {}

    def refresh(self) -> dict[Path, Diagnosis]:
        """The diagnosis of each run that has logged anything, by its folder."""
        with contextlib.suppress(InputError):
            for runs in self._logs.refresh():
                self._diagnoses[runs[-1].path] = examine(translate(runs[-1], {}, Surroundings()))
        return dict(self._diagnoses)

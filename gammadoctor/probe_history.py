"""Keeps what each probe found, and finds the probe of a run's environment.

probes/<key>.json holds one probe. It lapses once a file of the user's code that it ran has changed.
"""

import contextlib
import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.probed import GAMMAS, OF_THE_ENVIRONMENT, Fault, Probed
from gammadoctor.dialects.translate import Reading
from gammadoctor.folders import data_folder
from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.diagnosis import Finding, Severity
from gammadoctor.worker.protocol import read_json, write_json

if TYPE_CHECKING:  # It imports Numba.
    from gammadoctor.diagnosis.probe.survey import Survey

VERSION = 1
MOST_KEPT = 50


def keep(survey: "Survey", run: Path | None) -> None:
    """Store a probe's faults, in place of the same probe's before. `run` trained on it."""
    recording, folder = survey.recording, data_folder() / "probes"
    environment, trained = recording.environment, recording.trained
    stored = {
        "version": VERSION,
        "time": time.time(),
        "title": environment.title,
        "env": environment.name
        if not (environment.kwargs or environment.max_episode_steps)
        else "",
        "run": str(run.resolve()) if run else "",
        "project": trained.project,
        "logs": trained.logs and os.path.realpath(trained.logs),
        "sources": {path: _stamp(path) for path in recording.sources},
        "faults": [_as_json(each) for each in _faults(survey)],
    }
    key = repr((environment, list(trained.words), trained.project, stored["run"]))
    folder.mkdir(parents=True, exist_ok=True)
    name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]
    write_json(folder / f"{name}.json", stored, durable=False)
    for old in sorted(folder.glob("[!.]*.json"), key=_stamp, reverse=True)[MOST_KEPT:]:
        old.unlink(missing_ok=True)


class ProbeHistory:
    """Sees the probes as they were when it was first asked."""

    def __init__(self) -> None:
        self._faults: dict[int, list[Fault] | None] = {}

    def of(self, reading: Reading) -> Probed | None:
        for number, stored in enumerate(self._stored):
            if _is_of(stored, reading) and (faults := self._current(number)) is not None:
                day = time.strftime("%Y-%m-%d", time.localtime(stored["time"]))
                is_bare = not (stored["run"] or stored["project"])
                return Probed(f"A probe of {stored['title']} on {day}", faults, is_bare)
        return None

    @cached_property
    def _stored(self) -> list[dict[str, Any]]:
        """Those that were named for a run first, then those of commands, and the newest first."""
        found = map(read_json, (data_folder() / "probes").glob("[!.]*.json"))
        whole = [e for e in found if e.get("version") == VERSION and e.keys() >= _KEYS]
        return sorted(whole, key=lambda e: (not e["run"], not e["project"], -e["time"]))

    def _current(self, number: int) -> list[Fault] | None:
        if number not in self._faults:
            stored, self._faults[number] = self._stored[number], None
            if all(_stamp(path) == stamp for path, stamp in stored["sources"].items()):
                with contextlib.suppress(LookupError, TypeError):
                    self._faults[number] = list(map(_from_json, stored["faults"]))
        return self._faults[number]


_KEYS = {"time", "title", "env", "run", "project", "logs", "sources", "faults"}


def _is_of(stored: dict[str, Any], reading: Reading) -> bool:
    named = reading.settings.get("env")
    is_same = named is not None and named.value == stored["env"]
    if not (stored["run"] or stored["project"]):
        changed = (v for k, v in reading.saved.items() if "env_kwargs" in k or "env_wrapper" in k)
        return is_same and not any(changed)
    path = reading.run.path.resolve()
    if str(path) == stored["run"]:
        return True
    if stored["logs"] and path.is_relative_to(stored["logs"]):
        return is_same or named is None
    return is_same and bool(stored["project"]) and path.is_relative_to(stored["project"])


def _faults(survey: "Survey") -> Iterator[Fault]:
    for gamma in GAMMAS:
        on, off = (survey.alarms(gamma, ALGORITHMS[name]) for name in ("PPO", "SAC"))
        for each in (*on, *(each for each in off if each not in on)):
            if each.id in OF_THE_ENVIRONMENT:
                learner = None if each in on and each in off else each in off
                yield Fault(each.finding(0), each.remedies, gamma, learner)


def _as_json(fault: Fault) -> dict[str, Any]:
    found = asdict(fault)
    for change in (change for remedy in found["remedies"] for change in remedy["changes"]):
        change["way"] = change["way"].name
    return found


def _from_json(found: dict[str, Any]) -> Fault:
    remedies = [
        Remedy(**{**e, "changes": [Change(**{**c, "way": Way[c["way"]]}) for c in e["changes"]]})
        for e in found["remedies"]
    ]
    finding = replace(Finding(**found["finding"]), severity=Severity.WARNING, symptoms=())
    return Fault(finding, remedies, found["gamma"], found["off_policy"])


def _stamp(path: str | Path) -> list[int]:
    try:
        found = os.stat(path)
    except OSError:
        return []
    return [found.st_mtime_ns, found.st_size]

"""Proposes the command that made a run. Scripts are read as text, and nothing is started."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gammadoctor import preferences
from gammadoctor.folders import resource
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.runtime import interpreters
from gammadoctor.worker.skipped import is_marked, is_skipped

_MOST_LEVELS_UP, _MOST_LEVELS_DOWN, _MOST_FOLDERS, _MOST_SCRIPTS = 6, 3, 2000, 500
_MOST_BYTES = 200_000
_PROJECT_MARKS = {".git", "pyproject.toml", "setup.py", "requirements.txt"}
_TRAINS = re.compile(r"\.learn\(|SummaryWriter|rl_zoo3|hydra\.main|\b\w*[Tt]rain\w*\(|\.fit\(")
_RUNS = re.compile(r"__main__|^(for|while|with) |^[\w.]+\(", re.MULTILINE)  # Not only definitions.


@dataclass(frozen=True)
class Proposal:
    """`words` is empty if no script was found. `is_remembered` if the user gave it before."""

    project: Path | str
    words: Sequence[str] = ()
    python: str = ""
    is_remembered: bool = False


def for_run(diagnosis: Diagnosis) -> Proposal | None:
    """Find the run's project and its likeliest script; None if it lies in no project."""
    folder = diagnosis.run.path.resolve()
    if folder.is_relative_to(resource("demo").resolve()):
        return None
    above = [folder, *folder.parents]
    stored = _stored()
    if known := next((each for each in above if str(each) in stored), None):
        return for_project(known)
    home, found = Path.home(), None
    for each in above[:_MOST_LEVELS_UP]:
        if home.is_relative_to(each) or len(each.parts) < 3:
            break
        names = set(os.listdir(each)) if os.access(each, os.R_OK) and each.is_dir() else set()
        found = found or (each if any(name.endswith(".py") for name in names) else None)
        if names & _PROJECT_MARKS:
            found = found or each
            break
    return for_project(found, diagnosis) if found else None


def for_project(project: Path, diagnosis: Diagnosis | None = None) -> Proposal:
    """Return the command that was last used in a folder, else its likeliest script."""
    if isinstance(last := _stored().get(str(project)), dict):
        return Proposal(project, list(last.get("words", ())), last.get("python", ""), True)
    python = next(
        filter(None, (interpreters.python_in(project / e) for e in (".venv", "venv"))), ""
    )
    scores = {path: _score(path, diagnosis) for path in islice(_scripts(project), _MOST_SCRIPTS)}
    best = max(scores, key=lambda path: (scores[path], -len(path.parts)), default=None)
    if best is None or not scores[best]:
        return Proposal(project, python=python)
    return Proposal(project, ["python", best.relative_to(project).as_posix()], python)


def remember(project: str, words: Sequence[str], python: str) -> None:
    """Keep a command that the user has started, for the next trial in that project."""
    preferences.remember(
        "commands", {**_stored(), project: {"words": list(words), "python": python}}
    )


def _stored() -> dict[str, object]:
    found = preferences.read().get("commands")
    return found if isinstance(found, dict) else {}


def _scripts(project: Path) -> Iterator[Path]:
    for folder, folders, files in islice(os.walk(project), _MOST_FOLDERS):
        is_deep = len(Path(folder).relative_to(project).parts) >= _MOST_LEVELS_DOWN
        if is_deep or is_marked([*folders, *files]):
            folders.clear()
        folders[:] = sorted(each for each in folders if not is_skipped("", each))
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py"))


def _score(path: Path, diagnosis: Diagnosis | None) -> int:
    """Count the signs that a script trains, and that it wrote this run."""
    try:
        with path.open("rb") if path.is_file() else open(os.devnull, "rb") as file:
            text = file.read(_MOST_BYTES).decode(errors="replace")
    except OSError:
        return 0
    if not _TRAINS.search(text) or re.match(r"test_|conftest|setup$|__init__", path.stem):
        return 0
    score = 1 + 2 * bool(re.search("train|main", path.stem)) + 4 * bool(_RUNS.search(text))
    score += 2 * bool(re.search(r"\.learn\(|SummaryWriter", text))
    if diagnosis:
        run, named = diagnosis.run.path.resolve(), diagnosis.settings.get("script")
        names = {re.sub(r"_\d+$", "", each) for each in run.parts[-3:]} - set(path.parts)
        score += 2 * sum(bool(re.search(rf"[\"'/]{re.escape(each)}[\"'/]", text)) for each in names)
        score += bool(diagnosis.algorithm and diagnosis.algorithm in text)
        score += 6 * bool(named and named.value == path.stem)
    return score

"""Pairs the RL Zoo's two trees: it logs to A/<env>/<ALGO>_<n> and saves to B/<algo>/<env>_<k>.

The two counters are independent, so the only link is the time at which each was begun.
"""

import re
from bisect import bisect_left
from pathlib import Path

from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.run import Run
from gammadoctor.settings import sb3_files
from gammadoctor.settings.surroundings import Surroundings

_MONITOR_LEAD_SECONDS = 120  # Monitor starts its clock before the model is built.
_ALGORITHM = re.compile("|".join(re.escape(name.lower()) for name in ALGORITHMS))
_SAVED = re.compile(r"(.+)_\d+(?:_[-0-9a-f]{36})?")
_LOG_FOLDER = re.compile(r".*(log|model|result|run|train|agent|exp|save|out|zoo).*", re.I)


def saved_folders(run: Run, around: Surroundings) -> list[Path]:
    """The Zoo folders that could be this run's. More than one means that time cannot tell."""
    named = re.fullmatch(r"([A-Za-z0-9]+)_\d+", run.path.name)
    if named is None or not run.launches:
        return []
    begun = run.launches[0]
    starts: dict[Path, float] = {}
    for root in around.project_folders(run)[1:]:
        known = around.once(_starts, root).get((named[1].lower(), run.path.parent.name), [])
        left = bisect_left(known, (begun - _MONITOR_LEAD_SECONDS,))
        starts |= {saved: start for start, saved in known[left : bisect_left(known, (begun + 1,))]}
    # A folder is accounted for if another log was opened after it and before the next folder.
    times = sorted([*starts.values(), begun])

    def is_accounted_for(start: float) -> bool:
        following = int(next((time for time in times if time > start), start))
        launches = around.tree(run.folder.parent).launched(start, following - 1)
        return any(each.folder != str(run.folder) for each in launches)

    return [saved for saved, start in starts.items() if not is_accounted_for(start)]


def _starts(around: Surroundings, root: Path) -> dict[tuple[str, str], list[tuple[float, Path]]]:
    """Sort the saved folders in and just under a folder by algorithm, environment and time."""
    found: dict[tuple[str, str], list[tuple[float, Path]]] = {}
    for logs in (root, *around.names(root, _LOG_FOLDER)):
        for algo in around.names(logs, _ALGORITHM):
            for saved in around.names(algo, _SAVED):
                header = around.read(saved / "0.monitor.csv", sb3_files.monitor)
                if isinstance(header, dict) and isinstance(start := header.get("t_start"), float):
                    env = _SAVED.sub(r"\1", saved.name)
                    found.setdefault((algo.name, env), []).append((start, saved))
    return {key: sorted(each) for key, each in found.items()}

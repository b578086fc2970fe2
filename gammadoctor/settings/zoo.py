"""Pairs the RL Zoo's two trees: it logs to A/<env>/<ALGO>_<n> and saves to B/<algo>/<env>_<k>.

The two counters are independent, so the only link is the time at which each was begun.
"""

import re
from pathlib import Path

from gammadoctor.model.run import Run
from gammadoctor.settings import sb3_files
from gammadoctor.settings.surroundings import Surroundings

_MONITOR_LEAD_SECONDS = 120  # Monitor starts its clock before the model is built.
_LOG_FOLDER = re.compile(r".*(log|model|result|run|train|agent|exp|save|out|zoo).*", re.I)


def saved_folders(run: Run, around: Surroundings) -> list[Path]:
    """The Zoo folders that could be this run's. More than one means that time cannot tell."""
    named = re.fullmatch(r"([A-Za-z0-9]+)_\d+", run.path.name)
    if named is None or not run.launches:
        return []
    algo, begun = re.compile(named[1].lower()), run.launches[0]
    env = re.compile(re.escape(run.path.parent.name) + r"_\d+(_.*)?")
    starts = {
        saved: start
        for root in run.path.parents[1:4]
        for logs in (root, *around.names(root, _LOG_FOLDER))
        for of_algo in around.names(logs, algo)
        for saved in around.names(of_algo, env)
        if isinstance(header := around.read(saved / "0.monitor.csv", sb3_files.monitor), dict)
        and isinstance(start := header.get("t_start"), float)
        and -1 <= begun - start <= _MONITOR_LEAD_SECONDS
    }
    if not starts:
        return []
    # A folder is accounted for if another log was opened after it and before the next folder.
    others = around.other_launches(run.path, run.path.parent)
    times = sorted([*starts.values(), begun])
    return [
        saved
        for saved, start in starts.items()
        if not any(
            int(start) <= t < int(next((x for x in times if x > start), start)) for t in others
        )
    ]

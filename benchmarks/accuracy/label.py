"""Label the runs that plant.py trained, by comparing each with its healthy twin.

usage: python benchmarks/accuracy/label.py FOLDER --set development|held-out

Writes FOLDER/labels.json, and deletes the runs that get no label. The diagnosis plays no part. A
twin that learned is healthy. A fault counts if it cost at least half of the twin's gain; a run
where it cost less is left out, since neither an alarm nor silence would be wrong.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
from setups import SETS

from gammadoctor.logs.loader import load

LEAST_TWIN_GAIN = 0.3  # Of the size of its return.


def first_and_last(folder, setup):
    (run,) = load([folder])
    returns = run.scalars["rollout/ep_rew_mean"].values / setup.get("reward", {}).get(
        "multiplier", 1
    )
    return run.points, returns[0], returns[-max(1, len(returns) // 10) :].mean()


def labels(folder, cases):
    setups = {case.name: case.setup for case in cases}
    for case in cases:
        if not (folder / f"{case.name}.json").exists():
            continue
        points, _, last = first_and_last(folder / case.name, case.setup)
        _, start, twin = first_and_last(folder / case.twin, setups[case.twin])
        if twin - start <= LEAST_TWIN_GAIN * max(abs(start), abs(twin)):
            continue
        label = {"folder": case.name, "points": points, "enter_gamma": case.setup["gamma"]}
        label["setup"] = case.setup
        if not case.causes:
            yield label | {"outcome": ["learned"], "severity": ["ok"]}
        elif np.isnan(last) or twin - last >= 0.5 * (twin - start):
            yield label | {"severity": ["warning", "critical"], "cause": list(case.causes)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=SETS, required=True)
    args = parser.parse_args()
    found = list(labels(args.folder, SETS[args.set]))
    (args.folder / "labels.json").write_text(json.dumps(found, indent=1), encoding="utf-8")
    labelled = {label["folder"] for label in found}
    for case in SETS[args.set]:
        (args.folder / f"{case.name}.json").unlink(missing_ok=True)
        if case.name not in labelled:
            shutil.rmtree(args.folder / case.name, ignore_errors=True)
    print(f"{len(found)} of {len(SETS[args.set])} runs labelled")


if __name__ == "__main__":
    main()

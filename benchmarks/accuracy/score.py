"""Score the diagnosis on labelled runs: the repository's own, or a folder that label.py wrote.

usage: python benchmarks/accuracy/score.py [FOLDER...]

Prints every miss, and then the table that stands in docs/causes.md.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import gammadoctor

CORPUS = [Path(__file__).with_name("runs") / name for name in ("held-out", "development")]
MEASURES = ("Healthy left quiet", "Faulty caught", "Cause named first", "First fix helps")

UP, DOWN = 1, -1
CURES = {  # For each cause, the settings that can cure it and the way that they must move.
    "reward_scale": {"norm_reward": UP},
    "horizon_too_short": {"gamma": UP},
    "horizon_too_long": {"gamma": DOWN},
    "update_too_large": {"learning_rate": DOWN},
    "update_too_small": {"learning_rate": UP},
    "not_updating": {"learning_rate": UP},
    "entropy_collapse": {"ent_coef": UP},
    "entropy_too_high": {"ent_coef": DOWN},
    "outlier_batches": {"norm_reward": UP},
    "critic_divergence": {"gamma": DOWN, "learning_rate": DOWN},
}
UNSET = {"learning_rate": 3e-4, "ent_coef": 0.0, "norm_reward": False}


def helps(changes, cures, setup):
    """Whether a fix moves a cure the right way, and leaves gamma alone unless that is one."""
    before = UNSET | setup
    moved = any((changes[n] - before[n]) * way > 0 for n, way in cures.items() if n in changes)
    return moved and ("gamma" in cures or "gamma" not in changes)


def marks(label, diagnosis):
    """Yield each measure that applies to a run, and whether it held."""
    quiet, caught, named, fixed = MEASURES
    if "cause" not in label:
        yield (
            quiet,
            (diagnosis.outcome, diagnosis.severity, diagnosis.fixes) == ("learned", "ok", ()),
        )
        return
    yield caught, diagnosis.cause is not None
    yield named, diagnosis.cause in label["cause"]
    if cures := {n: way for cause in label["cause"] for n, way in CURES.get(cause, {}).items()}:
        changes = diagnosis.fixes[0].changes if diagnosis.fixes else {}
        yield fixed, helps(changes, cures, label["setup"])


def table(folders, on_miss=lambda _: None):
    """Score each folder, and return the results as a Markdown table."""
    lines = [f"| Runs | {' | '.join(MEASURES)} |", "|---" * (1 + len(MEASURES)) + "|"]
    for folder in folders:
        labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
        held, tried = Counter(), Counter()
        for label in labels:
            (diagnosis,) = gammadoctor.diagnose(
                folder / label["folder"], gamma=label["enter_gamma"]
            )
            for measure, is_right in marks(label, diagnosis):
                tried[measure] += 1
                held[measure] += is_right
                if not is_right:
                    on_miss(f"{measure}: {label['folder']} {diagnosis.headline}")
        cells = " | ".join(f"{held[each]}/{tried[each]}" for each in MEASURES)
        lines.append(f"| {len(labels)} {folder.name} | {cells} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(table([Path(each) for each in sys.argv[1:]] or CORPUS, print))

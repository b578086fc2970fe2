"""A run as the list holds it, with all that a row shows worked out off the GUI thread."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.run import RunKey
from gammadoctor.model.signals import SignalName
from gammadoctor.report import phrases

_SPARK_POINTS = 32


@dataclass(frozen=True, eq=False)
class Entry:
    """One row.

    Attributes:
        name: The run's name, with as much of its path as lies below the folder that was opened.
        spark: The return's shape, from 0 to 1.
        words: What the filter searches.
        rank: Of its severity, the worst first.
    """

    key: RunKey
    diagnosis: Diagnosis
    name: str
    spark: tuple[float, ...]
    words: str
    rank: int


def entry(diagnosis: Diagnosis, opened: Path) -> Entry:
    run = diagnosis.run
    below = (
        run.path.parts[len(opened.parts) : -run.name.count("/") - 1]
        if run.path.is_relative_to(opened)
        else ()
    )
    name = "/".join([*below, run.name])
    facts = (
        name,
        diagnosis.severity,
        diagnosis.outcome,
        diagnosis.cause or "",
        phrases.origin(diagnosis),
    )
    words = " ".join(facts).lower()
    words = f"{words} {phrases.plain(words)}"
    return Entry(run.key, diagnosis, name, _spark(diagnosis), words, diagnosis.severity.rank)


def _spark(diagnosis: Diagnosis) -> tuple[float, ...]:
    signal = diagnosis.signals.get(diagnosis.progress.signal or SignalName.STEP_REWARD)
    values = signal.series.values[np.isfinite(signal.series.values)] if signal else np.empty(0)
    if len(values) < 2:
        return ()
    starts = np.arange(0, len(values), -(-len(values) // _SPARK_POINTS))
    means = np.add.reduceat(values.clip(-1e150, 1e150), starts) / np.diff(
        starts, append=len(values)
    )
    spread = np.ptp(means)
    return tuple(((means - means.min()) / spread if spread else np.full(len(means), 0.5)).tolist())

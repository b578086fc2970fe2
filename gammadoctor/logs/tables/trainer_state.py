"""The trainer_state.json that TRL, like every Transformers trainer, saves with a checkpoint."""

import json

import numpy as np

from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.tables.kinds import Table
from gammadoctor.logs.tables.rows import Unreadable, as_steps, check_size
from gammadoctor.model.run import Series

MOST_BYTES = 64 << 20


def read(table: Table) -> FileData:
    """Read its `log_history`. The file holds no times."""
    check_size(table.path, MOST_BYTES)
    try:
        state = json.loads(table.path.read_bytes(), parse_int=float)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"is not valid JSON ({error})") from None
    history = state.get("log_history") if isinstance(state, dict) else None
    if not isinstance(history, list):
        raise Unreadable("has no log_history")
    points: dict[str, list[tuple[float, float]]] = {}
    for number, entry in enumerate(history, 1):
        if not isinstance(entry, dict) or not isinstance(step := entry.get("step"), float):
            raise Unreadable(f"entry {number} of its log_history has no number as its step")
        for name, value in entry.items():
            if name != "step" and isinstance(value, float):
                points.setdefault(_tag(name), []).append((step, value))
    scalars = {}
    for tag, pairs in points.items():
        steps, values = np.array(pairs).T
        scalars[tag] = Series(as_steps(steps, "step"), values.copy(), np.zeros(len(pairs)))
    budget = state.get("max_steps")
    hparams = {"max_steps": budget} if isinstance(budget, float) and 0 < budget < 2**62 else {}
    return FileData(table.path.name, 0.0, scalars, {}, hparams, ())


def _tag(name: str) -> str:
    name = name.encode(errors="replace").decode()  # JSON can spell half a surrogate pair.
    for phase in ("eval", "test"):
        if name.startswith(f"{phase}_"):
            return f"{phase}/{name.removeprefix(f'{phase}_')}"
    return f"train/{name}"

"""The progress.csv of Stable-Baselines3, and that of RLlib."""

import numpy as np

from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.tables.kinds import SB3_STEPS, Kind, Table
from gammadoctor.logs.tables.rows import (
    Unreadable,
    as_steps,
    carried_forward,
    columns,
    finite,
    never_backwards,
)
from gammadoctor.model.run import Series

# The columns that each library keeps from TensorBoard.
_SB3_ONLY_HERE = frozenset(
    {*SB3_STEPS, "time/time_elapsed", "time/iterations", "time/episodes", "train/n_updates"}
)
_RLLIB_ONLY_HERE = frozenset(
    {"timestamp", "time_total_s", "training_iteration", "pid", "trial_id", "experiment_id"}
)
_RLLIB_STEPS = ("timesteps_total", "training_iteration")


def tags(table: Table) -> dict[str, str]:
    """Return the tag of each column that TensorBoard gets too."""
    names = [name for name in table.header.names if name and not name.startswith("Unnamed: ")]
    if table.kind is Kind.SB3_PROGRESS:
        return {name: name for name in names if name not in _SB3_ONLY_HERE}
    return {
        name: f"ray/tune/{name}"
        for name in names
        if name not in _RLLIB_ONLY_HERE and not name.startswith("config/")
    }


def read(table: Table) -> FileData:
    """Read either kind. SB3's has no date, so its times are seconds since it began."""
    is_sb3 = table.kind is Kind.SB3_PROGRESS
    counters, notices = SB3_STEPS if is_sb3 else _RLLIB_STEPS, list[str]()
    found, count = columns(table.path, table.header, counters, notices)
    counter = next((name for name in counters if name in found), None)
    if counter is None:
        if count:
            raise Unreadable(f"has no numbers under {counters[0]}")
        return FileData(table.path.name, 0.0, {}, {}, {}, ())
    steps = as_steps(carried_forward(found[counter], count), counter)
    clock = found.get("time/time_elapsed" if is_sb3 else "timestamp")
    times, begun = carried_forward(clock, count) if clock else np.zeros(count), 0.0
    if is_sb3:
        times = never_backwards(times)
    elif clock and "time_total_s" in found:
        since = found.get("time_since_restore", found["time_total_s"])
        begun = finite(float(times[0]) - float(since.values[0])) or 0.0
    scalars = {}
    for name, tag in tags(table).items():
        if column := found.get(name):
            series = Series(steps[column.rows], column.values, times[column.rows])
            scalars[tag] = series if is_sb3 else series[~np.isnan(series.values)]  # As Tune does.
    scalars = {tag: series for tag, series in scalars.items() if len(series)}
    return FileData(table.path.name, begun, scalars, {}, {}, notices)

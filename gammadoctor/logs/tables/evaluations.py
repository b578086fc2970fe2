"""The evaluations.npz of Stable-Baselines3's EvalCallback."""

import tokenize
import zipfile
import zlib

import numpy as np

from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.tables.kinds import Table
from gammadoctor.logs.tables.rows import Unreadable, as_steps, check_size
from gammadoctor.model.run import Floats, Series

RETURN = "eval/mean_reward"
MOST_BYTES = 64 << 20

_TAGS = {"results": RETURN, "ep_lengths": "eval/mean_ep_length", "successes": "eval/success_rate"}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    SyntaxError,
    EOFError,
    ValueError,
    TypeError,
    OverflowError,
    MemoryError,
    RuntimeError,
)


def read(table: Table) -> FileData:
    """Read the mean of each evaluation. The file holds no times."""
    check_size(table.path, MOST_BYTES)
    try:
        with zipfile.ZipFile(table.path) as file:
            arrays = {name: _array(file, f"{name}.npy") for name in ("timesteps", *_TAGS)}
    except _DAMAGE:
        raise Unreadable("is damaged, or holds pickled objects, which are never loaded") from None
    counts = arrays.pop("timesteps")
    if counts is None or counts.ndim != 1 or arrays["results"] is None:
        raise Unreadable("lacks the timesteps and results that an EvalCallback saves")
    steps, scalars = as_steps(counts, "timesteps"), {}
    for name, values in arrays.items():
        if values is not None and values.size and values.shape[:1] == steps.shape:
            with np.errstate(all="ignore"):
                means = values.reshape(len(steps), -1).mean(axis=1)
            scalars[_TAGS[name]] = Series(steps, means, np.zeros(len(steps)))
    if len(steps) and RETURN not in scalars:
        raise Unreadable("has not one row of results for each of its timesteps")
    return FileData(table.path.name, 0.0, scalars, {}, {}, ())


def _array(file: zipfile.ZipFile, name: str) -> Floats | None:
    if name not in file.namelist():
        return None
    info = file.getinfo(name)
    if info.file_size > MOST_BYTES:
        raise Unreadable(f"unpacks to more than {MOST_BYTES >> 20} MB, the limit for an array")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("was not written by NumPy")
    with file.open(info) as member:
        values = np.lib.format.read_array(member, allow_pickle=False)
    return values.astype(np.float64) if values.dtype.kind in "biuf" else None

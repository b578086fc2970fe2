"""What VecNormalize and Monitor save, read without importing or unpickling anything."""

import re
from itertools import pairwise
from pathlib import Path

from gammadoctor.model.run import Value
from gammadoctor.settings.documents import Unreadable, from_json
from gammadoctor.settings.plain_pickle import opcodes

MAX_PICKLE_BYTES = 64 << 20  # VecNormalize keeps statistics of whole images.

_NORMALISER = {"gamma": "norm_gamma"} | {k: k for k in ("norm_reward", "norm_obs", "clip_reward")}
_MEMO = {"MEMOIZE", "BINPUT", "LONG_BINPUT", "PUT", "FRAME"}


def vec_normalize(path: Path) -> dict[str, Value]:
    """A pickled VecNormalize's settings, from a listing of its opcodes, none of which is run."""
    if path.stat().st_size > MAX_PICKLE_BYTES:
        raise Unreadable(f"larger than {MAX_PICKLE_BYTES >> 20} MB")
    tokens = [
        None if "GET" in opcode.name else argument  # A reference to the memo carries no value.
        for opcode, argument in opcodes(path.read_bytes())
        if opcode.name not in _MEMO
    ]
    return {
        _NORMALISER[key]: value
        for key, value in pairwise(tokens)
        if isinstance(key, str) and key in _NORMALISER and isinstance(value, int | float)
    }


def monitor(path: Path) -> dict[str, Value]:
    """The start time and environment id in a Monitor file's first line."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = re.search(r"\{.*\}", file.read(4096))
    if header is None:
        raise Unreadable("its first line is not a Monitor header")
    return from_json(header[0].replace('""', '"'))  # A spreadsheet doubles the quotes.

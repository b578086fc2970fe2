"""What Stable-Baselines3 saves, read without importing it and without unpickling."""

import re
import zipfile
import zlib
from itertools import pairwise
from pathlib import Path

from gammadoctor.model.run import Value
from gammadoctor.settings.documents import MAX_BYTES, Unreadable, from_json
from gammadoctor.settings.plain_pickle import opcodes

MAX_ZIP_MEMBERS = 1000
MAX_PICKLE_BYTES = 64 << 20  # VecNormalize keeps statistics of whole images.

_NORMALISER = {"gamma": "norm_gamma"} | {k: k for k in ("norm_reward", "norm_obs", "clip_reward")}
_MEMO = {"MEMOIZE", "BINPUT", "LONG_BINPUT", "PUT", "FRAME"}


def model_zip(path: Path) -> dict[str, Value]:
    """The plain attributes of a saved model; none if this is some other archive."""
    with path.open("rb") as file:
        # Opening an archive reads its whole directory, so look at the count in its last record.
        file.seek(max(0, path.stat().st_size - 22))
        end = file.read(22)
        if end[:4] == b"PK\5\6" and int.from_bytes(end[10:12], "little") > MAX_ZIP_MEMBERS:
            return {}
        try:
            with zipfile.ZipFile(file) as archive:
                if "data" not in archive.namelist():
                    return {}
                if archive.getinfo("data").compress_type > zipfile.ZIP_DEFLATED:
                    raise Unreadable("compressed in a way that SB3 does not use")
                with archive.open("data") as member:
                    data = member.read(8 * MAX_BYTES + 1)  # It also holds the last observations.
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
            raise Unreadable(f"not a readable zip: {error}") from error
    if len(data) > 8 * MAX_BYTES:
        raise Unreadable(f"its data unpacks to more than {8 * MAX_BYTES >> 20} MB")
    values = from_json(data)
    return {key: value for key, value in values.items() if not key.endswith(":serialized:")}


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

"""Chooses the members of an archive that are worth unpacking."""

import io
import os
from collections.abc import Callable

from gammadoctor.logs import skipped
from gammadoctor.logs.names import MODEL_NAME, is_event_file
from gammadoctor.logs.tables.kinds import find_header, may_be_table

_MOST_BYTES = dict.fromkeys((".yaml", ".yml", ".json", ".pkl"), 4 << 20)
_MOST_MODEL_BYTES = 512 << 20
_MOST_NORMALISER_BYTES = 64 << 20


def is_wanted(parts: list[str], size: int, head: Callable[[], bytes]) -> bool:
    """Whether a member is a log, a table or a settings file, outside any environment or cache."""
    *folders, name = parts
    if name.startswith("._") or any(map(skipped.is_skipped, ["", *folders], folders)):
        return False
    suffix = os.path.splitext(name)[1].lower()
    if suffix == ".csv":
        text = io.StringIO(head().decode("utf-8-sig", errors="replace"), newline="")
        return find_header(text) is not None
    if is_event_file(name) or may_be_table(name):
        return True
    if MODEL_NAME.fullmatch(name):
        return size <= _MOST_MODEL_BYTES and (suffix == ".zip" or head().startswith(b"PK"))
    if suffix == ".pkl" and "norm" in name.lower():
        return size <= _MOST_NORMALISER_BYTES
    return size <= _MOST_BYTES.get(suffix, -1)

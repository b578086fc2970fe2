"""Chooses the files of an archive or a server that are worth copying."""

import io
import os
from collections.abc import Callable

from gammadoctor.logs.names import (
    CONFIG_NAME,
    MODEL_NAME,
    NORMALISER_NAME,
    PICKLED_CONFIG,
    is_event_file,
)
from gammadoctor.logs.tables.kinds import find_header, may_be_table
from gammadoctor.worker import skipped

# Every name that may be wanted has this in it. A server lists no others.
NAMES = r"(?i)(tfevents[^/]*|\.(csv|npz|json|ya?ml|pkl|pickle|zip|model|\d[^./]*))$"

_MOST_SETTINGS_BYTES = 4 << 20
_MOST_MODEL_BYTES = 512 << 20
_MOST_NORMALISER_BYTES = 64 << 20


def is_wanted(parts: list[str], size: int, head: Callable[[], bytes]) -> bool:
    """Whether a file is a log, a table or a settings file, outside any environment or cache."""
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
    if NORMALISER_NAME.fullmatch(name):
        return size <= _MOST_NORMALISER_BYTES
    is_settings = (
        CONFIG_NAME.fullmatch(name) or PICKLED_CONFIG.fullmatch(name) or name == "run.json"
    )
    return bool(is_settings) and size <= _MOST_SETTINGS_BYTES

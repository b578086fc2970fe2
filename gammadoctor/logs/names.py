"""What a file's name says that it is."""

import re

OPENABLE_ARCHIVES = (".zip", ".tar.gz", ".tgz", ".tar")
# SB3 adds ".zip" only to a name with no dot, so "ppo_gamma0.9" is saved as it stands.
MODEL_NAME = re.compile(r"(?!\.|.*tfevents).*\.(zip|model|\d[^.]*)", re.I)

# Editors and sync tools put companions beside an event file, and hidden copies while they work.
_COMPANIONS = (".meta", ".profile-empty", ".dvc", ":Zone.Identifier")
_ARCHIVES = (".gz", ".zip", ".bz2", ".xz", ".zst", ".tgz", ".tar", ".7z", ".rar")
_ENDS_WITH_ITS_HOST = re.compile(r".*tfevents\.\d+\.[^.]+")  # A machine may be called xz.


def is_event_file(name: str) -> bool:
    """TensorBoard's rule, less the look-alikes."""
    if "tfevents" not in name or name.startswith("."):
        return False
    return not (name.endswith((*_COMPANIONS, ".csv")) or is_archive(name))


def is_archive(name: str) -> bool:
    """Whether it is compressed or packed, in any format."""
    return name.lower().endswith(_ARCHIVES) and not _ENDS_WITH_ITS_HOST.fullmatch(name)

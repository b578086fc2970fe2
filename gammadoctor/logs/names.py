"""What a file's name says that it is."""

import os
import re

OPENABLE_ARCHIVES = (".zip", ".tar.gz", ".tgz", ".tar")
# SB3 adds ".zip" only to a name with no dot, so "ppo_gamma0.9" is saved as it stands.
MODEL_NAME = re.compile(r"(?!\.|.*tfevents).*\.(zip|model|\d[^.]*)", re.I)
CONFIG_NAME = re.compile(
    r"(?!\.|hydra\.).*(conf|cfg|param|arg|setting|setup|agent|env|hyper|variant|option|opts)"
    r".*\.(ya?ml|json)",
    re.I,
)
CONFIG_FOLDER = re.compile(r"params|\.hydra")  # Isaac Lab; Hydra.
PICKLED_CONFIG = re.compile(r"cfgs\.pkl")  # Genesis.
NORMALISER_NAME = re.compile(r"(?!\.).*(vec|norm).*\.(pkl|pickle)", re.I)
LONGEST_NAME = 1024

# Editors and sync tools put companions beside an event file, and hidden copies while they work.
_COMPANIONS = (".meta", ".profile-empty", ".dvc", ":Zone.Identifier")
_ARCHIVES = (".gz", ".zip", ".bz2", ".xz", ".zst", ".tgz", ".tar", ".7z", ".rar")
_ENDS_WITH_ITS_HOST = re.compile(r".*tfevents\.\d+\.[^.]+")  # A machine may be called xz.
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*[. ]", re.IGNORECASE)


def is_event_file(name: str) -> bool:
    """TensorBoard's rule, less the look-alikes."""
    if "tfevents" not in name or name.startswith("."):
        return False
    return not (name.endswith((*_COMPANIONS, ".csv")) or is_archive(name))


def is_archive(name: str) -> bool:
    """Whether it is compressed or packed, in any format."""
    return name.lower().endswith(_ARCHIVES) and not _ENDS_WITH_ITS_HOST.fullmatch(name)


def safe_parts(name: str) -> list[str] | None:
    """Split a name from an archive or a server; None if it is too long or leads out of a folder."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    is_absolute = re.match(r"[/\\]|[A-Za-z]:", name)
    if not parts or is_absolute or ".." in parts or "\0" in name or len(name) > LONGEST_NAME:
        return None
    if len(parts) > 64 or any(len(os.fsencode(part)) > 255 for part in parts):
        return None
    if os.name == "nt":
        parts = [re.sub(r'[<>:"|?*\x00-\x1f]', "_", part) for part in parts]
        parts = [f"_{part}_" if _RESERVED_ON_WINDOWS.fullmatch(part) else part for part in parts]
    return parts

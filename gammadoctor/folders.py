"""Where the app keeps its own files. Folders that the user opens are never written to."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent


def data_folder() -> Path:
    """Holds what the user would miss: preferences and tag corrections."""
    return Path(os.environ.get("GAMMADOCTOR_HOME") or platformdirs.user_data_dir("gammadoctor"))


def jobs_folder() -> Path:
    """Holds a folder for each job."""
    return data_folder().absolute() / "jobs"


def cache_folder() -> Path:
    """Holds compiled code and unpacked archives, which can be made again."""
    home = os.environ.get("GAMMADOCTOR_HOME")
    return Path(home, "cache") if home else platformdirs.user_cache_path("gammadoctor")


def resource(name: str) -> Path:
    """A bundled file: inside the package once installed, beside it in a checkout."""
    installed = _PACKAGE / "resources"
    return (installed if installed.is_dir() else _PACKAGE.parent / "resources") / name


def shared_folder(path: Path, other: Path) -> Path | None:
    """Return the nearest folder above `path` that holds `other` too; None across drives."""
    return next((each for each in path.parents if other.is_relative_to(each)), None)

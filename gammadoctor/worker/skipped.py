"""The folders that a search passes over: they are large, and hold no logs of the user's own."""

import re
from collections.abc import Collection

NAMES = re.compile(
    # Installed code.
    r"(site|dist)-packages|node_modules|__pypackages__|\.(conda|pyenv|tox|nox|pixi|eggs)"
    r"|\.(npm|nvm|yarn|cargo|rustup|gradle|m2|vscode|vscode-server|cursor-server|idea)"
    # Version control.
    r"|\.(git|hg|svn|bzr|jj|dvc)"
    # Caches.
    r"|\.cache|__pycache__|\.\w+_cache|\.hypothesis|\.ipynb_checkpoints|\.(nv|triton|mozilla)"
    # Deleted files, and the copies that file systems and archivers keep.
    r"|\.Trash(es|-\d+)?|\$(RECYCLE\.BIN|Recycle\.Bin)|System Volume Information|lost\+found"
    r"|\.snapshots?|\.zfs|\.stversions|__MACOSX"
)
# These names are too common to be skipped anywhere but under this parent.
_UNDER = {("share", "Trash"), ("Library", "Caches"), ("Library", "Containers"), ("Local", "Temp")}
# A folder that holds one of these is an environment, an installation of conda, or a cache.
MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})


def is_skipped(parent: str, name: str) -> bool:
    """Whether a folder of this name, in a folder named `parent`, is passed over."""
    return bool(NAMES.fullmatch(name)) or (parent, name) in _UNDER


def is_marked(names: Collection[str]) -> bool:
    """Whether a folder with these entries is an environment or a cache."""
    return any(mark in names for mark in MARKS)

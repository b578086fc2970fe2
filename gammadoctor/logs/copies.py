"""Finds event files that are only a link to, or a copy of, one in another folder."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

# W&B keeps each log a second time, and file managers name a copied folder in these ways.
_HOLDS_COPIES = re.compile(
    r"[\\/](offline-)?run-[^\\/]+[\\/]files[\\/]|( \(\d+\)| (- )?\(?[Cc]opy( \d+)?\)?)[\\/]"
)
_COMPARED_BYTES = 4096
_MOST_ORIGINALS_TRIED = 16


def originals(files: Iterable[Path], links: Collection[Path]) -> list[Path]:
    """Return the files, less those that repeat another. `links` are the symbolic links among them.

    Equal files in ordinary folders are all kept: the user put them there as separate runs.
    """
    kept = list(dict.fromkeys(files))
    if links:
        seen = {_identity(file) for file in kept if file not in links}
        repeats = set()
        for link in sorted(links, key=lambda file: (_may_be_a_copy(file), file)):
            if (identity := _identity(link)) in seen:
                repeats.add(link)
            seen.add(identity)
        kept = [file for file in kept if file not in repeats]
    suspects = set(filter(_may_be_a_copy, kept))
    if not suspects:
        return kept
    by_name: dict[str, list[Path]] = {}
    for file in kept:
        if file not in suspects:
            by_name.setdefault(file.name, []).append(file)
    repeats = {
        file
        for file in suspects
        for other in by_name.get(file.name, [])[:_MOST_ORIGINALS_TRIED]
        if _repeats(file, other)
    }
    return [file for file in kept if file not in repeats]


def _may_be_a_copy(file: Path) -> bool:
    return bool(_HOLDS_COPIES.search(str(file)))


def _identity(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return file
    return status.st_dev, status.st_ino


def _repeats(copy: Path, original: Path) -> bool:
    """Whether the original has the copy's last bytes in the same place. They hold wall times."""
    try:
        with copy.open("rb") as ours, original.open("rb") as theirs:
            start = max(0, os.fstat(ours.fileno()).st_size - _COMPARED_BYTES)
            ours.seek(start)
            theirs.seek(start)
            tail = ours.read(_COMPARED_BYTES)
            return theirs.read(len(tail)) == tail
    except OSError:
        return False

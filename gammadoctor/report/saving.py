"""Writes a result to the file that the user named."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from gammadoctor.model.errors import InputError


def save(pieces: Iterable[str], path: Path) -> None:
    """The file is not touched until there is something to put in it, and is never a log."""
    if "tfevents" in path.name:
        raise InputError(f"{path} is named like an event file; choose another name for the output.")
    rest = iter(pieces)
    first = next(rest, "")
    try:
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines(chain([first], rest))
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}); choose another place."
        ) from error

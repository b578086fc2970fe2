"""Puts the user's own files into a job's or a probe's folder, wherever that is to run."""

import hashlib
import time
from pathlib import Path

from gammadoctor.folders import data_folder
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import helpers, twin
from gammadoctor.worker import console, protocol, snapshot


def take(
    project: str, folder: Path, host: str, python: str, is_there: bool
) -> tuple[str, list[str]]:
    """Make the folder's snapshot, on the server if the project `is_there`.

    Returns:
        The project's full path, and what the user should know.
    """
    if not is_there:
        try:
            snapshot.take(Path(project), folder / "project", data_folder())
        except snapshot.Refused as error:
            raise InputError(str(error)) from error
        return project, left_behind(folder / "project") if host else []
    log, results = folder / "snapshot.log", r"^snapshot\.|^project/.*\.ya?ml$"
    with helpers.started(
        host, folder, python, ("snapshot", str(folder), project), log, results
    ) as own:
        while own.codes() == [None]:
            time.sleep(0.05)
    found = protocol.read_json(folder / "snapshot.json")
    if "project" not in found:
        raise InputError(f"On {host}: {found.get('error') or console.last_line(log)}")
    twin.of(host, folder).assume_sent()
    return found["project"], []


def sent_along(reference: str, folder: Path) -> str:
    """Copy `file.py:name` and the files around it into a folder that goes to a server."""
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py") or Path(where).is_relative_to(folder):
        return reference
    source = Path(where).resolve()
    copy = folder / "sent" / hashlib.sha256(bytes(source.parent)).hexdigest()[:8]
    if not copy.exists():
        try:
            snapshot.take(source.parent, copy, data_folder())
        except snapshot.Refused as error:
            raise InputError(str(error)) from error
    return f"{copy / source.name}:{name}"


def left_behind(copy: Path) -> list[str]:
    """Name the files that were too large to copy, and so are only linked."""
    links = (each for each in copy.rglob("*") if each.is_symlink() and each.is_file())
    names = [each.relative_to(copy).as_posix() for each in links if each.readlink().is_absolute()]
    more = f" and {len(names) - 3:,} more" * (len(names) > 3)
    said = (
        f"Too large to send, or outside the project: {', '.join(names[:3])}{more}. If it needs "
        "them, put the project on the server, and give --project ssh://HOST/PATH."
    )
    return [said] if names else []

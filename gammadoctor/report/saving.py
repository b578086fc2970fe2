"""Writes a result to the file that the user named: all of it, or the earlier file stays."""

import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from gammadoctor.model.errors import InputError


def save(pieces: Iterable[str], path: Path) -> None:
    """Save text as UTF-8, as `save_bytes` does."""
    save_bytes((piece.encode(errors="backslashreplace") for piece in pieces), path)


def save_bytes(pieces: Iterable[bytes], path: Path) -> None:
    """Save a whole file, or raise `InputError` and leave the earlier one. Never replace a log."""
    try:
        target = Path(os.path.realpath(path))
        if "tfevents" in path.name or "tfevents" in target.name:
            raise InputError(
                f"{path} is named like an event file; choose another name for the output."
            )
        try:
            earlier = path.stat()
        except FileNotFoundError:
            _replace(pieces, target, None)
            return
        stream = _standard_stream(earlier)
        if stream or not stat.S_ISREG(earlier.st_mode):  # A pipe or a device cannot be replaced.
            with open(stream or path, "wb", closefd=not stream) as file:
                file.writelines(pieces)
            return
        os.close(os.open(path, os.O_WRONLY))  # A rename would ignore that the file is read-only.
        if earlier.st_nlink == 1 and os.access(target.parent, os.W_OK):
            _replace(pieces, target, earlier)
        else:
            with tempfile.TemporaryFile() as whole:
                whole.writelines(pieces)
                _overwrite(whole, path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror or error}); choose another place."
        ) from error


def _standard_stream(file: os.stat_result) -> int | None:
    """Return the descriptor of standard output or error, if it is open on this file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if file.st_ino and os.path.samestat(file, os.fstat(descriptor)):
                return descriptor
    return None


def _replace(pieces: Iterable[bytes], path: Path, earlier: os.stat_result | None) -> None:
    """Write beside the file, and take its place once all is on the disk."""
    partial = path.with_name(f".gammadoctor-{uuid.uuid4().hex[:8]}")
    mode = 0o600 if earlier else 0o666  # The earlier file may be private.
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        try:
            if earlier:
                if hasattr(os, "chown"):
                    os.chown(partial, earlier.st_uid, earlier.st_gid)
                shutil.copystat(path, partial)  # With any access control list.
                partial.touch()
            partial.replace(path)
        except OSError:  # It is another user's, or a mount point, or open elsewhere on Windows.
            if not earlier:
                raise
            with partial.open("rb") as whole:
                _overwrite(whole, path)
    finally:
        with suppress(OSError):
            partial.unlink()


def _overwrite(whole: IO[bytes], path: Path) -> None:
    """Write into a file that cannot be replaced, and put its bytes back if that fails."""
    with tempfile.TemporaryFile() as backup:
        with path.open("rb") as file:
            shutil.copyfileobj(file, backup)
        backup.flush()
        try:
            _copy_into(whole, path)
        except BaseException:
            _copy_into(backup, path)
            raise


def _copy_into(source: IO[bytes], path: Path) -> None:
    """Copy over a file, and cut it only at the end, so that its room on the disk is never lost."""
    source.seek(0)
    with path.open("r+b") as file:
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())
        file.truncate()

"""Unpacks the useful files of a .zip or .tar archive into our cache."""

import contextlib
import gzip
import hashlib
import io
import os
import shutil
import stat
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from gammadoctor.folders import cache_folder
from gammadoctor.logs.names import safe_parts
from gammadoctor.model.errors import InputError

MOST_MEMBERS = 200_000
MOST_UNPACKED_BYTES = 4 << 30
MOST_TAR_BYTES = 16 << 30  # A tar has no index, so what we skip is decompressed as well.
MOST_CACHED_BYTES = 8 << 30
MOST_CACHED_ARCHIVES = 32
IN_USE_SECONDS = 600
HEAD_BYTES = 1 << 20

_ABANDONED_SECONDS = 24 * 3600
_UNFINISHED = "unfinished-"
_DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    ValueError,
    OverflowError,
    RecursionError,
    NotImplementedError,
)

# Is given a file's name in parts, its size, and a function that reads its first bytes.
IsWanted = Callable[[list[str], int, Callable[[], bytes]], bool]


class _Refused(Exception):
    """Its message completes "ARCHIVE cannot be opened: "."""


@dataclass(frozen=True)
class _Member:
    """An entry of an archive. Only a regular file can be opened."""

    name: str
    size: int
    modified: float
    open: Callable[[], IO[bytes] | None] | None


class _Bounded(io.BufferedReader):
    """Refuses a large read, which `tarfile` makes for a header of whatever size it claims."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= 2 * HEAD_BYTES:
            raise _Refused("a member's header is too large")
        return super().read(size)


def unpack(archive: Path, is_wanted: IsWanted, on_step: Callable[[], None]) -> tuple[Path, int]:
    """Return the folder that stands for the archive's top, and how many members were unsafe.

    The copy is made under another name and then renamed, so other processes see all or nothing.
    `on_step` is called often, and may raise to cancel.

    Raises:
        InputError: The archive is damaged or past a limit, or the cache cannot be written.
    """
    try:
        entry = cache_folder().absolute() / "archives" / _key(archive)
        if (counts := _counts(entry)) is None:
            counts = _make(entry, archive, is_wanted, on_step)
            _trim(entry)
        with contextlib.suppress(OSError):
            os.utime(entry)
    except _Refused as refusal:
        why = str(refusal)
    except _DAMAGE:
        why = "it is damaged, incomplete or no archive"
    except OSError as error:
        why = error.strerror or str(error)
    else:
        return entry / "files" / archive.name, counts[1]
    raise InputError(f"{archive} cannot be opened: {why}; unpack it and open the result.")


def _key(archive: Path) -> str:
    status = archive.stat()
    identity = (str(archive), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:20]


def _counts(entry: Path) -> tuple[int, int] | None:
    """Read the bytes and the unsafe members of a finished copy."""
    try:
        size, unsafe = map(int, (entry / "counts").read_bytes().split())
    except (OSError, ValueError):
        return None
    return (size, unsafe) if (entry / "files").is_dir() else None


def _make(
    entry: Path, archive: Path, is_wanted: IsWanted, on_step: Callable[[], None]
) -> tuple[int, int]:
    entry.parent.mkdir(parents=True, exist_ok=True)
    (entry.parent / "CACHEDIR.TAG").write_bytes(b"Signature: 8a477f597d28d172789f06886806bc55\n")
    draft = Path(tempfile.mkdtemp(prefix=_UNFINISHED, dir=entry.parent))
    try:
        size, unsafe = _extract(archive, draft / "files" / archive.name, is_wanted, on_step)
        (draft / "counts").write_bytes(b"%d %d" % (size, unsafe))
        if entry.exists() and _counts(entry) is None:
            _remove(entry)
        try:
            draft.rename(entry)
        except OSError:
            if _counts(entry) is None:  # Otherwise another process finished first.
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return size, unsafe


def _extract(
    archive: Path, top: Path, is_wanted: IsWanted, on_step: Callable[[], None]
) -> tuple[int, int]:
    top.mkdir(parents=True)
    size = unsafe = 0
    members = _zip_members if archive.suffix.lower() == ".zip" else _tar_members
    with contextlib.ExitStack() as stack:
        for count, member in enumerate(members(archive, stack), 1):
            on_step()
            if count > MOST_MEMBERS:
                raise _Refused(f"it has more than {MOST_MEMBERS:,} members")
            parts = safe_parts(member.name)
            if member.open is None or parts is None:
                unsafe += member.open is not None
                continue
            content = _Content(member)
            try:
                if is_wanted(parts, member.size, content.head):
                    size += member.size
                    if size > MOST_UNPACKED_BYTES:
                        raise _Refused(f"it unpacks to over {MOST_UNPACKED_BYTES >> 30} GB")
                    content.save(top.joinpath(*parts), on_step)
            finally:
                content.close()
    return size, unsafe


class _Content:
    """A member's bytes, read once from the start: a compressed tar cannot step back cheaply."""

    def __init__(self, member: _Member) -> None:
        self._member = member
        self._stream: IO[bytes] | None = None
        self._head: bytes | None = None

    def head(self) -> bytes:
        if self._head is None:
            self._stream = self._member.open() if self._member.open else None
            self._head = self._read()
        return self._head

    def save(self, target: Path, on_step: Callable[[], None]) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            file.write(self.head())
            while chunk := self._read():
                file.write(chunk)
                on_step()
        with contextlib.suppress(OSError, OverflowError, ValueError):
            os.utime(target, (self._member.modified, self._member.modified))

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _read(self) -> bytes:
        return self._stream.read(HEAD_BYTES) if self._stream else b""


def _zip_members(archive: Path, stack: contextlib.ExitStack) -> Iterator[_Member]:
    file = stack.enter_context(zipfile.ZipFile(archive))
    if len(file.infolist()) > MOST_MEMBERS:
        raise _Refused(f"it has more than {MOST_MEMBERS:,} members")
    for info in file.infolist():
        is_regular = stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG)
        is_folder = info.filename.endswith(("/", "\\"))
        opener = partial(_open_in_zip, file, info) if is_regular and not is_folder else None
        yield _Member(
            info.filename, info.file_size, time.mktime((*info.date_time, 0, 0, -1)), opener
        )


def _open_in_zip(file: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise _Refused("it needs a password")
    # For other methods `zipfile` puts no bound on the memory that one read takes.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _Refused("it is compressed by another method than deflate")
    return file.open(info)


def _tar_members(archive: Path, stack: contextlib.ExitStack) -> Iterator[_Member]:
    raw = stack.enter_context(io.FileIO(archive))
    is_compressed = raw.read(2) == b"\x1f\x8b"  # A browser may unpack it and keep the name.
    raw.seek(0)
    stream = _Bounded(stack.enter_context(gzip.GzipFile(fileobj=raw)) if is_compressed else raw)
    file = stack.enter_context(tarfile.TarFile(fileobj=stream))
    while info := file.next():
        if not 0 <= info.size <= MOST_TAR_BYTES - info.offset_data:
            raise _Refused(f"it holds over {MOST_TAR_BYTES >> 30} GB")
        info.pax_headers = {}  # `tarfile` keeps every member, and these can be large.
        is_regular = info.isreg() and not info.issparse()
        opener = partial(file.extractfile, info) if is_regular else None
        yield _Member(info.name, info.size, info.mtime, opener)


def _trim(newest: Path) -> None:
    """Remove the copies that were used longest ago, until the cache is within its limits."""
    ages = {}
    for entry in newest.parent.iterdir():
        with contextlib.suppress(OSError):
            if entry.is_dir():
                ages[entry] = time.time() - entry.stat().st_mtime
    size = count = 0
    for entry in sorted(ages, key=ages.__getitem__):
        if entry.name.startswith(_UNFINISHED):
            if ages[entry] > _ABANDONED_SECONDS:
                shutil.rmtree(entry, ignore_errors=True)
            continue
        size += (_counts(entry) or (0, 0))[0]
        count += 1
        is_over = size > MOST_CACHED_BYTES or count > MOST_CACHED_ARCHIVES
        if is_over and entry != newest and ages[entry] > IN_USE_SECONDS:
            _remove(entry)


def _remove(entry: Path) -> None:
    """Rename a copy before deleting it, so that no process takes half of it for the whole."""
    with contextlib.suppress(OSError):
        doomed = entry.rename(entry.with_name(f"{_UNFINISHED}{entry.name}-{os.getpid()}"))
        shutil.rmtree(doomed, ignore_errors=True)

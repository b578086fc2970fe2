"""Sends a Python process's reads and writes through the run's overlay.

An audit hook can only refuse, so the functions that take paths are wrapped. Where the system has
no sandbox, the hook then refuses any write that came another way.
"""

from __future__ import annotations

import builtins
import errno
import functools
import io
import os
import re
import shutil
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from .overlay import Overlay, is_under

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_READERS = ("stat", "lstat", "listdir", "scandir", "access", "listxattr", "getxattr")
_CHANGERS = ("chmod", "chown", "utime", "truncate", "setxattr")
_VIDEOS = (".mp4", ".gif", ".webm", ".avi", ".mkv")
# Audit events that change a file, with the places of each path and its folder's descriptor.
_EVENTS: dict[str, tuple[tuple[int, int | None], ...]] = {
    "open": ((0, None),),
    "os.truncate": ((0, None),),
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.mkdir": ((0, 2),),
    "os.rename": ((0, 2), (1, 3)),
}

Function = Callable[..., Any]


class _Inside(threading.local):
    now = False  # The overlay's own calls go straight through.


_inside = _Inside()


def unredirected(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Call a function on the real file system."""
    return _with(True, function, *args, **kwargs)


def _with(inside: bool, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    before, _inside.now = _inside.now, inside
    try:
        return function(*args, **kwargs)
    finally:
        _inside.now = before


class Redirection:
    """`on_read` is told each path that is opened to be read, and where it really lies."""

    def __init__(self, overlay: Overlay, on_read: Callable[[str, str], None]) -> None:
        self._overlay, self._on_read = overlay, on_read

    def install(self) -> None:
        overlay = self._overlay
        _wrap(builtins, "open", "file", self._open)
        io.open = builtins.open
        _wrap(os, "open", "path", self._open_descriptor)
        for name in _READERS:
            _wrap(os, name, "path", _at(overlay.to_read))
        for name in _CHANGERS:
            _wrap(os, name, "path", _at(functools.partial(overlay.to_write, keep=True)))
        _wrap(os, "chdir", "path", _at(overlay.to_write))
        _wrap(os, "mkdir", "path", _at(overlay.to_replace))
        for name in ("remove", "unlink"):
            _wrap(os, name, "path", self._remove)
        _wrap(os, "rmdir", "path", self._remove_folder)
        _wrap(shutil, "rmtree", "path", self._remove_tree)
        for name in ("rename", "replace"):
            _wrap(os, name, "src", self._rename)
        _wrap(os, "symlink", "src", self._link)
        _wrap(os, "link", "src", self._copy)
        for module, name in ((os, "stat"), (os.path, "realpath")):
            _add_short_cut(module, name, overlay.is_untouched_library)

    def add_torch(self, torch: Any) -> None:
        """torch.save opens a path in C++."""
        save = torch.save

        @functools.wraps(save)
        def redirected(obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
            if isinstance(f, (str, os.PathLike)):
                f = unredirected(self._overlay.to_write, os.fsdecode(f))
            return save(obj, f, *args, **kwargs)

        torch.save = torch.serialization.save = redirected

    def add_sqlite(self, sqlite: Any) -> None:
        """So does SQLite, in which Optuna and MLflow keep their results."""

        def connect(usual: Function, path: str, *args: Any, **kwargs: Any) -> Any:
            name, mark, query = path.partition("?") if path.startswith("file:") else (path, "", "")
            file = unquote(urlsplit(name).path) if path.startswith("file:") else name
            if file not in ("", ":memory:") and not re.search("mode=(ro|memory)", query):
                place = self._overlay.to_write(file, keep=True)
                path = f"file:{quote(place)}{mark}{query}" if path.startswith("file:") else place
            return usual(path, *args, **kwargs)

        _wrap(sqlite, "connect", "database", connect)

    def add_ffmpeg(self, subprocess: Any) -> None:
        """Video recorders have ffmpeg write the file that it is given last."""
        usual = subprocess.Popen.__init__

        @functools.wraps(usual)
        def init(process: Any, args: Any, *rest: Any, **options: Any) -> None:
            is_ffmpeg = isinstance(args, list) and "ffmpeg" in os.path.basename(str(args[0]))
            if is_ffmpeg and os.path.splitext(str(args[-1]))[1] in _VIDEOS:
                args = [*args[:-1], unredirected(self._overlay.to_write, str(args[-1]))]
            usual(process, args, *rest, **options)

        subprocess.Popen.__init__ = init

    def _open(self, usual: Function, path: str, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        writes = not set(mode).isdisjoint("wax+")
        if opener := kwargs.get("opener"):  # tempfile names a folder, and its opener makes a file.
            kwargs["opener"] = functools.partial(_with, False, opener)
            return usual(path, mode, *args, **kwargs)
        return usual(self._to_open(path, writes, "w" not in mode), mode, *args, **kwargs)

    def _open_descriptor(
        self, usual: Function, path: str, flags: int, *args: Any, **kwargs: Any
    ) -> Any:
        place = self._to_open(path, bool(flags & _WRITES), not flags & os.O_TRUNC)
        return usual(place, flags, *args, **kwargs)

    def _to_open(self, path: str, writes: bool, keep: bool) -> str:
        if writes:
            return self._overlay.to_write(path, keep)
        place = self._overlay.to_read(path)
        self._on_read(path, place)
        return place

    def _remove(self, usual: Function, path: str, **_: Any) -> None:
        place = self._overlay.to_replace(path)
        if os.path.isdir(place) and not os.path.islink(place):
            usual(place)  # For its error.
        self._overlay.delete(path)

    def _remove_folder(self, usual: Function, path: str, **_: Any) -> None:
        place = self._overlay.to_write(path, keep=True)
        usual(place)
        self._overlay.forget(place)

    def _remove_tree(self, usual: Function, path: str, *args: Any, **kwargs: Any) -> None:
        if os.path.isdir(self._overlay.to_read(path)):
            self._overlay.delete(path)
        else:
            usual(self._overlay.to_replace(path), *args, **kwargs)

    def _rename(self, usual: Function, path: str, dst: Any, **_: Any) -> None:
        source = self._overlay.to_write(path, keep=True)
        target = os.fsdecode(dst)
        is_folder = os.path.isdir(self._overlay.to_read(target))
        usual(source, (self._overlay.to_write if is_folder else self._overlay.to_replace)(target))
        self._overlay.forget(source)

    def _link(self, usual: Function, path: str, dst: Any, *args: Any, **kwargs: Any) -> None:
        target = self._overlay.to_read(path) if os.path.isabs(path) else path
        usual(target, self._overlay.to_replace(os.fsdecode(dst)), *args, **kwargs)

    def _copy(self, usual: Function, path: str, dst: Any, **_: Any) -> None:
        usual(self._overlay.to_write(path, keep=True), self._overlay.to_replace(os.fsdecode(dst)))

    def refuse_stray_write(self, event: str, args: tuple[Any, ...]) -> None:
        """An audit hook."""
        if event not in _EVENTS or (event == "open" and not args[2] & _WRITES) or _inside.now:
            return
        for at, folder in _EVENTS[event]:
            if isinstance(args[at], int) or (folder is not None and args[folder] not in (None, -1)):
                continue
            path = os.path.abspath(os.fsdecode(args[at]))
            real = unredirected(os.path.realpath, path)
            allowed = (self._overlay.root, *self._overlay.free)
            if not any(is_under(real, each) or is_under(path, "/dev") for each in allowed):
                raise PermissionError(errno.EACCES, "A job may not change your files", path)


def _at(find: Callable[[str], str]) -> Function:
    return lambda usual, path, *args, **kwargs: usual(find(path), *args, **kwargs)


def _wrap(module: Any, name: str, keyword: str, instead: Function) -> None:
    """Have a function whose first argument is a path call `instead(function, path, ...)`."""
    usual = getattr(module, name, None)
    if usual is None:
        return

    def redirected(*args: Any, **kwargs: Any) -> Any:
        if not args and keyword in kwargs:
            args = (kwargs.pop(keyword),)
        is_path = args and isinstance(args[0], (str, bytes, os.PathLike)) and args[0]
        if _inside.now or not is_path or any(k.endswith("dir_fd") and kwargs[k] for k in kwargs):
            return usual(*args, **kwargs)
        if name == "scandir":
            return _Entries(args[0], unredirected(instead, usual, os.fsdecode(args[0])))
        return unredirected(instead, usual, os.fsdecode(args[0]), *args[1:], **kwargs)

    _replace(module, name, redirected)


def _add_short_cut(module: Any, name: str, is_direct: Callable[[object], bool]) -> None:
    """Have a function go straight to the real file system for the paths that allow it."""
    usual = getattr(module, name)

    def chosen(*args: Any, **kwargs: Any) -> Any:
        if not _inside.now and args and unredirected(is_direct, args[0]):
            return unredirected(usual, *args, **kwargs)
        return usual(*args, **kwargs)

    _replace(module, name, chosen)


def _replace(module: Any, name: str, function: Function) -> None:
    usual = getattr(module, name)
    # Like the built-in function, and unlike ours, a partial does not become a method of a class.
    wrapped = functools.update_wrapper(functools.partial(function), usual)
    for supports in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if usual in supports:
            supports.add(wrapped)
    setattr(module, name, wrapped)


class _Entries:
    """What scandir returns, with each entry's path under the folder as it was asked for."""

    def __init__(self, folder: Any, entries: Any) -> None:
        self._folder, self._entries, self.close = os.fsdecode(folder), entries, entries.close

    def __enter__(self) -> _Entries:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> _Entries:
        return self

    def __next__(self) -> _Entry:
        return _Entry(self._folder, next(self._entries))


class _Entry:
    """Like the wrapped lstat, it sees through links, as most of them are the overlay's."""

    def __init__(self, folder: str, entry: os.DirEntry[str]) -> None:
        self._entry, self.name, self.path = entry, entry.name, os.path.join(folder, entry.name)

    def __fspath__(self) -> str:
        return self.path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._entry.is_file()

    def is_symlink(self) -> bool:
        return self._entry.is_symlink() and not self._entry.is_file()

"""A run's own view of the file system, in a folder that mirrors its absolute paths.

What the run has not written is a link to the real thing. A write replaces that link, and never
follows it. So `/data/best.zip` is written as `<root>/data/best.zip`, and is read back from there.
"""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import stat
import sysconfig
from collections.abc import Sequence

# A run copies the snapshot's smallest files, up to these bytes for one and for all, and its code.
LARGEST_COPY, MOST_COPIED = 5 << 20, 50 << 20


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class Overlay:
    """Finds the place that stands for a path.

    Attributes:
        free: Folders that are used as they are, such as the devices and the run's own.
        workspace: The run's copy of the project.
    """

    def __init__(self, root: str, project: str, free: Sequence[str] = ()) -> None:
        self.root, self.project, self.free = root, project, free
        self.workspace = self._own(project)
        self._deleted: set[str] = set()
        folders = {sysconfig.get_path(each) for each in ("purelib", "platlib", "stdlib")}
        self._libraries = [
            (each + os.sep, self._own(os.path.realpath(each)), os.stat(each))
            for each in folders
            if os.path.isdir(each)
        ]

    def fill(self, snapshot: str) -> None:
        """Make the workspace afresh from a snapshot."""
        shutil.rmtree(self.root, ignore_errors=True)
        self._open_up(os.path.dirname(self.workspace))
        if os.path.islink(self.workspace):
            os.unlink(self.workspace)
        copy = functools.partial(_copy_or_link, _largest_copy(snapshot))
        shutil.copytree(snapshot, self.workspace, True, copy_function=copy, dirs_exist_ok=True)

    def unlink_all(self) -> None:
        """Remove the links once the run is over, lest a search of its folder follow them."""
        for folder, folders, files in os.walk(self.root):
            for path in (os.path.join(folder, name) for name in (*folders, *files)):
                if os.path.islink(path) and not is_under(os.path.realpath(path), self.root):
                    os.unlink(path)

    def is_untouched_library(self, path: object) -> bool:
        """Whether a path is of Python or its packages, among which the run has written nothing.

        Importing torch asks about such files 24,000 times, and `to_read` is too slow for that.
        """
        if not isinstance(path, str) or ".." in path:
            return False
        for folder, own, found in self._libraries:
            if path.startswith(folder):
                with contextlib.suppress(OSError):
                    return os.path.samestat(os.stat(own), found)
        return False

    def to_read(self, path: str) -> str:
        """Return where a path's present content lies."""
        place = self._place(path)
        if place is None:
            return path
        real = os.path.realpath(place)
        if is_under(place, self.workspace) or (is_under(real, self.root) and os.path.exists(real)):
            return real
        if any(is_under(place, each) for each in self._deleted):
            return place
        return self._original(place)

    def to_write(self, path: str, keep: bool = False) -> str:
        """Return where to write a path. `keep` copies what it holds there first."""
        place = self._place(path)
        if place is None:
            return path
        present = self.to_read(path)
        if os.path.exists(present) and not (os.path.isfile(present) or os.path.isdir(present)):
            return present  # A pipe or a socket, by which a simulator may listen.
        if os.path.isdir(present):
            self._open_up(place)
            return place
        self.to_replace(path)
        if os.path.islink(place) or (os.path.exists(place) and os.stat(place).st_nlink > 1):
            partial = f"{place}.{os.getpid()}"
            if keep and os.path.exists(present):
                shutil.copy2(present, partial)
                os.replace(partial, place)
            else:
                os.unlink(place)
        elif keep and present != place and os.path.exists(present):
            shutil.copy2(present, place)
        return place

    def to_replace(self, path: str) -> str:
        """Return the entry to create, rename or delete for a path. It may be a link."""
        place = self._place(path, follow=False)
        if place is None:
            return path
        if place != self.root and os.path.isdir(self.to_read(os.path.dirname(place))):
            self._open_up(os.path.dirname(place))
        return place

    def delete(self, path: str) -> None:
        """Remove a file or a whole folder from this view."""
        place = self.to_replace(path)
        if os.path.isdir(place) and not os.path.islink(place):
            shutil.rmtree(place)
        elif os.path.lexists(place) or not os.path.exists(self.to_read(path)):
            os.unlink(place)
        self.forget(place)

    def forget(self, place: str) -> None:
        """Keep the original of a place that was deleted or moved from showing through."""
        if not is_under(place, self.workspace) and os.path.lexists(self._original(place)):
            self._deleted.add(place)

    def as_the_user_names(self, path: str) -> str:
        """Return the absolute path that a path of this run stands for."""
        place = self._place(path)
        return self._original(place) if place else os.path.abspath(path)

    def _place(self, path: str, follow: bool = True) -> str | None:
        absolute = os.path.abspath(path)
        if is_under(absolute, self.root):
            return absolute
        if any(is_under(absolute, each) for each in self.free):
            return None
        if not is_under(absolute, self.project):  # The project may be named through a link.
            folder, name = os.path.split(absolute)
            absolute = os.path.join(os.path.realpath(folder), name)
            own = self._own(absolute)
            if follow and os.path.islink(absolute) and os.path.isdir(absolute):
                is_replaced = os.path.lexists(own) or own in self._deleted
                absolute = os.path.realpath(own if is_replaced else absolute)
            if any(is_under(absolute, each) for each in self.free):
                return None
        return absolute if is_under(absolute, self.root) else self._own(absolute)

    def _own(self, absolute: str) -> str:
        drive, rest = os.path.splitdrive(absolute)
        return os.path.normpath(os.path.join(self.root, drive.strip(":\\"), rest.lstrip(os.sep)))

    def _original(self, place: str) -> str:
        rest = place[len(self.root) + 1 :]
        if os.name != "nt":
            return os.sep + rest
        return f"{rest[0]}:\\{rest[2:]}" if rest[1:2] in ("", os.sep) else f"\\\\{rest}"

    def _open_up(self, folder: str) -> None:
        """Make a real folder of this and of each above it, with links to what they held."""
        if folder != self.root:
            self._open_up(os.path.dirname(folder))
        if os.path.islink(folder):
            source = os.path.realpath(folder)
            os.unlink(folder)
        elif os.path.isdir(folder):
            return
        else:
            source = self._original(folder)
        os.makedirs(folder, exist_ok=True)
        with contextlib.suppress(OSError):  # It may not be listable, or Windows allows no links.
            for name in os.listdir(source):
                os.symlink(os.path.join(source, name), os.path.join(folder, name))


def link(source: str, place: str) -> None:
    """Stand a link in for a file that is not worth copying."""
    try:
        os.symlink(source, place)
    except OSError:  # Windows keeps symbolic links for administrators.
        if os.path.isfile(source):
            try:
                os.link(source, place)
            except OSError:
                shutil.copy2(source, place)


def _largest_copy(snapshot: str) -> int:
    paths = (os.path.join(top, name) for top, _, names in os.walk(snapshot) for name in names)
    room = MOST_COPIED
    for size in sorted(os.lstat(path).st_size for path in paths):
        if (room := room - size) < 0:
            return min(size - 1, LARGEST_COPY)
    return LARGEST_COPY


def _copy_or_link(largest: int, source: str, place: str) -> None:
    found = os.stat(source)
    if found.st_size > largest and not source.endswith(".py"):
        link(source, place)
    else:
        shutil.copy2(source, place)
        os.chmod(place, found.st_mode | stat.S_IWUSR)

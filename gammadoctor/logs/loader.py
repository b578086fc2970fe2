"""Turns the paths that the user gave into runs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from gammadoctor.logs.attempts import assemble
from gammadoctor.logs.discovery import Found, find, search
from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.reader import Reader
from gammadoctor.logs.tables import filling, placing
from gammadoctor.logs.tables.kinds import stamp
from gammadoctor.logs.tables.matching import Candidate, Matcher
from gammadoctor.logs.tables.sources import Source
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run, Unpacked
from gammadoctor.model.words import natural_order
from gammadoctor.remote import address

OnProgress = Callable[[float], None]
# A run path, the state of the files behind it, and a function that makes its runs.
_Ready = tuple[Path, object, Callable[[], list[Run]]]


class Logs:
    """The runs under some paths. Each `refresh` reads only the bytes that are new.

    It compares sizes and times instead of waiting for change notifications, which network drives
    do not send.

    Attributes:
        folders: How many hold a run's tables or an event file, if only an empty one.
        problems: What belongs to no run, such as a folder that cannot be listed.
        gone: The run paths that the last refresh found deleted.
        attached: The settings files among the paths.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)
        self.problems: list[str] = []
        self.gone: list[Path] = []
        self.attached: list[Path] = []
        self.folders = 0
        self._reader = Reader(keep=True)
        self._yielded: dict[Path, object] = {}
        self._has_read = self._has_searched = False

    def refresh(
        self, on_progress: OnProgress = lambda _: None, keep: bool = True
    ) -> Iterator[list[Run]]:
        """Yield the runs of each folder that is new or has changed.

        Args:
            on_progress: Told the share of bytes read, often; it may raise to cancel.
            keep: False frees each folder once it is yielded, if no other refresh will follow.

        Raises:
            InputError: No run has been read, in this refresh or any before it.
        """
        self.gone = []
        reader = self._reader if keep else Reader(keep=False)
        is_again, self._has_searched = self._has_searched, True
        found = search(self.paths, reader, lambda: on_progress(0.0), is_again)
        yield from self.read(found, on_progress, keep)
        if not self._has_read:
            raise nothing_found(self.paths, found, self.problems)

    def read(
        self, found: Found, on_progress: OnProgress = lambda _: None, keep: bool = False
    ) -> Iterator[list[Run]]:
        """Yield the runs of each of these folders, and free it unless told to `keep` it."""
        self.problems, self.attached = found.refused + found.notices, list(found.attached)
        self.folders = _count(found)
        reader = self._reader if keep else Reader(keep=False)
        present: set[Path] = set()
        for folder, read, make_runs in self._ready(found, reader, on_progress):
            path = Path(found.as_given(str(folder))) if found.archives else folder
            mirror = next((each for each in found.mirrors if path.is_relative_to(each)), None)
            if self._yielded.get(path) != (state := (read, mirror and found.mirrors[mirror])):
                runs = make_runs()
                if not runs:
                    continue
                self._has_read = True
                runs = runs if path == folder else _in_archive(runs, path, found)
                yield _in_mirror(runs, mirror, found) if mirror else runs
                self._yielded[path] = state if keep else None
            present.add(path)
        self.gone = [
            path
            for path in self._yielded
            if path not in present and found.unreadable.isdisjoint((path, *path.parents))
        ]
        for path in self.gone:
            del self._yielded[path]
        self.problems = list(dict.fromkeys(map(found.as_given, self.problems)))
        reader.sweep()

    def _ready(self, found: Found, reader: Reader, on_progress: OnProgress) -> Iterator[_Ready]:
        """Read the folders one by one, and yield each that is not part of the one above it."""
        stamps = {file: stamp(file) for files in found.folders.values() for file in files}
        total, done = sum(each[0] for each in stamps.values()) or 1, 0

        def on_bytes(count: int) -> None:
            nonlocal done
            done += count
            on_progress(min(done / total, 1.0))

        adopted: dict[Path, list[FileData]] = {}
        adopted_state: dict[Path, list[object]] = {}
        for folder in sorted([*found.folders, *found.tables], key=_children_first):
            if tables := found.tables.get(folder):
                on_bytes(0)
                yield folder, tables.sources, tables.runs.copy
                continue
            paths, companions = found.folders[folder], found.companions.get(folder, [])
            state = [*((path, stamps[path]) for path in paths), *adopted_state.pop(folder, [])]
            files = [reader.event_file(path, stamps[path], on_bytes) for path in paths]
            parent = next((each for each in folder.parents if each in found.folders), None)
            if parent and (renamed := _as_part_of(folder.relative_to(parent).as_posix(), files)):
                adopted.setdefault(parent, []).extend(renamed + adopted.pop(folder, []))
                adopted_state.setdefault(parent, []).extend(state)
                continue
            files += adopted.pop(folder, [])
            state += companions
            if any(file.scalars for file in files):
                yield folder, state, partial(self._filled_in, folder, files, companions, reader)
                continue
            self.problems += [f"{folder}{os.sep}{each}" for file in files for each in file.notices]
            if companions:
                yield folder, state, partial(self._from_tables, folder, companions, reader)

    def _filled_in(
        self, folder: Path, files: Sequence[FileData], tables: Sequence[Source], reader: Reader
    ) -> list[Run]:
        runs = assemble(folder, files)
        useful = [s for s in tables if any(filling.may_add_to(run.scalars, s) for run in runs)]
        if not useful:
            return runs
        offers = [(each.source, each.run) for each in self._candidates(useful, reader)]
        # A table that could be of either of two attempts is given to neither.
        offers = [each for each in offers if sum(filling.fits(run, each[1]) for run in runs) == 1]
        return [filling.fill(run, offers) for run in runs]

    def _from_tables(self, folder: Path, tables: Sequence[Source], reader: Reader) -> list[Run]:
        """Make the runs of a folder whose event files hold no scalar."""
        candidates = [
            Candidate(each.source, replace(each.run, path=folder))
            for each in self._candidates(tables, reader)
        ]
        joined = placing.joined(candidates, Matcher(candidates, ()))
        return joined[folder].runs if joined else []

    def _candidates(self, tables: Sequence[Source], reader: Reader) -> Iterator[Candidate]:
        for source in dict.fromkeys(tables):
            contents = reader.table(source)
            self.problems += contents.problems
            yield from (Candidate(source, run) for run in contents.runs)


def _in_archive(runs: Sequence[Run], path: Path, found: Found) -> list[Run]:
    folder = runs[0].path
    top = next(each for each in (folder, *folder.parents) if each in found.archives)
    return [replace(run, path=path, unpacked=Unpacked(folder, top)) for run in runs]


def _in_mirror(runs: Sequence[Run], top: Path, found: Found) -> list[Run]:
    stale = ("Its server could not be read just now, so this is an earlier copy.",)
    return [
        replace(
            run,
            unpacked=run.unpacked or Unpacked(run.path, top),
            notices=(*run.notices, *stale * found.mirrors[top]),
        )
        for run in runs
    ]


def load(paths: Sequence[Path], on_notice: Callable[[str], None] = lambda _: None) -> Iterator[Run]:
    """Yield every run in these files, run folders, trees of runs or archives, read once."""
    logs, found, any_run = Logs(paths), find(paths), False
    for runs in logs.read(found):
        any_run = True
        yield from runs
    if not any_run:
        raise nothing_found(paths, found, logs.problems)
    for problem in logs.problems:
        on_notice(problem)


def shares(found: Found, size: int) -> list[Found]:
    """Cut the folders into groups of about that size, in the order in which they are read.

    A folder stays with those above it, which may adopt it.
    """
    groups: list[Found] = []
    family = None
    for folder in sorted([*found.folders, *found.tables], key=_children_first):
        top = next((each for each in reversed(folder.parents) if each in found.folders), folder)
        if not groups or (top != family and _count(groups[-1]) >= size):
            groups.append(Found(archives=found.archives, mirrors=found.mirrors))
        group, family = groups[-1], top
        if folder in found.tables:
            group.tables[folder] = found.tables[folder]
        else:
            group.folders[folder] = found.folders[folder]
        if folder in found.companions:
            group.companions[folder] = found.companions[folder]
    return groups


def _count(found: Found) -> int:
    return len(found.folders) + len(found.tables)


def _children_first(folder: Path) -> list[tuple[str, ...]]:
    """Natural order, but sub-folders before their parent, which may adopt them."""
    return [*map(natural_order, folder.parts), ("\U0010ffff",)]


def _as_part_of(name: str, files: Sequence[FileData]) -> list[FileData]:
    """The files as their parent's own if `add_scalars` or `add_hparams` wrote them, else none."""
    tags = {tag for file in files for tag in file.scalars}
    if any(file.hparams for file in files):
        if all(len(series) == 1 for file in files for series in file.scalars.values()):
            # Its metrics are final figures at step 0, often under the tags of the real curves.
            return [_renamed(file, lambda tag: f"hparams/{name}/{tag}") for file in files]
    elif len(tags) == 1:
        (tag,) = tags
        for prefix in (tag.replace("/", "_") + "_", tag + "/"):  # PyTorch; tensorboardX.
            if name.startswith(prefix):
                key = name.removeprefix(prefix)
                return [_renamed(file, lambda tag, key=key: f"{tag}/{key}") for file in files]
    return []


def _renamed(file: FileData, rename: Callable[..., str]) -> FileData:
    return replace(file, scalars={rename(tag): series for tag, series in file.scalars.items()})


def nothing_found(paths: Sequence[Path], found: Found, problems: Sequence[str]) -> InputError:
    """Make the error that says why these paths gave no run."""
    where = str(paths[0]) if len(paths) == 1 else "these paths"
    if found.refused:
        said = found.refused[0]
    elif problems and not found.folders:
        said = f"No run could be read from {where}. {problems[0]}"
    elif problems:
        said = f"No scalars could be read from {where}. {problems[0]} Is it a TensorBoard log?"
    elif found.folders:
        said = (
            f"No scalars have been logged in {where} yet. Many trainers log nothing until their "
            "first episodes end; if yours should have, flush its writer."
        )
    elif found.attached:
        said = f"{found.attached[0]} holds settings and is no log; name the run's log beside it."
    else:
        said = (
            f"No TensorBoard log in {where}, and no table with a run's rows; choose a folder that "
            "holds events.out.tfevents files, or a .zip or .tar.gz of one."
        )
    return InputError(address.as_given(said))

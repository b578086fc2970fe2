"""Turns the paths that the user gave into runs."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gammadoctor.logs.attempts import FileData, assemble, natural_order
from gammadoctor.logs.discovery import find
from gammadoctor.logs.event_file import EventFile
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run

OnProgress = Callable[[float], None]
OnNotice = Callable[[str], None]


def load(
    paths: Sequence[Path],
    on_notice: OnNotice = lambda _: None,
    on_progress: OnProgress = lambda _: None,
) -> Iterator[Run]:
    """Yield every run under the paths, folder by folder.

    Args:
        paths: Event files, run folders or trees of runs.
        on_notice: Told of problems that belong to no run, such as a folder that cannot be listed.
        on_progress: Told the share of bytes read, often; it may raise to cancel.

    Raises:
        InputError: A path is unusable, or no run was found at all.
    """
    found = find(paths, lambda: on_progress(0.0))
    total = sum(_size(file) for files in found.folders.values() for file in files) or 1
    done, runs, problems = 0, 0, found.notices

    def on_bytes(count: int) -> None:
        nonlocal done
        done += count
        on_progress(min(done / total, 1.0))

    # Sub-folders come before their parent, which may adopt them.
    adopted: dict[Path, list[FileData]] = {}
    for folder in sorted(found.folders, key=lambda f: [*map(natural_order, f.parts), ["\U0010ffff"]]):
        files = [_read(file, on_bytes) for file in found.folders[folder]]
        parent = next((each for each in folder.parents if each in found.folders), None)
        if parent and (renamed := _as_part_of(folder.relative_to(parent).as_posix(), files)):
            adopted.setdefault(parent, []).extend(renamed + adopted.pop(folder, []))
            continue
        files += adopted.pop(folder, [])
        assembled = assemble(folder, files)
        if not assembled:
            problems += [f"{folder}{os.sep}{notice}" for file in files for notice in file.notices]
        runs += len(assembled)
        yield from assembled
    if not runs:
        raise InputError(_why_nothing(paths, bool(found.folders), problems))
    for problem in problems:
        on_notice(problem)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0  # The reader reports it.


def _read(path: Path, on_bytes: Callable[[int], None]) -> FileData:
    file = EventFile(path)
    file.update(on_bytes)
    contents = file.contents
    begun = contents.begun if contents.begun and math.isfinite(contents.begun) else 0.0
    return FileData(path.name, begun, file.scalars(), contents.texts, contents.hparams, file.notices())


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


def _why_nothing(paths: Sequence[Path], any_files: bool, problems: Sequence[str]) -> str:
    where = str(paths[0]) if len(paths) == 1 else "these paths"
    if problems:
        return f"No scalars could be read from {where}. {problems[0]} Is it a TensorBoard log?"
    if any_files:
        return f"No scalars have been logged in {where}; wait for the first ones, or flush the writer."
    return f"No TensorBoard log in {where}; choose a folder that holds events.out.tfevents files."

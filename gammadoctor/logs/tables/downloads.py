"""The CSV files that TensorBoard's charts offer for download: one tag of one run in each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.tables.kinds import DOWNLOAD_COLUMNS, Table
from gammadoctor.logs.tables.rows import Unreadable, as_steps, columns
from gammadoctor.model.run import Series

_RUN_AND_TAG = re.compile(r"run[-_](.*?)[-,]tag[-_](.+)")
_SECOND_DOWNLOAD = re.compile(r" ?\(\d+\)$")
_NAMED_AS_A_RUN = re.compile(r".*_\d+|.*__\d+__\d+")  # By SB3; by CleanRL.
_NAMED_AS_A_TAG = re.compile(r"rew|return|score|loss|entropy|len|success", re.IGNORECASE)
# A browser saves each "/" of a tag as "_". It is put back after the headings that libraries use.
_HEADINGS = re.compile(
    r"ray_tune_(evaluation_)?(env_runners_|sampler_results_)?"
    r"|(rollout|train|eval|time|charts|losses|Losses|Loss|Train|Policy|Perf|Environment)_"
)
_RLLIB_LEARNER = re.compile(r"ray_tune_(info_learner|learners)_(.*?policy)_(learner_stats_)?(.+)")
_JOINED_WORDS = re.compile(r"env_runners|sampler_results|_")


@dataclass(frozen=True)
class Download:
    """One file's points."""

    path: Path
    series: Series

    @property
    def stem(self) -> str:
        return _SECOND_DOWNLOAD.sub("", self.path.stem)


def run_path(file: Path) -> Path:
    """Return the path of the run that the file's name gives, or else of its folder."""
    named = _RUN_AND_TAG.fullmatch(file.stem)
    return file.parent / named[1] if named and named[1].strip(".") else file.parent


def read(table: Table) -> Download | None:
    """Read one file, if it has a point."""
    found, count = columns(table.path, table.header, DOWNLOAD_COLUMNS, [])
    if not count:
        return None
    times, steps, values = (found.get(name) for name in DOWNLOAD_COLUMNS)
    if not (times and steps and values and len(times.rows) == len(steps.rows) == count):
        raise Unreadable("has a row that lacks its wall time, step or value")
    counted = as_steps(steps.values, "step")
    return Download(
        table.path, Series(counted[values.rows], values.values, times.values[values.rows])
    )


def runs(path: Path, files: Sequence[Download]) -> Iterator[tuple[Path, FileData]]:
    """Sort the files of one `run_path` into runs.

    Files that were written at the same time are the tags of one run, unless they are named as runs.
    """
    groups: list[list[Download]] = []
    alone: list[list[Download]] = []
    ended = 0.0
    for file in sorted(files, key=lambda each: each.series.wall_times[0]):
        if _is_named_as_a_run(file):
            alone.append([file])
            continue
        if not groups or file.series.wall_times[0] > ended + 1:
            groups.append([])
        groups[-1].append(file)
        ended = max(ended, float(file.series.wall_times[-1]))
    for group in groups:
        is_only = len(groups) == 1 or _RUN_AND_TAG.fullmatch(group[0].stem)
        tagged = [(_tag(file.stem), file) for file in group]
        yield path if is_only else path / min(file.path.stem for file in group), _data(tagged)
    for (file,) in alone:
        tag = _tag(path.name) if _NAMED_AS_A_TAG.search(path.name) else "value"
        yield path / file.path.stem, _data([(tag, file)])


def _is_named_as_a_run(file: Download) -> bool:
    names_a_tag = _RUN_AND_TAG.fullmatch(file.stem) or _NAMED_AS_A_TAG.search(file.stem)
    return not names_a_tag and bool(_NAMED_AS_A_RUN.fullmatch(file.stem))


def _data(tagged: Sequence[tuple[str, Download]]) -> FileData:
    """Keep, of two downloads of one tag, the one that got further."""
    ordered = sorted(tagged, key=lambda each: each[1].series.steps[-1])
    scalars = {tag: file.series for tag, file in ordered}
    return FileData(ordered[0][1].path.name, 0.0, scalars, {}, {}, ())


def _tag(stem: str) -> str:
    named = _RUN_AND_TAG.fullmatch(stem)
    name = named[2] if named else stem
    if learner := _RLLIB_LEARNER.fullmatch(name):
        stats = "learner_stats/" if learner[3] else ""
        return f"ray/tune/{learner[1].replace('_', '/')}/{learner[2]}/{stats}{learner[4]}"
    heading = _HEADINGS.match(name)
    if heading is None:
        return name
    restored = _JOINED_WORDS.sub(lambda word: "/" if word[0] == "_" else word[0], heading[0])
    return restored + name[heading.end() :]

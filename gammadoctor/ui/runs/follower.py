"""Loads, diagnoses and follows runs in a thread of its own."""

import contextlib
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gammadoctor.folders import resource
from gammadoctor.model.diagnosis import Behind, Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run, RunKey
from gammadoctor.remote import address
from gammadoctor.ui.kit.interpreter import let_the_gui_finish
from gammadoctor.ui.runs.entry import Entry, entry

if TYPE_CHECKING:  # These import Numba, which the window must not wait for.
    from gammadoctor.logs.loader import Logs
    from gammadoctor.project import Describer, LiveProject

POLL_SECONDS = 2.0
ONE_RUN_ONLY = "{} holds settings. Select the one run that they are of, and drop it on that."
_BATCH_SECONDS, _BATCH_FOLDERS = 0.15, 150
_IDLE_SHARE = 10  # A poll that took a second is followed by ten of rest.


@dataclass
class News:
    """What the thread has to tell.

    Attributes:
        era: Counts the times that everything was closed; older news is void.
        folders: The runs that each of these folders now has.
        progress: Of an opening that is under way.
        expected: How many folders of runs there are to read in all.
        opened: The paths whose opening has just ended.
        unattached: Settings files that were dropped with no log beside them.
    """

    era: int
    folders: dict[Path, list[Entry]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    progress: float | None = None
    expected: int = 0
    opened: Sequence[Path] = ()
    unattached: Sequence[Path] = ()


class _Cancelled(Exception):
    pass


@dataclass
class _Source:
    logs: "Logs"
    root: Path


class Follower:
    """Its public methods are for the GUI thread; they only leave orders."""

    def __init__(self, tell: Callable[[News], None]) -> None:
        self.era, self.live = 0, True
        self._tell = tell
        self._orders: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._urgent: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._cancels = 0
        self._sources: dict[tuple[Path, ...], _Source] = {}
        self._gammas: dict[RunKey, float | None] = {}
        self._attached: dict[Path, Sequence[Path]] = {}
        self._roots: dict[Path, Path] = {}
        self._news, self._told_at = News(0), 0.0
        self._thread = threading.Thread(target=self._serve, name="follower", daemon=True)

    def start(self) -> None:
        """Begin by loading the compiled reader, so that the first drop need not wait for it."""
        if self._thread.ident is None:
            self._thread.start()

    def open(self, paths: Sequence[Path]) -> None:
        self._orders.put(
            partial(self._open, tuple(Path(os.path.abspath(p)) for p in paths), self._cancels)
        )
        self.start()

    def rediagnose(self, gammas: dict[RunKey, float | None] | None = None) -> None:
        """With these gammas for these runs; or all runs, after their tags were corrected."""
        self._urgent.put(partial(self._rediagnose, gammas))
        self._orders.put(self._attend)

    def attach(self, path: Path, files: Sequence[Path]) -> None:
        """Take these settings files for those of the run in that folder."""
        self._orders.put(partial(self._attach, path, files))

    def diagnose_again(self, folder: Path) -> None:
        """Diagnose the runs in this real folder again, as after a trial of their fix."""
        self._orders.put(
            lambda: self._diagnose_again(
                [p for p in self._project.runs if p.name == folder.name and p.resolve() == folder]
            )
        )

    def cancel(self) -> None:
        """Stop opening. What has been loaded stays, but is not followed."""
        self._cancels += 1

    def close_all(self) -> None:
        self.cancel()
        self.era += 1
        self._orders.put(partial(self._forget, self.era))

    def set_live(self, live: bool) -> None:
        self.live = live

    def poll_now(self) -> None:
        self._orders.put(self._poll)

    def stop(self) -> None:
        self.cancel()
        self._orders.put(None)
        if self._thread.is_alive():
            self._thread.join(10)

    def _serve(self) -> None:
        rest = POLL_SECONDS
        if self._orders.empty():
            self._orders.put(self._warm_up)
        while True:
            try:
                order = self._orders.get(timeout=rest)
            except queue.Empty:
                order = self._poll if self.live else self._attend
            if order is None:
                return
            began = time.monotonic()
            try:
                order()
            except Exception as error:  # The thread must outlive a bug.
                sys.excepthook(type(error), error, error.__traceback__)
            if order == self._poll:
                rest = max(POLL_SECONDS, min(30, _IDLE_SHARE * (time.monotonic() - began)))

    def _warm_up(self) -> None:
        from gammadoctor import api

        with contextlib.suppress(InputError):
            api.diagnose(resource("demo") / "cartpole-healthy")

    def _open(self, paths: tuple[Path, ...], cancels: int) -> None:
        from gammadoctor.logs.loader import Logs

        folders = [path if path.is_dir() or address.of(path) else path.parent for path in paths]
        root = (
            Path(os.path.commonpath(folders))
            if len({f.anchor for f in folders}) == 1
            else folders[0]
        )
        source = self._sources[paths] = _Source(Logs(paths), root)
        self._news.progress = 0.0
        try:
            self._refresh(source, cancels)
            self._news.problems += source.logs.problems
            for other in list(self._sources):  # What lies within these paths is followed once.
                if other != paths and all(any(map(each.is_relative_to, paths)) for each in other):
                    del self._sources[other]
        except _Cancelled:
            source.logs = Logs([])
        except InputError as error:
            if source.logs.attached and not source.logs.folders:
                self._news.unattached = source.logs.attached
            else:
                self._news.problems.append(str(error))
            if not source.logs.folders:  # It is not worth searching again every few seconds.
                del self._sources[paths]
        finally:
            self._news.progress, self._news.opened = None, paths
            self._flush()

    def _poll(self) -> None:
        for source in list(self._sources.values()):
            known = set(source.logs.problems)
            with contextlib.suppress(_Cancelled, InputError):  # A drive may be away for a while.
                self._refresh(source, self._cancels)
                self._news.problems += [each for each in source.logs.problems if each not in known]
        if self._news.folders or self._news.problems:
            self._flush()

    def _refresh(self, source: _Source, cancels: int) -> None:
        project, describer, read = self._project, self._describer(), []

        def on_progress(share: float) -> None:
            if cancels != self._cancels:
                raise _Cancelled
            self._attend()
            if self._news.progress is not None:
                self._news.progress = share
            # The list is sorted again for each batch, so a longer list gets them less often.
            rest = _BATCH_SECONDS * (1 + len(project.runs) / 4000)
            due = time.monotonic() - self._told_at > rest
            if due and (self._news.folders or self._news.progress is not None):
                self._flush()
            let_the_gui_finish()

        self._told_at = time.monotonic()
        for runs in source.logs.refresh(on_progress):
            path, self._news.expected = runs[0].path, source.logs.folders
            self._roots[path] = source.root
            if source.logs.attached and source.logs.folders == 1:
                self._attached[path] = source.logs.attached
            if self._put(runs, describer) and self._news.progress is not None:
                self._news.folders[path] = project.preview(path)
            read.append(path)
        for path in source.logs.gone:
            project.remove(path)
        if source.logs.attached and source.logs.folders > 1 and self._news.progress is not None:
            self._news.problems.append(ONE_RUN_ONLY.format(source.logs.attached[0].name))
        if read or source.logs.gone:
            self._hand_over(project.changes(describer))

    def _hand_over(self, changes: dict[Path, list[Entry]]) -> None:
        """Hand over changes in batches, as the window stands still while it takes one in."""
        for path, entries in changes.items():
            if len(self._news.folders) >= _BATCH_FOLDERS:
                self._flush()
                time.sleep(_BATCH_SECONDS / 3)
                let_the_gui_finish()
            self._news.folders[path] = entries

    def _attend(self) -> None:
        while not self._urgent.empty():
            self._urgent.get()()

    def _attach(self, path: Path, files: Sequence[Path]) -> None:
        self._attached[path] = files
        self._diagnose_again([path])

    def _rediagnose(self, gammas: dict[RunKey, float | None] | None) -> None:
        self._gammas |= gammas or {}
        self._diagnose_again(self._project.runs if gammas is None else {key[0] for key in gammas})

    def _diagnose_again(self, paths: Iterable[Path]) -> None:
        describer, runs = self._describer(), self._project.runs
        for path in [each for each in paths if each in runs]:
            self._put(runs[path], describer)
        self._hand_over(self._project.changes(describer))
        self._flush()

    def _put(self, runs: list[Run], describer: "Describer[Entry]") -> bool:
        try:
            self._project.put(runs, describer)
        except Exception as error:  # One bad run never stops the rest.
            self._news.problems.append(f"{runs[0].name} could not be diagnosed: {error!r}")
            return False
        return True

    def _describer(self) -> "Describer[Entry]":
        """Make one that sees the settings files as they are now."""
        from gammadoctor.api import Diagnoser
        from gammadoctor.project import Describer

        diagnoser = Diagnoser(opened=[path for paths in self._sources for path in paths])

        def diagnose(run: Run, behind: Behind | None) -> Diagnosis:
            let_the_gui_finish()
            attached = self._attached.get(run.path, ())
            return diagnoser.diagnose(run, self._gammas.get(run.key), None, attached, behind)

        return Describer(diagnose, lambda each: entry(each, self._roots[each.run.path]))

    @cached_property
    def _project(self) -> "LiveProject[Entry]":
        from gammadoctor.project import LiveProject

        return LiveProject()

    def _forget(self, era: int) -> None:
        for each in (self._sources, self._gammas, self._attached, self._roots):
            each.clear()
        vars(self).pop("_project", None)
        self._news = News(era)

    def _flush(self) -> None:
        news, self._told_at = self._news, time.monotonic()
        self._news = News(news.era, progress=news.progress)
        self._tell(news)

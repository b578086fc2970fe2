"""Loads, diagnoses and follows runs in a thread of its own."""

import contextlib
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gammadoctor.folders import resource
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run, RunKey
from gammadoctor.ui.kit.interpreter import let_the_gui_finish
from gammadoctor.ui.runs.entry import Entry, entry

if TYPE_CHECKING:  # These import Numba, which the window must not wait for.
    from gammadoctor.api import Diagnoser
    from gammadoctor.logs.loader import Logs

POLL_SECONDS = 2.0
_BATCH_SECONDS = 0.15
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
    """

    era: int
    folders: dict[Path, list[Entry]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    progress: float | None = None
    expected: int = 0
    opened: Sequence[Path] = ()


class _Cancelled(Exception):
    pass


@dataclass
class _Source:
    logs: "Logs"
    root: Path
    runs: dict[Path, list[Run]] = field(default_factory=dict)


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

        folders = [path if path.is_dir() else path.parent for path in paths]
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
            self._news.problems.append(str(error))
            if not source.logs.folders:  # It is not worth searching again every few seconds.
                del self._sources[paths]
        finally:
            self._news.progress, self._news.opened = None, paths
            self._flush()

    def _poll(self) -> None:
        for source in list(self._sources.values()):
            with contextlib.suppress(_Cancelled, InputError):  # A drive may be away for a while.
                self._refresh(source, self._cancels)
        if self._news.folders:
            self._flush()

    def _refresh(self, source: _Source, cancels: int) -> None:
        from gammadoctor.api import Diagnoser

        def on_progress(share: float) -> None:
            if cancels != self._cancels:
                raise _Cancelled
            self._attend()
            if self._news.progress is not None:
                self._news.progress = share
            # The list is sorted again for each batch, so a longer list gets them less often.
            due = time.monotonic() - self._told_at > _BATCH_SECONDS * (1 + len(source.runs) / 4000)
            if due and (self._news.folders or self._news.progress is not None):
                self._flush()
            let_the_gui_finish()

        diagnoser, self._told_at = Diagnoser(), time.monotonic()
        for runs in source.logs.refresh(on_progress):
            source.runs[runs[0].path], self._news.expected = runs, source.logs.folders
            self._diagnose(diagnoser, source, runs)

    def _attend(self) -> None:
        while not self._urgent.empty():
            self._urgent.get()()

    def _rediagnose(self, gammas: dict[RunKey, float | None] | None) -> None:
        from gammadoctor.api import Diagnoser

        self._gammas |= gammas or {}
        diagnoser, wanted = Diagnoser(), {key[0] for key in gammas or ()}
        for source in self._sources.values():
            for folder, runs in source.runs.items():
                if gammas is None or folder in wanted:
                    self._diagnose(diagnoser, source, runs)
        self._flush()

    def _diagnose(self, diagnoser: "Diagnoser", source: _Source, runs: list[Run]) -> None:
        from gammadoctor.api import by_policy

        found = self._news.folders[runs[0].path] = []
        for run in by_policy(runs):
            try:
                found.append(entry(diagnoser.diagnose(run, self._gammas.get(run.key)), source.root))
            except Exception as error:  # One bad run never stops the rest.
                self._news.problems.append(f"{run.name} could not be diagnosed: {error!r}")

    def _forget(self, era: int) -> None:
        self._sources.clear()
        self._gammas.clear()
        self._news = News(era)

    def _flush(self) -> None:
        news, self._told_at = self._news, time.monotonic()
        self._news = News(news.era, progress=news.progress)
        self._tell(news)

"""One run's calls of `learn`, as one training with one budget, one log and one end."""

from __future__ import annotations

import contextlib
import shutil
import signal
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import torch
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

from ... import protocol, training
from ...episodes import Episodes
from ...events import EventLog
from ...protocol import Spec, Status
from ...recorder import Diverged, Recorder
from ...run import require
from ...steward import Steward
from ..context import Context
from . import changes, environments, resuming


class _Budget(BaseCallback):
    """Ends a call once the run has had its steps, and adds our log to the script's logger."""

    def __init__(self, log: EventLog, most: int) -> None:
        super().__init__()
        self._log, self._most = log, most or float("inf")

    def update_locals(self, locals_: dict[str, Any]) -> None:
        """It reads none."""

    def _on_training_start(self) -> None:
        if self._log not in self.logger.output_formats:
            self.logger.output_formats.append(self._log)

    def _on_step(self) -> bool:
        return self.num_timesteps + self._log.uncounted <= self._most


class Learning:
    """Stands between a script and its model's `learn`."""

    def __init__(self, context: Context, spec: Spec) -> None:
        self._context, self._spec, self._command = context, spec, spec["command"]
        self._episodes = Episodes(context.run / "episodes.txt")
        self._steward = Steward(self._report, self._is_halted, self._save)
        self._log: EventLog | None = None
        self._fresh: weakref.WeakSet[Any] = weakref.WeakSet()
        self._steps = self._calls = self._models = 0
        self._signalled = False

    def learn(self, model: Any, arguments: dict[str, Any], call: Callable[[], Any]) -> None:
        """Change the arguments of a call, and make it."""
        if self._steps >= (self._command["most_steps"] or float("inf")):
            if 0 < self._command["calls"] <= self._calls:
                self._note("The script called learn again with no steps left, and was ended there.")
            self._end({"trained": True})
        self._model, self._theirs = model, _listed(arguments["callback"])
        self._report({"step": self._steps, "device": str(model.device), "trained": False})
        self._prepare(arguments)
        self._had_its_rate = changes.follows_its_rate(model)
        try:
            with self._hearing_signals():
                call()
        except Diverged as error:
            self._end({"state": protocol.DIVERGED, "error": str(error)})
        except ValueError:  # torch refuses to build a distribution from NaN.
            if not all(torch.isfinite(each).all() for each in model.policy.parameters()):
                self._end({"state": protocol.DIVERGED, "error": "Its weights became NaN."})
            raise
        finally:
            self._recorder.detach()
        self._conclude()

    def _prepare(self, arguments: dict[str, Any]) -> None:
        model, spec, command = self._model, self._spec, self._command
        require(command["device"])
        self._count_model()
        environments.change(model, command["changes"], spec["settings"]["gamma"])
        self._require_changes()
        asked = max(1, round(min(arguments["total_timesteps"], 10**12) * command["stretch"]))
        uncounted = self._steps - (0 if arguments["reset_num_timesteps"] else model.num_timesteps)
        if not self._calls and (checkpoint := protocol.latest_checkpoint(self._context.run)):
            resuming.restore(model, self._theirs, checkpoint, spec["seed"])
            done = model.num_timesteps + uncounted
            print(f"Resuming from step {done:,}.", flush=True)
            self._episodes.forget_after(done)
            self._note("A run was resumed from its checkpoint, in environments that began afresh.")
            asked, arguments["reset_num_timesteps"] = max(0, asked - done), False
        self._log = self._log or EventLog(self._context.run)
        self._log.uncounted = self._steward.uncounted = self._episodes.uncounted = uncounted
        self._recorder = Recorder(**{**command["changes"], "steps": spec["steps"]})
        remedies = training.remedies(spec["settings"], spec["steps"], uncounted)
        ours = [_Budget(self._log, command["most_steps"]), self._recorder, self._episodes]
        arguments["callback"] = [*ours, *self._theirs, *remedies, self._steward]
        arguments["total_timesteps"] = asked

    def _conclude(self) -> None:
        if self._steward.stopped:
            self._steward.forget_unlearned_steps()
            self._save()
            self._end({"state": protocol.STOPPED, "step": self._steward.step})
        self._calls += 1
        is_followed = self._had_its_rate or changes.follows_its_rate(self._model)
        if "learning_rate" in self._command["changes"] and not is_followed:
            error = "learning_rate did not reach the run: the script's optimiser has its own."
            self._end({"state": protocol.FAILED, "error": error})
        self._require_changes()
        for checkpoint in self._context.run.glob("checkpoint-*"):
            shutil.rmtree(checkpoint)  # The script saves its own model.
        self._steps = min(self._steward.step, self._command["most_steps"] or self._steward.step)
        is_trained = 0 < self._command["calls"] <= self._calls
        self._report({"step": self._steps, "trained": is_trained})
        if is_trained and getattr(self._model, environments.NEEDS_NORMALISER, False):
            self._model.get_vec_normalize_env().save(str(self._context.run / "vecnormalize.pkl"))

    def _count_model(self) -> None:
        if not self._model.num_timesteps and self._model not in self._fresh:
            self._fresh.add(self._model)
            self._models += 1
            if self._models == 2:
                self._note("The script trains several models, of which only the last is scored.")

    def _note(self, text: str) -> None:
        self._context.tell({"notes": [*self._context.told().get("notes", ()), text]})

    def _require_changes(self) -> None:
        if error := changes.unmet(self._model, self._spec):
            self._end({"state": protocol.FAILED, "error": error})

    def _save(self) -> None:
        """Save a checkpoint, unless the script's own code would have to run again to reach it."""
        self._episodes.flush()
        is_the_only_call = self._command["calls"] == 1 and not self._calls
        if is_the_only_call and resuming.is_possible(self._model, self._theirs):
            resuming.save(self._model, self._theirs, self._context.run)

    def _report(self, status: Status) -> None:
        self._episodes.flush()
        self._context.tell(status)

    def _end(self, status: Status) -> NoReturn:
        self._report(status)
        raise SystemExit(status.get("error", 0))

    def _is_halted(self) -> bool:
        return self._signalled or self._context.is_halted()

    @contextlib.contextmanager
    def _hearing_signals(self) -> Iterator[None]:
        """Slurm warns every process of a task, not only its runner."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_signalled", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


def _listed(callback: Any) -> list[Any]:
    if isinstance(callback, list):
        return callback
    if callback is None:
        return []
    return [callback if isinstance(callback, BaseCallback) else ConvertCallback(callback)]

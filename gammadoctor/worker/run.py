"""Trains one run in its folder: reports progress, checkpoints, stops when told, and scores it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from . import checkpoints, protocol, training, tuning
from .events import EventLog
from .recorder import Diverged, Recorder

REPORT_SECONDS = 0.5
CHECKPOINT_SECONDS = 30.0
_CHECKPOINT_SHARE = 20  # At most a twentieth of the time goes into saving.

Report = Callable[..., None]


class _Steward(BaseCallback):
    def __init__(
        self, run: Path, spec: dict[str, Any], report: Report, told_to_stop: Callable[[], bool]
    ) -> None:
        super().__init__()
        self._run, self._steps, self._report, self._told_to_stop = (
            run,
            spec["steps"],
            report,
            told_to_stop,
        )
        self.stopped = False

    def _on_training_start(self) -> None:
        self._began, self._first = time.monotonic(), self.model.num_timesteps
        self._next_report, self._next_save = self._began, self._began + CHECKPOINT_SECONDS
        self._printed = -1

    def _on_rollout_start(self) -> None:
        """Saved here, the weights and the step count belong together."""
        if (now := time.monotonic()) > self._next_save:
            checkpoints.save(self.model, self._run)
            self._next_save = time.monotonic() + max(
                CHECKPOINT_SECONDS, _CHECKPOINT_SHARE * (time.monotonic() - now)
            )

    def _on_step(self) -> bool:
        if (now := time.monotonic()) > self._next_report:
            self._next_report, step = now + REPORT_SECONDS, self.model.num_timesteps
            rate = (
                (step - self._first) / (now - self._began)
                if now > self._began + REPORT_SECONDS
                else None
            )
            self._report(step=step, rate=rate)
            if 20 * step // self._steps > self._printed:
                self._printed = 20 * step // self._steps
                recent = [each["r"] for each in self.model.ep_info_buffer or ()]
                mean = f"{sum(recent) / len(recent):.5g}" if recent else "no episode has ended"
                print(f"step {step:,} of {self._steps:,}; mean return: {mean}", flush=True)
            self.stopped = self._told_to_stop()
        return not self.stopped


def train(
    run: Path, device: str, report: Report, told_to_stop: Callable[[], bool]
) -> dict[str, Any]:
    """Begin or resume the run, and return the end of its status."""
    spec, checkpoint = protocol.read_json(run / "spec.json"), protocol.latest_checkpoint(run)
    # SB3 would fall back in silence.
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise RuntimeError(
            f"{device} was asked for, but torch {torch.__version__} sees no GPU here"
        )
    with contextlib.ExitStack() as stack:
        envs = stack.enter_context(contextlib.closing(training.training_envs(spec)))
        if checkpoint:
            model = checkpoints.restore(checkpoint, spec, envs, device)
            print(f"Resuming from step {model.num_timesteps:,}.")
        else:
            model = training.new_model(spec, training.normalised(envs, spec["settings"]), device)
        tuning.tune_model(model)
        model.set_logger(Logger(None, [stack.enter_context(contextlib.closing(EventLog(run)))]))
        report(device=str(model.device))
        steward, others = _Steward(run, spec, report, told_to_stop), training.callbacks(spec)
        assert isinstance(others[0], Recorder)
        stack.callback(others[0].detach)
        try:
            if (left := spec["steps"] - model.num_timesteps) > 0:
                model.learn(left, [*others, steward], reset_num_timesteps=not checkpoint)
        except Diverged as error:
            print(error)
            return {"state": protocol.DIVERGED, "step": model.num_timesteps, "error": str(error)}
        checkpoints.save(model, run, to_resume=steward.stopped)
    if steward.stopped:
        return {"state": protocol.STOPPED, "step": model.num_timesteps}
    report(step=model.num_timesteps)
    returns = training.evaluate(model, spec)
    if not all(abs(each) < float("inf") for each in returns):
        return {"state": protocol.DIVERGED, "error": "An evaluation return was NaN or infinite."}
    print(
        f"Finished. Mean return of {len(returns)} fresh episodes: {sum(returns) / len(returns):.5g}"
    )
    return {"state": protocol.FINISHED, "returns": returns}

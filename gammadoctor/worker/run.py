"""The built-in trainer: trains one run on a bare environment, and scores it."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger

from . import checkpoints, protocol, training
from .episodes import Episodes
from .events import EventLog
from .protocol import Spec, Status
from .recorder import Diverged, Recorder
from .steward import REPORT_SECONDS, Steward

_PRINTS = 20


def train(
    run: Path, device: str, report: Callable[[Status], None], told_to_stop: Callable[[], bool]
) -> Status:
    """Begin or resume the run, and return the end of its status."""
    spec, checkpoint = protocol.read_spec(run), protocol.latest_checkpoint(run)
    require(device)
    spec["device"] = device
    printed, episodes = -1, Episodes(run / "episodes.txt")

    def report_and_print(status: Status) -> None:
        nonlocal printed
        episodes.flush()
        report(status)
        if _PRINTS * status["step"] // spec["steps"] > printed:
            printed = _PRINTS * status["step"] // spec["steps"]
            recent = [each["r"] for each in model.ep_info_buffer or ()]
            mean = f"{sum(recent) / len(recent):.5g}" if recent else "no episode has ended"
            print(f"step {status['step']:,} of {spec['steps']:,}; mean return: {mean}", flush=True)

    with contextlib.ExitStack() as stack:
        envs = stack.enter_context(contextlib.closing(training.training_envs(spec)))
        if checkpoint:
            model = checkpoints.restore(checkpoint, spec, envs, device)
            print(f"Resuming from step {model.num_timesteps:,}.")
        else:
            model = training.new_model(spec, training.normalised(envs, spec["settings"]), device)
        episodes.forget_after(model.num_timesteps)
        model.set_logger(Logger(None, [EventLog(run)]))
        report({"device": str(model.device)})
        steward = Steward(report_and_print, told_to_stop, lambda: checkpoints.save(model, run))
        others = training.callbacks(spec)
        assert isinstance(others[0], Recorder)
        stack.callback(others[0].detach)
        stack.callback(episodes.flush)
        try:
            if (left := spec["steps"] - model.num_timesteps) > 0:
                model.learn(left, [*others, episodes, steward], reset_num_timesteps=not checkpoint)
        except Diverged as error:
            print(error)
            return {"state": protocol.DIVERGED, "step": model.num_timesteps, "error": str(error)}
        if steward.stopped:
            steward.forget_unlearned_steps()
        checkpoints.save(model, run, to_resume=steward.stopped)
    if steward.stopped:
        return {"state": protocol.STOPPED, "step": model.num_timesteps}
    return _scored(model, spec, report)


def require(device: str) -> None:
    """Refuse a GPU that is not there, where SB3 would fall back in silence."""
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise RuntimeError(
            f"{device} was asked for, but torch {torch.__version__} sees no GPU here"
        )


def _scored(model: BaseAlgorithm, spec: Spec, report: Callable[[Status], None]) -> Status:
    next_report = 0.0

    def on_step() -> None:
        nonlocal next_report
        if (now := time.monotonic()) > next_report:
            next_report = now + REPORT_SECONDS
            report({"step": model.num_timesteps, "scoring": True})

    returns, cut = training.evaluate(model, spec, on_step)
    if not all(map(math.isfinite, returns)):
        return {"state": protocol.DIVERGED, "error": "An evaluation return was NaN or infinite."}
    print(
        f"Finished. Mean return of {len(returns)} fresh episodes: {sum(returns) / len(returns):.5g}"
    )
    note = (
        f"The environment has no episode limit, so scoring cut episodes at "
        f"{training.LONGEST_EVALUATION:,} steps, and ended at {training.MOST_CUT_EPISODES} such; "
        "give --max-episode-steps to choose the length."
    )
    return {"state": protocol.FINISHED, "returns": returns, "notes": [note] if cut else []}

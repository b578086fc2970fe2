"""Probes the environment that a trainer other than Stable-Baselines3 is found stepping."""

from __future__ import annotations

import collections
import functools
import inspect
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

from .context import Context

# An environment that has been stepped so often is being trained on, not just checked or shown.
_STEPS, _STEPS_BEFORE_LEARN = 100, 20_000
_SEEN_THROUGH = ("RecordEpisodeStatistics", "DictInfoToList", "NumpyToTorch", "ClipAction")


def is_wanted(context: Context) -> bool:
    return (context.run / "probe.json").exists()


def take_over(context: Context, make: Callable[[], Any]) -> NoReturn:
    """Probe the `Subject` that `make` returns, unless another process of the command is first."""
    from ..probe import session

    def placed(_: Any) -> Any:
        subject = make()
        subject.as_the_user_names = context.overlay().as_the_user_names
        return subject

    _Watch.undo()
    try:
        (context.run / "command.taken").touch(exist_ok=False)
    except FileExistsError:
        while True:
            time.sleep(60)
    session.run(context.run, placed)


def install(gym: Any, context: Context) -> None:
    """Count the outermost calls of every environment's `step`."""
    watch, usual = _Watch(context), gym.Env.__init_subclass__.__func__

    def on_subclass(cls: Any, /, **options: Any) -> None:
        usual(cls, **options)
        watch.wrap(cls)

    gym.Env.__init_subclass__ = classmethod(on_subclass)
    watch.wrap(gym.Env)


class _Watch(threading.local):
    is_inside = False
    _usual: dict[Any, Any] | None = {}  # noqa: RUF012 - of the whole process; None once undone.

    def __init__(self, context: Context) -> None:
        self._context, self._counts = context, collections.Counter[int]()

    @classmethod
    def undo(cls) -> None:
        for owner, step in (cls._usual or {}).items():
            owner.step = step
        cls._usual = None

    def wrap(self, owner: Any) -> None:
        if self._usual is None or owner in self._usual:
            return
        if inspect.isfunction(usual := vars(owner).get("step")):

            @functools.wraps(usual)
            def step(env: Any, *args: Any, **kwargs: Any) -> Any:
                if self.is_inside or self._usual is None or _is_vector(env.unwrapped):
                    return usual(env, *args, **kwargs)
                self._count(env)
                self.is_inside = True
                try:
                    return usual(env, *args, **kwargs)
                finally:
                    self.is_inside = False

            self._usual[owner], owner.step = usual, step
        for each in owner.__subclasses__():
            self.wrap(each)

    def _count(self, env: Any) -> None:
        self._counts[id(env)] += 1
        if (count := self._counts[id(env)]) not in (_STEPS, _STEPS_BEFORE_LEARN):
            return
        vectors = _vector_layers()
        # A script with SB3 may try its environment out first. CleanRL takes only SB3's buffer.
        if count == _STEPS_BEFORE_LEARN or vectors or "stable_baselines3" not in sys.modules:
            take_over(self._context, functools.partial(_subject, env, vectors))


def _is_vector(env: Any) -> bool:
    """Before Gymnasium 1.0, a vector of environments is an Env too."""
    return isinstance(env, sys.modules["gymnasium"].vector.VectorEnv)


def _vector_layers() -> list[Any]:
    """List Gymnasium's vector environments and wrappers that are calling, outermost first."""
    callers = (each.frame.f_locals.get("self") for each in inspect.stack(0)[::-1])
    return list({id(each): each for each in callers if _is_vector(each)}.values())


def _subject(env: Any, vectors: list[Any]) -> Any:
    from ..probe.subject import Subject

    names = [type(each).__name__ for each in vectors]
    subject = Subject(env, env, outer=names[-1:], copies=bool(vectors))
    for name in names[:-1]:
        if name in ("NormalizeObservation", "NormalizeReward"):
            subject.settings["norm_obs" if "Observation" in name else "norm_reward"] = True
        elif name not in _SEEN_THROUGH:
            subject.notices.append(
                f"{name} wraps the whole vector of environments, and was left out."
            )
    return subject

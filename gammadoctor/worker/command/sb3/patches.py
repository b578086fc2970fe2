"""Wraps the constructor, `load`, `learn` and `predict` of every algorithm."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import set_random_seed

from ... import frozen_code
from ...protocol import Spec
from ...raw_return import RawReturn
from .. import probing
from ..context import Context
from . import call_sites, changes, environments
from .learning import Learning
from .probing import Probing
from .rehearsing import Rehearsing

_LIBRARIES = ("stable_baselines3", "sb3_contrib", "sbx")
_SEEDS_APART = 1009  # From one model of a script to the next, whose environments count on.

Function = Callable[..., Any]


class _Within(threading.local):
    """The calls that are under way. Each class calls its parent's, which is wrapped too."""

    learn = load = predict = False


class _Patches:
    def __init__(self, context: Context, spec: Spec) -> None:
        self._context, self._spec, self._within = context, spec, _Within()
        self._numbers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._built = itertools.count()
        self._is_rehearsal = spec["command"]["rehearsal"]
        self._training: Probing | Rehearsing | Learning
        if probing.is_wanted(context):
            self._training = Probing(context)
        else:
            self._training = Rehearsing(context) if self._is_rehearsal else Learning(context, spec)

    def wrap(self, algorithm: Any) -> None:
        """Wrap a class and all below it. The user's own subclasses call on the library's."""
        own = vars(algorithm) if algorithm.__module__.startswith(_LIBRARIES) else {}
        for name, wrapper in (
            ("__init__", self._init),
            ("learn", self._learn),
            ("predict", self._predict),
        ):
            if name in own and not getattr(own[name], "__isabstractmethod__", False):
                setattr(algorithm, name, _method(own[name], wrapper))
        if "load" in own:
            algorithm.load = classmethod(_method(own["load"].__func__, self._load))
        for each in algorithm.__subclasses__():
            self.wrap(each)

    def _init(self, usual: Function, *args: Any, **kwargs: Any) -> None:
        call = inspect.signature(usual).bind(*args, **kwargs)
        if not self._within.load:
            self._note_place()
            if args[0] not in self._numbers:
                self._numbers[args[0]] = next(self._built)
            number = self._numbers[args[0]]
            changes.to_constructor(
                call, {**self._spec, "seed": self._spec["seed"] + _SEEDS_APART * number}
            )
        usual(*call.args, **call.kwargs)

    def _load(self, usual: Function, *args: Any, **kwargs: Any) -> Any:
        if self._within.load:
            return usual(*args, **kwargs)
        self._note_place()
        call = inspect.signature(usual).bind(*args, **kwargs)
        changes.to_load(call, self._spec)
        with self._inside("load"):
            model = usual(*call.args, **call.kwargs)
        changes.to_loaded(model, self._spec)
        return model

    def _learn(self, usual: Function, *args: Any, **kwargs: Any) -> Any:
        if self._within.learn:
            return usual(*args, **kwargs)
        call = inspect.signature(usual).bind(*args, **kwargs)
        call.apply_defaults()
        with self._inside("learn"):
            self._training.learn(args[0], call.arguments, lambda: usual(*call.args, **call.kwargs))
        return args[0]

    def _predict(
        self, usual: Function, model: Any, observation: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if self._within.predict or not getattr(model, environments.NEEDS_NORMALISER, False):
            return usual(model, observation, *args, **kwargs)
        with self._inside("predict"):
            return usual(model, environments.as_in_training(observation), *args, **kwargs)

    @contextlib.contextmanager
    def _inside(self, name: str) -> Iterator[None]:
        setattr(self._within, name, True)
        try:
            yield
        finally:
            setattr(self._within, name, False)

    def _note_place(self) -> None:
        if self._is_rehearsal and "settings" not in self._context.sighting():
            self._context.sight({"model": _caller(self._context.overlay().workspace)})


def _caller(workspace: str) -> str:
    """Name the line that called into SB3: the Zoo's, else the user's own, else a library's."""
    frames = call_sites.frames()
    zoo = [each for each in frames if "rl_zoo3" in each.filename]
    own = [each for each in frames if not frozen_code.is_installed(each.filename)]
    if not frames:  # As under `python -c`.
        return "the command"
    frame = (zoo or own or frames)[-1]
    name = frame.filename.removeprefix(workspace + os.sep).rpartition(f"-packages{os.sep}")[2]
    return f"{name}, line {frame.lineno}"


def install(context: Context, spec: Spec) -> None:
    """Wrap the algorithms that exist, and those that sb3-contrib will add."""
    set_random_seed(spec["seed"])  # An environment may draw its task before there is a model.
    patches = _Patches(context, spec)
    patches.wrap(BaseAlgorithm)

    def on_subclass(cls: Any, /, **_: Any) -> None:
        patches.wrap(cls)

    BaseAlgorithm.__init_subclass__ = classmethod(on_subclass)  # type: ignore[method-assign, assignment]
    environments.install(spec["command"]["changes"])
    normaliser = gym.wrappers.NormalizeReward

    def init(usual: Function, self: Any, env: Any, *args: Any, **kwargs: Any) -> None:
        usual(self, RawReturn(env), *args, **kwargs)

    normaliser.__init__ = _method(normaliser.__init__, init)  # type: ignore[method-assign]


def _method(usual: Function, instead: Function) -> Function:
    @functools.wraps(usual)
    def method(*args: Any, **kwargs: Any) -> Any:
        return instead(usual, *args, **kwargs)

    return method

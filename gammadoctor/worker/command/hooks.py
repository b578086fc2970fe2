"""What is done in each Python process of a command, before its own first line."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from .. import frozen_code, protocol
from . import gym_wrappers, probing
from .context import Context
from .overlay import Overlay, is_under
from .redirection import Redirection, unredirected

_MOST_FILES_NOTED = 200
_OLDEST_SB3 = (2, 0)


def install() -> None:
    """Guard the user's files, and have each library changed as it is imported."""
    if (context := Context.inherited()) is None:
        return
    spec, overlay = protocol.read_spec(context.run), context.overlay()
    command = spec["command"]
    _move_into_the_workspace(overlay)

    def on_read(path: str, place: str) -> None:
        if command["rehearsal"] and path.endswith((".yaml", ".yml")) and os.path.isfile(place):
            read = [*context.sighting().get("read", ()), overlay.as_the_user_names(path)]
            context.sight({"read": list(dict.fromkeys(read))[:_MOST_FILES_NOTED]})
        if is_under(place, context.project) and not frozen_code.is_installed(place):
            _require_unchanged(context, place)

    def own_copy(path: str) -> str | None:
        place = unredirected(overlay.to_read, path)
        return str(place) if is_under(place, context.files) else None

    def on_sb3(sb3: Any) -> None:
        # An older one is told like any other trainer. CleanRL takes only its replay buffer.
        if tuple(map(int, re.findall(r"\d+", sb3.__version__)[:2])) >= _OLDEST_SB3:
            from .sb3 import patches

            patches.install(context, spec)

    redirection = Redirection(overlay, on_read)
    actions: dict[str, Callable[[Any], None]] = {
        "torch": redirection.add_torch,
        "subprocess": redirection.add_ffmpeg,
        "sqlite3.dbapi2": redirection.add_sqlite,
    }
    if command["rehearsal"]:
        actions["hydra"] = lambda _: context.sight({"hydra": True})
        actions["argparse"] = lambda argparse: _note_flags(argparse.ArgumentParser, context)
    if command["sb3"] or command["rehearsal"]:
        actions["stable_baselines3"] = on_sb3
    elif command["changes"]:
        for name in ("gymnasium", "gym"):
            actions[name] = lambda gym: gym_wrappers.install(gym, context, spec)
    if probing.is_wanted(context):
        actions["gymnasium"] = lambda gym: probing.install(gym, context)
    redirection.install()
    if not context.is_confined:
        sys.addaudithook(redirection.refuse_stray_write)
    frozen_code.freeze_imports(context.code, own_copy)
    _after_import(actions)


def _note_flags(parser: Any, context: Context) -> None:
    """Have argparse tell the numbers in force, as --help seldom shows a flag's default."""
    usual = parser.parse_known_args

    def parse_known_args(self: Any, *args: Any, **kwargs: Any) -> Any:
        values, rest = usual(self, *args, **kwargs)
        found = {
            flag: repr(value)
            for action in self._actions
            for flag in action.option_strings
            if type(value := getattr(values, action.dest, None)) in (int, float)
        }
        context.sight({"parsed": {**context.sighting().get("parsed", {}), **found}})
        return values, rest

    parser.parse_known_args = parse_known_args


def _move_into_the_workspace(overlay: Overlay) -> None:
    """Start again there, if a shell script went to the real project, or named a script in it."""
    here, words = os.getcwd(), list(getattr(sys, "orig_argv", ()))
    script = os.path.realpath(sys.argv[0]) if sys.argv[0].endswith(".py") else ""
    is_own = script and is_under(script, overlay.project) and not is_under(script, overlay.root)
    if is_under(here, overlay.project) and not is_under(here, overlay.root):
        os.chdir(overlay.to_write(here))
    if is_own and not frozen_code.is_installed(script) and os.name == "posix":
        place = overlay.to_read(script)
        if is_under(place, overlay.root):
            words = words or ["", *sys.argv]  # Python 3.9 does not keep its own options.
            words[words.index(sys.argv[0], 1)] = place
            os.execv(sys.executable, [sys.executable, *words[1:]])


def _require_unchanged(context: Context, path: str) -> None:
    """Refuse a file that was too large for the snapshot, if it is not as the first run saw it."""
    if not os.path.isfile(path) or is_under(path, context.folder) or is_under(path, context.files):
        return
    found = os.stat(path)
    stamp = f"{found.st_size} {found.st_mtime_ns}".encode()
    if frozen_code.first_seen(context.code, f"stamp of {path}", lambda: stamp) != stamp:
        error = f"{path} has changed since the job began, and is too large to keep a copy of."
        context.tell({"state": protocol.FAILED, "error": f"{error} Start a new job."})
        raise SystemExit(error)


def _after_import(actions: dict[str, Callable[[Any], None]]) -> None:
    usual = SourceFileLoader.exec_module

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        usual(loader, module)
        if action := actions.pop(module.__name__, None):
            action(module)

    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    for name in actions.keys() & sys.modules.keys():  # A .pth file may have imported it.
        actions.pop(name)(sys.modules[name])

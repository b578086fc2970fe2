"""Finds the user's Pythons, and asks one what it has. Nothing of ours is installed in them."""

import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gammadoctor import preferences
from gammadoctor.folders import data_folder
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import helpers, processes, server
from gammadoctor.worker import console
from gammadoctor.worker.protocol import read_json

OLDEST = {
    "python": (3, 9),
    "gymnasium": (0, 29),
    "stable_baselines3": (2, 4),
    "tensorboard": (2, 9),
}
FOR_PROBING, FOR_TRAINING = ("python", "gymnasium"), tuple(OLDEST)

_ANSWER_SECONDS = 120  # torch on a cold network drive.
_HOMES = (".virtualenvs", ".venvs", "venvs", ".conda/envs", ".pyenv/versions", "micromamba/envs")
_ON_SERVERS = (
    "~/*conda*",
    "~/*conda*/envs/*",
    "~/*forge*/envs/*",
    "~/.venv",
    "~/*/.venv",
    "~/*/venv",
)
_SB3 = "lib/python*/site-packages/stable_baselines3"


class NoTrainer(InputError):
    """No known interpreter has Stable-Baselines3."""


@dataclass(frozen=True)
class Interpreter:
    """What a Python answered.

    Attributes:
        devices: Each accelerator's model, by torch's name for it.
        room: The free bytes of each card.
        is_built_for_gpus: False if it has a torch that can use none, on any machine.
    """

    path: str
    versions: Mapping[str, str]
    devices: Mapping[str, str]
    room: Mapping[str, int] = field(default_factory=dict)
    is_built_for_gpus: bool = True

    def require(self, names: tuple[str, ...]) -> None:
        for name in names:
            package, have, oldest = name.replace("_", "-"), self.versions.get(name), OLDEST[name]
            if have is None or tuple(map(int, re.findall(r"\d+", have)[:2])) < oldest:
                need = f"{package} {'.'.join(map(str, oldest))} or later"
                raise InputError(
                    f"{self.path} needs {need}, and has {have or 'none'}; install it there, or "
                    "choose another Python."
                )


def managed_folder() -> Path:
    """Where the app creates a training environment."""
    return data_folder() / "training-environment"


def python_in(prefix: Path) -> str | None:
    """An environment's interpreter. It is not resolved: the link is what selects a venv."""
    candidates = (prefix / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(each) for each in candidates if os.path.isfile(each)), None)


def known() -> list[str]:
    """The app's own Python first, then every venv and conda environment that can be found."""
    chosen = [os.environ.get("GAMMADOCTOR_PYTHON"), preferences.read().get("python")]
    found = [
        processes.own_python(),
        *(p for p in chosen if isinstance(p, str) and os.path.isfile(p)),
    ]
    return list(dict.fromkeys([*found, *filter(None, map(python_in, _prefixes()))]))


def can_train(python: str) -> bool:
    """Whether SB3 seems to be installed, judged without running anything."""
    if python == processes.own_python():
        return find_spec("stable_baselines3") is not None
    folder = Path(python).parent
    places = (
        "lib/python*/site-packages/stable_baselines3*",
        "Lib/site-packages/stable_baselines3*",
    )
    return any(any(prefix.glob(place)) for prefix in (folder, folder.parent) for place in places)


def on_server(host: str) -> dict[str, bool]:
    """List a server's Pythons, each with whether SB3 seems to be installed in it."""
    prefixes = [*(f"~/{each}/*" for each in _HOMES), *_ON_SERVERS]
    patterns = [f"{each}/{below}" for below in ("bin/python", _SB3) for each in prefixes]
    answer = server.named(host).do("find", patterns=patterns, programs=["python3"])
    found = [path for each in answer["found"] for path in each]
    able = {path.rsplit("/", 4)[0] for path in found if not path.endswith("/bin/python")}
    pythons = [*(e for e in found if e.endswith("/bin/python")), *filter(None, answer["programs"])]
    return {each: each.rsplit("/", 2)[0] in able for each in pythons}


def _named_on(host: str, text: str | None, for_training: bool) -> str:
    if text:
        programs = [f"{text.rstrip('/')}/bin/python", text]
        answer = server.named(host).do("find", patterns=[], programs=programs)
        found = next(filter(None, answer["programs"]), None)
    else:
        pythons = on_server(host)
        able = list(filter(pythons.get, pythons))
        found = next(iter(able or ([] if for_training else pythons)), None)
    if found is None:
        what = f"{text} is not a Python" if text else "No Python with Stable-Baselines3 was found"
        raise InputError(
            f"{what} on {host}; name one with --python. `gammadoctor pythons --host {host}` lists "
            "those found."
        )
    return str(found)


def named(text: str | None, for_training: bool = False, host: str = "") -> str:
    """The interpreter for a path, an environment's folder or a command; or the default one."""
    if host:
        return _named_on(host, text, for_training)
    if not text and for_training:
        stated = os.environ.get("GAMMADOCTOR_PYTHON")
        last = preferences.read().get("python")
        text = stated or next(
            (p for p in sorted(known(), key=lambda p: p != last) if can_train(p)), None
        )
        if text is None:
            raise NoTrainer(
                "No Python with Stable-Baselines3 was found; name one with --python, or let "
                "`gammadoctor pythons create` make one."
            )
    if not text:
        return processes.own_python()
    path = os.path.expanduser(text)
    found = python_in(Path(path)) if os.path.isdir(path) else shutil.which(path)
    if found is None:
        raise InputError(
            f"{text} is not a Python that can be run; `gammadoctor pythons` lists those found."
        )
    return os.path.abspath(found)


@cache
def environment_ids() -> list[str]:
    """Those that the app's own Gymnasium has registered."""
    return list(_ask(processes.own_python(), "environments")["environments"])


def inspect(python: str, devices: bool = False, host: str = "") -> Interpreter:
    """Ask a Python for its versions. Asking for devices imports torch, which takes seconds."""
    found = _ask(python, "devices" if devices else "", host)
    return Interpreter(
        python,
        found["versions"],
        found.get("devices", {}),
        found.get("room", {}),
        found["is_built_for_gpus"],
    )


def _ask(python: str, about: str, host: str = "") -> dict[str, Any]:
    with helpers.scratch(host) as folder:
        log, deadline = folder / "inspect.log", time.monotonic() + _ANSWER_SECONDS
        arguments, results = ("inspect", str(folder), about), r"^(found\.json|inspect\.log)$"
        with helpers.started(host, folder, python, arguments, log, results, str(folder)) as own:
            while (is_busy := own.codes() == [None]) and time.monotonic() < deadline:
                time.sleep(0.005)
        said = f"no answer in {_ANSWER_SECONDS} s" if is_busy else console.tail(log)
        found = read_json(folder / "found.json")
    if not found:
        last = said.strip().rpartition("\n")[2] or "no answer"
        raise InputError(
            f"{python} is not a working Python 3.9 or later ({last[:200]}); choose another."
        )
    return found


def _prefixes() -> Iterator[Path]:
    yield managed_folder()
    yield from (
        Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)
    )
    yield from (Path.cwd() / name for name in (".venv", "venv", "env", ".pixi/envs/default"))
    home = Path.home()
    if os.path.isfile(listed := home / ".conda/environments.txt"):
        yield from map(Path, filter(None, listed.read_text("utf-8-sig", "replace").splitlines()))
    for name in _HOMES:
        yield from sorted((home / name).glob("*"))

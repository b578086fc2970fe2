"""Works through a probe. Several processes share its folder, each taking the next task.

Every episode is seeded by its number, so the result does not depend on who played it.
"""

from __future__ import annotations

import contextlib
import faulthandler
import functools
import math
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from .. import children
from ..environments import load, make_env
from ..protocol import read_json, write_json
from . import checks, policies, records, spaces
from .playing import MOST_OBSERVED, Player, Pulse
from .policies import Policy
from .records import CUT, TERMINATED, Episode
from .seeding import Seeder
from .subject import Subject

_FIRST_ROUNDS = 5  # Of the named policies, before a slow environment's time goes to the others.
_EPISODES, _LEAST_STEPS, _MOST_EPISODES = 10, 200, 100  # Of each lazy or fresh policy.
_MOST_STEPS, _LEAST_EPISODES = 3000, 3  # Once it has played so many steps, fewer episodes do.
# Of playing on for a rare reward, for each episode asked for. By default, a short training's worth.
_BATCHES, _BATCH_STEPS = 2, 10_000
_REPLAYED_STEPS, _REPLAY_SHARE = 500, 0.02  # Of one replay: at most, and of the probe's time.


def main(folder: str) -> NoReturn:
    def make(spec: dict[str, Any]) -> Subject:
        Seeder(None).seed(spec["seed"])
        env = make_env(spec["env"])
        return Subject(env, env)

    children.end_with_this_process()
    run(Path(folder), make)


def run(folder: Path, make: Callable[[dict[str, Any]], Subject]) -> NoReturn:
    """Probe what `make` returns, say how that ended, and end the process."""
    spec, subject = read_json(folder / "probe.json"), None
    faulthandler.enable()
    pulse = Pulse(folder, spec["hang_seconds"])
    pulse.beat(patience=4)  # Simulators take long to start.
    try:
        subject = make(spec)
        subject.hold_normalisers()
        subject.obey_masks([spec["algorithm"], *(e.get("algorithm") for e in spec["policies"])])
        _Session(folder, spec, subject, pulse).work()
    except BaseException as error:  # An environment may well call sys.exit.
        write_json(folder / "error.json", _report(error), durable=False)
    with contextlib.suppress(BaseException):
        pulse.beat()
        if subject:
            subject.env.close()
    faulthandler.cancel_dump_traceback_later()
    sys.stdout.flush()
    (folder / f"{os.getpid()}{records.FINISHED}").touch()
    while folder.exists() and os.getppid() == pulse.parent:  # The app ends it with its children.
        time.sleep(0.5)
    os._exit(0)  # Threads that the environment left running must not keep us alive.


class _Session:
    def __init__(self, folder: Path, spec: dict[str, Any], subject: Subject, pulse: Pulse) -> None:
        self._folder, self._spec, self._subject = folder, spec, subject
        self._player, self._actions = Player(subject.env, pulse), spaces.action_space(subject.env)
        self._models: dict[str, Any] = {}
        self._named = [self._policy(at, each) for at, each in enumerate(spec["policies"])]
        self._others = policies.built_in(self._actions) if spec["thorough"] else []
        self._replays: checks.Replays | None = None
        self._usual: object = None  # The mark of an episode in which nothing happened.
        self._deadline = time.monotonic() + spec["max_seconds"]

    def work(self) -> None:
        spec, inputs = self._spec, self._player.inputs.described()
        others = [{"name": name, "kind": kind} for name, kind, _ in self._others]
        self._write("facts", {**self._subject.facts(), "inputs": inputs, "others": others})
        self._play_rounds(range(min(_FIRST_ROUNDS, spec["episodes"])))
        for at, (*_, policy) in enumerate(self._others, len(self._named)):
            if self._has_time() and self._claim(f"{at}-0"):
                self._play_other(at, policy)
        self._play_rounds(range(_FIRST_ROUNDS, spec["episodes"]))
        if self._replays:
            self._check(self._replays)
        for batch in range(_BATCHES * spec["episodes"] * spec["thorough"]):
            if (self._folder / "signal").exists() or not self._has_time():
                break
            if self._claim(f"more-{batch}"):
                self._play_on(batch)

    def _policy(self, number: int, policy: dict[str, str]) -> Policy:
        kind, source = policy["kind"], policy["source"]
        if kind == "random":
            return policies.uniform(self._actions)
        self._player.pulse.beat(patience=4)
        if kind == "function":
            function = load(source)
            return lambda _: function
        from . import models

        if source not in self._models:
            self._models[source] = models.Model(policy, self._subject.env)
            self._write(f"model-{number}", self._models[source].facts(self._player.inputs))
        return lambda _: models.Acting(self._models[source], is_greedy=kind == "greedy")

    def _play_rounds(self, rounds: range) -> None:
        for episode in rounds:
            for at, policy in enumerate(self._named):
                if (episode == 0 or self._has_time()) and self._claim(f"{at}-{episode}"):
                    began = time.monotonic()
                    played = self._play(policy, episode, self._deadline)
                    records.write(self._folder / f"{at}-{episode}.episodes", [played])
                    if at == 0 and self._differs(played):
                        (self._folder / "signal").touch()
                    if at == episode == 0 and self._spec["thorough"]:
                        self._replays = self._to_replay(played, time.monotonic() - began)

    def _play(self, policy: Policy, episode: int, deadline: float) -> Episode:
        seed, keeps_info = self._spec["seed"] + episode, episode < records.EPISODES_WITH_INFO
        return self._player.play(policy(seed), seed, self._spec["max_steps"], deadline, keeps_info)

    def _play_other(self, number: int, policy: Policy) -> None:
        """Play a lazy or fresh policy. An error that only it meets does not end the probe."""
        played: list[Episode] = []
        share = time.monotonic() + self._spec["max_seconds"] / (2 * len(self._others))
        steps, deadline = 0, min(share, self._deadline)
        while len(played) < _MOST_EPISODES and time.monotonic() < deadline:
            try:
                episode = self._play(policy, len(played), deadline)
            except Exception as error:
                self._write(f"failure-{number}", _report(error))
                break
            if episode.end != CUT or len(episode.rewards) == self._spec["max_steps"]:
                played.append(episode)
            steps += len(episode.rewards)
            least = _LEAST_EPISODES if steps >= _MOST_STEPS else _EPISODES
            if episode.end == CUT or (len(played) >= least and steps >= _LEAST_STEPS):
                break
        records.write(self._folder / f"{number}-0.episodes", played)

    def _play_on(self, batch: int) -> None:
        """Play random episodes until one differs from the rest."""
        seed = self._spec["seed"] + 10**6 + batch
        self._player.reset(seed)
        act, found = self._named[0](seed), {"episodes": 0, "steps": 0, "length": 0}
        while found["steps"] < _BATCH_STEPS and not found["length"] and self._has_time():
            played = self._player.play(act, None, self._spec["max_steps"], self._deadline)
            found["episodes"] += 1
            found["steps"] += len(played.rewards)
            if self._differs(played):
                found["length"] = len(played.rewards)
                (self._folder / "signal").touch()
        self._write(f"more-{batch}", found)

    def _differs(self, episode: Episode) -> bool:
        """Whether it was paid otherwise than the first, or ended sooner where that matters."""
        pay = episode.rewards[0]
        mark = pay, len(episode.rewards) if pay and episode.end == TERMINATED else 0
        self._usual = self._usual or mark
        return bool(mark != self._usual or np.ptp(episode.rewards))

    def _to_replay(self, first: Episode, seconds: float) -> checks.Replays:
        affordable = (
            len(first.rewards) * _REPLAY_SHARE * self._spec["max_seconds"] / (seconds + 1e-9)
        )
        steps = min(_REPLAYED_STEPS, self._spec["max_steps"], math.ceil(affordable))
        is_thinned = len(first.rewards) >= MOST_OBSERVED
        if is_thinned:
            first = self._player.play(
                self._named[0](self._spec["seed"]), self._spec["seed"], steps, math.inf
            )
        return checks.Replays(self._player, self._named[0], self._spec["seed"], first, steps)

    def _check(self, replays: checks.Replays) -> None:
        """Write each result as it comes, as the next check may hang or crash."""
        player, single, random = self._player, self._subject.single, self._named[0]
        failed = any(self._folder.glob("failure-*"))
        other = self._others[0][2] if self._others and not failed else lambda seed: random(seed + 1)
        tests: dict[str, Callable[[], Any]] = {"replays": functools.partial(replays.verdict, other)}
        if single:
            own = player if single is player.env else Player(single, player.pulse)
            uniform = policies.uniform(spaces.action_space(single))
            tests["overwriting"] = functools.partial(checks.overwriting, own, uniform)
            tests["gymnasium"] = functools.partial(checks.gymnasium_says, single, player.pulse.beat)
        found = {}
        for name, test in tests.items():
            found[name] = test()
            self._write("checks", found)

    def _has_time(self) -> bool:
        return bool(time.monotonic() < self._deadline)

    def _claim(self, task: str) -> bool:
        try:
            (self._folder / f"{task}.taken").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def _write(self, name: str, found: Any) -> None:
        write_json(self._folder / f"{name}.json", found, durable=False)


def _report(error: BaseException) -> dict[str, str]:
    """Describe an error, without our own frames."""
    ours = os.path.dirname(os.path.dirname(__file__))
    frames = traceback.extract_tb(error.__traceback__)
    shown = [each for each in frames if not each.filename.startswith((ours, "<frozen"))]
    summary = traceback.format_exception_only(type(error), error)
    return {
        "kind": type(error).__name__,
        "message": " ".join(str(error).split())[:300],
        "traceback": "".join([*traceback.format_list(shown), *summary]),
    }

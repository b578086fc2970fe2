"""Gathers what a probe's workers left in its folder."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gammadoctor.jobs.probing.probe import Probe
from gammadoctor.model.environment import Environment
from gammadoctor.model.episodes import Episodes, PolicyKind
from gammadoctor.model.recording import (
    Checks,
    Input,
    PlayedOn,
    Recording,
    Replays,
    SavedModel,
    Trained,
)
from gammadoctor.worker.probe import records
from gammadoctor.worker.protocol import read_json


def recording(folder: Path, probe: Probe, spec: dict[str, Any]) -> Recording:
    facts = read_json(folder / "facts.json")
    policies = [*spec["policies"], *facts.get("others", ())]
    played = [_episodes(folder, at, each) for at, each in enumerate(policies)]
    checks = read_json(folder / "checks.json")
    replays = Replays(**checks["replays"]) if "replays" in checks else None
    layers = facts.get("layers", ())

    def by_policy(prefix: str) -> dict[str, dict[str, Any]]:
        found = (read_json(folder / f"{prefix}-{at}.json") for at in range(len(policies)))
        return {policy["name"]: each for policy, each in zip(policies, found, strict=True) if each}

    return Recording(
        probe.environment or Environment(facts.get("id") or (layers or ["The environment"])[-1]),
        [each for each in played if each] if played[0] else [],
        facts.get("dt"),
        facts.get("notices", ()),
        layers=layers,
        inputs=[Input(**each) for each in facts.get("inputs", ())],
        action_bounds=list(zip(*facts.get("action_bounds", ()), strict=True)),
        checks=Checks(replays, checks.get("overwriting"), checks.get("gymnasium")),
        models=[SavedModel(name, **each) for name, each in by_policy("model").items()],
        played_on=_played_on(folder),
        failures={k: f"{v['kind']}: {v['message']}" for k, v in by_policy("failure").items()},
        max_steps=probe.max_steps,
        trained=Trained(
            probe.command,
            str(probe.project or ""),
            {**probe.settings, **_flagged(folder), **facts.get("settings", {})},
            facts.get("copies", False),
            facts.get("logs", ""),
        ),
        sources=facts.get("sources", ()),
    )


def _flagged(folder: Path) -> dict[str, float]:
    """Take the gamma that argparse gave a script."""
    parsed = read_json(folder / "sighting.json").get("parsed", {})
    gammas = (float(parsed[flag]) for flag in ("--gamma", "--discount") if flag in parsed)
    return next(({"gamma": each} for each in gammas if 0 <= each <= 1), {})


def _played_on(folder: Path) -> PlayedOn | None:
    episodes = steps = 0
    for batch in itertools.count():
        found = read_json(folder / f"more-{batch}.json")
        episodes, steps = episodes + found.get("episodes", 0), steps + found.get("steps", 0)
        if not found or found["length"]:
            break
    return PlayedOn(episodes, steps, bool(found)) if episodes else None


def _episodes(folder: Path, number: int, policy: dict[str, str]) -> Episodes | None:
    files = sorted(
        folder.glob(f"{number}-*.episodes"), key=lambda file: int(file.stem.partition("-")[2])
    )
    played = [each for file in files for each in records.read(file)]
    if not played:
        return None
    ends, sums = np.array([each.end for each in played]), np.array([each.sums for each in played])
    with np.errstate(all="ignore"):
        mean, square = sums[:, :2].sum(axis=0) / sum(each.observed for each in played)
        least, greatest = sums[:, 2].min(axis=0), sums[:, 3].max(axis=0)
        spread = np.sqrt(np.maximum(square - mean * mean, 0)).clip(0, greatest - least)
        fingerprints = (sums[:, 0] + sums[:, 1]) @ np.sqrt(1 + np.arange(sums.shape[2]))
    is_told = any(each.success is not None for each in played)
    return Episodes(
        policy["name"],
        np.concatenate([each.rewards for each in played]),
        np.cumsum([0, *(len(each.rewards) for each in played)]),
        ends == records.TERMINATED,
        ends == records.CUT,
        np.array([mean, spread, least, greatest]),
        PolicyKind(policy["kind"]),
        np.array([bool(each.success) for each in played]) if is_told else None,
        fingerprints,
        _info(played),
        np.concatenate([each.values for each in played]),
    )


def _info(played: Sequence[records.Episode]) -> dict[str, Any]:
    kept = played[: records.EPISODES_WITH_INFO]
    return {
        name: np.concatenate([each.info.get(name, 0 * each.rewards) for each in kept])
        for name in dict.fromkeys(name for each in kept for name in each.info)
    }

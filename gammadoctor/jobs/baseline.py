"""Works out what to train from a diagnosed run, and says what had to be assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gammadoctor.jobs import catalogue
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.settings import ASSUMED, number

MOST_STAND_IN_STEPS = 1_000_000  # A GPU simulator's budget would take SB3 days.

# Elsewhere these count other things, or are sized for thousands of simulated environments.
_OF_THE_SB3_FAMILY = {
    "n_envs",
    "n_steps",
    "batch_size",
    "train_freq",
    "policy",
    "norm_gamma",
    "vf_coef",
}
_SB3_FAMILY = ("Stable-Baselines3", "SBX", "Stable-Baselines 2", "CleanRL")
_STAND_INS = {"TQC": "sac", "CrossQ": "sac", "QRDQN": "dqn", "C51": "dqn", "TD3/DDPG": "td3"}
_NOT_SETTINGS = {"env", "steps", "seed", "max_episode_steps", "normalize", "n_timesteps"}


@dataclass
class Baseline:
    """A run's set-up in Stable-Baselines3's terms.

    Attributes:
        sources: For each setting, where it was read, or ASSUMED.
        env: The environment's name as the log gives it; nothing has been imported.
        notes: How this may differ from the run.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    env: str = ""
    max_episode_steps: int | None = None
    steps: int | None = None
    notes: list[str] = field(default_factory=list)


def recovered(diagnosis: Diagnosis, overrides: Mapping[str, Any] | None = None) -> Baseline:
    """The known settings that SB3 can take, under the user's overrides."""
    if diagnosis.horizon is None:
        raise InputError(
            f"{diagnosis.run.name} is not a reinforcement-learning log; choose another run."
        )
    theirs, found = diagnosis.algorithm or "", Baseline()
    algorithm = (
        theirs.lower() if theirs.lower() in catalogue.ALGORITHMS else _STAND_INS.get(theirs, "ppo")
    )
    algorithm = (overrides or {}).get("algo", algorithm)
    if diagnosis.library != "Stable-Baselines3" or algorithm != theirs.lower():
        trainer = " ".join(filter(None, (diagnosis.library, theirs))) or "a home-made trainer"
        found.notes.append(
            f"The log is from {trainer}. Stable-Baselines3's {algorithm.upper()} is a stand-in, so "
            "the result may not carry over."
        )
    found.settings["algo"], found.sources["algo"] = (
        algorithm,
        "the log's tags" if theirs else ASSUMED,
    )
    left_out = []
    for name, setting in catalogue.applicable(diagnosis.settings, algorithm).items():
        foreign = name in _OF_THE_SB3_FAMILY and diagnosis.library not in _SB3_FAMILY
        if name not in ("algo", "potential") and not foreign and (setting.known or name == "gamma"):
            try:
                found.settings |= catalogue.checked({name: setting.value})
                found.sources[name] = setting.source
            except InputError:
                left_out.append(name)
    if found.settings.get("norm_gamma") == found.settings.get("gamma"):
        found.settings.pop("norm_gamma", None)  # It then follows the agent's.
    found.settings |= overrides or {}
    for name in catalogue.DEFAULTS.keys() - found.settings.keys():
        found.settings[name], found.sources[name] = catalogue.DEFAULTS[name], ASSUMED
    if assumed := sorted(
        n for n, source in found.sources.items() if source == ASSUMED and n not in (overrides or {})
    ):
        found.notes.append(
            f"Not saved, so assumed: {', '.join(assumed)}, and SB3's defaults for the rest."
        )
    if diagnosis.library == "Stable-Baselines3" and len(diagnosis.saved) < 30:
        known = catalogue.SETTINGS.keys() | _NOT_SETTINGS
        left_out += [key for key in diagnosis.saved if key.rpartition(".")[2] not in known]
    if left_out:
        found.notes.append(
            f"Saved with the run, but not carried over: {', '.join(sorted(left_out)[:12])}."
        )
    _add_extent(diagnosis, found)
    return found


def _add_extent(diagnosis: Diagnosis, found: Baseline) -> None:
    env, limit = diagnosis.settings.get("env"), number(diagnosis.settings, "max_episode_steps")
    found.env = str(env.value) if env else ""
    found.max_episode_steps = int(limit) if limit and limit >= 1 else None
    logged = max((int(each.series.steps[-1]) for each in diagnosis.signals.values()), default=0)
    planned = number(diagnosis.settings, "steps") or 0
    if diagnosis.step_unit == "steps" and logged > 0:
        found.steps = int(planned) if 0.9 * logged <= planned <= 1.1 * logged else logged
    if diagnosis.library not in _SB3_FAMILY and (found.steps or 0) > MOST_STAND_IN_STEPS:
        found.steps = MOST_STAND_IN_STEPS
        found.notes.append(f"The run had {logged:,} steps; the default budget is {found.steps:,}.")

"""Works out what to train from a diagnosed run, and says what had to be assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gammadoctor.dialects.keys import COMMON_KEYS
from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.model.settings import ASSUMED, Settings, number
from gammadoctor.trials import catalogue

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
_MOST_LISTED = 12
_STAND_INS = {"TQC": "sac", "CrossQ": "sac", "QRDQN": "dqn", "C51": "dqn", "TD3/DDPG": "td3"}
_NOT_SETTINGS = {"env", "steps", "seed", "max_episode_steps", "normalize", "n_timesteps"}


@dataclass
class Baseline:
    """A run's set-up in Stable-Baselines3's terms.

    Attributes:
        sources: For each setting, where it was read, or ASSUMED.
        env: The environment's name as the log gives it; nothing has been imported.
        stands_in_for: The run's trainer, if it is not the one that will be used.
        notes: How this may differ from the run.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    env: str = ""
    max_episode_steps: int | None = None
    steps: int | None = None
    stands_in_for: str = ""
    notes: list[str] = field(default_factory=list)


def recovered(diagnosis: Diagnosis, overrides: Mapping[str, Any] | None = None) -> Baseline:
    """The known settings that SB3 can take, under the user's overrides."""
    theirs, found = diagnosis.algorithm or "", Baseline()
    algorithm = (
        theirs.lower() if theirs.lower() in catalogue.ALGORITHMS else _STAND_INS.get(theirs, "ppo")
    )
    algorithm = (overrides or {}).get("algo", algorithm)
    if diagnosis.library != "Stable-Baselines3" or algorithm != theirs.lower():
        trainer = " ".join(filter(None, (diagnosis.library, theirs))) or "a home-made trainer"
        found.stands_in_for = trainer
        found.notes.append(
            f"The log is from {trainer}. Stable-Baselines3's {algorithm.upper()} is a stand-in, so "
            "the result may not carry over; test the fix with your own command."
        )
    found.settings["algo"], found.sources["algo"] = (
        algorithm,
        "the log's tags" if theirs else ASSUMED,
    )
    left_out = []
    for name, setting in catalogue.applicable(diagnosis.settings, algorithm).items():
        foreign = name in _OF_THE_SB3_FAMILY and diagnosis.library not in _SB3_FAMILY
        if foreign and setting.known:
            left_out.append(name)
        elif name not in ("algo", "potential") and (setting.known or name == "gamma"):
            try:
                found.settings |= catalogue.checked({name: setting.value})
                found.sources[name] = setting.source
            except InputError:
                left_out.append(f"{name} ({setting.value})")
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
    left_out = [each for each in left_out if each.split()[0] not in (overrides or {})]
    if left_out := [*left_out, *_unknown_to_the_trainer(diagnosis)]:
        more = f" and {len(left_out) - _MOST_LISTED} more" if left_out[_MOST_LISTED:] else ""
        found.notes.append(
            f"Saved with the run, but not carried over: {', '.join(left_out[:_MOST_LISTED])}"
            f"{more}. A trial of your own command keeps them."
        )
    _add_extent(diagnosis, found)
    return found


def as_logged(diagnosis: Diagnosis | None) -> dict[str, Any]:
    """Return a run's algorithm and known settings, whatever its library."""
    algorithm = diagnosis.algorithm if diagnosis else None
    return {**known(diagnosis.settings if diagnosis else {}), "algo": (algorithm or "").lower()}


def known(settings: Settings) -> dict[str, Any]:
    """Return the values that `--set` has a name for, and that are not merely assumed."""
    names = catalogue.SETTINGS.keys() - {"algo", "potential"}
    return {k: v.value for k, v in settings.items() if v.known and k in names}


def _unknown_to_the_trainer(diagnosis: Diagnosis) -> list[str]:
    """List what an SB3 run saved that is no setting: its objects, and its script's own values."""
    objects = diagnosis.settings.get("own_objects")
    found = str(objects.value).split(", ") if objects else []
    if diagnosis.library != "Stable-Baselines3":
        return found
    usual = {name for names in COMMON_KEYS.values() for name in names} | _NOT_SETTINGS
    own = (k for k, v in diagnosis.saved.items() if v not in (None, "", "[]", False))
    return [*found, *sorted(key for key in own if key.rpartition(".")[2] not in usual)]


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

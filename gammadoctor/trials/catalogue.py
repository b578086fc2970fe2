"""Checks the settings that `--set` takes against the schema and the table of algorithms."""

import difflib
from collections.abc import Mapping
from typing import Any

from gammadoctor import typed
from gammadoctor.model import algorithms
from gammadoctor.model.errors import InputError
from gammadoctor.model.hyperparameters import HYPERPARAMETERS, Hyperparameter, Kind

ALGORITHMS = ("ppo", "a2c", "sac", "td3", "ddpg", "dqn")
SETTINGS = {"algo": Hyperparameter(Kind.CHOICE, words=ALGORITHMS), **HYPERPARAMETERS}
_PRESET = Hyperparameter(Kind.CHOICE, words=("conservative",))

DEFAULTS: Mapping[str, Any] = {
    "algo": "ppo",
    "gamma": 0.99,
    "n_envs": 1,
    "norm_obs": False,
    "norm_reward": False,
}
CONSERVATIVE: Mapping[str, Any] = {
    "gamma": 0.95,
    "norm_obs": True,
    "norm_reward": True,
    "n_steps": 4096,
    "batch_size": 256,
    "gae_lambda": 0.9,
    "ent_coef": 0.01,
    "max_grad_norm": 0.5,
    "value_warmup_steps": 10_000,
}


def _checked_value(name: str, value: Any, allowed: Hyperparameter) -> Any:
    match allowed.kind:
        case Kind.REAL:
            return _real(name, value, allowed)
        case Kind.WHOLE:
            return _whole(name, value, allowed)
        case Kind.FLAG:
            return _flag(name, value)
        case Kind.CHOICE:
            return _one_of(name, value, allowed)
        case Kind.FUNCTION:
            return typed.reference(str(value), name)
        case Kind.LAYERS:
            value = typed.value(value) if isinstance(value, str) else value
            sizes = value if isinstance(value, list) else [value]
            return [_whole(f"A layer of {name}", size, allowed) for size in sizes]


def _real(name: str, value: Any, allowed: Hyperparameter) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if is_number and allowed.least <= value <= allowed.most:
        return float(value)
    if value in allowed.words:
        return value
    words = "".join(f", or {word}" for word in allowed.words)
    raise InputError(
        f"{name} is {value!r} but must be a number "
        f"from {allowed.least:g} to {allowed.most:g}{words}."
    )


def _whole(name: str, value: Any, allowed: Hyperparameter) -> int:
    return typed.whole_number(str(value), name, int(allowed.least), int(allowed.most))


def _flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} is {value!r} but must be true or false.")
    return bool(value)


def _one_of(name: str, value: Any, allowed: Hyperparameter) -> str:
    options = [str(word) for word in allowed.words]
    for option in options:
        if option.lower() == str(value).lower():
            return option
    raise InputError(f"{name} is {value!r} but must be one of {', '.join(options)}.")


def _has(algorithm: str, name: str) -> bool:
    """An algorithm that is not known may have any setting."""
    known = algorithm_named(algorithm)
    return name == "algo" or known is None or name in known.settings


def algorithm_named(name: str) -> algorithms.Algorithm | None:
    return next((v for k, v in algorithms.ALGORITHMS.items() if k.lower() == name.lower()), None)


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings with their shorthands written out and their values in range. Later ones win."""
    found: dict[str, Any] = {}
    for name, value in given.items():
        if name == "normalize":
            found |= dict.fromkeys(("norm_obs", "norm_reward"), _flag(name, value))
        elif name == "preset" and _one_of(name, value, _PRESET):
            found = {**CONSERVATIVE, **found}
        elif name == "policy_kwargs" and isinstance(value, dict) and value.keys() == {"net_arch"}:
            found |= checked(value)
        elif name in SETTINGS:
            found[name] = _checked_value(name, value, SETTINGS[name])
        else:
            near = difflib.get_close_matches(name, [*SETTINGS, "normalize", "preset"], 1)
            hint = f"did you mean {near[0]}?" if near else "`gammadoctor train --help` lists them."
            raise InputError(f"{name!r} is not a setting; {hint}")
    return found


def complete(given: Mapping[str, Any]) -> dict[str, Any]:
    """All that a worker needs. What is left out takes Stable-Baselines3's default."""
    settings = {**DEFAULTS, **checked(given)}
    require(settings, settings["algo"])
    return settings


def require(settings: Mapping[str, Any], algorithm: str) -> None:
    """Refuse the settings that an algorithm does not have."""
    known = algorithm_named(algorithm)
    for name in settings:
        if known and not _has(algorithm, name):
            raise InputError(f"{known.name} has no setting {name}; leave it out.")
    if known and settings.get("ent_coef") == "auto" and "target_entropy" not in known.settings:
        raise InputError("Only SAC and its kin tune ent_coef themselves; give a number.")


def applicable(changes: Mapping[str, Any], algorithm: str) -> dict[str, Any]:
    """The changes that this algorithm has a setting for."""
    return {name: value for name, value in changes.items() if _has(algorithm, name)}

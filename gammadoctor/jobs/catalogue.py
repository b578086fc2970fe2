"""The settings that `--set` takes: their ranges, and the algorithms that have them."""

import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gammadoctor.jobs import typed
from gammadoctor.model.errors import InputError

ON_POLICY, OFF_POLICY = ("ppo", "a2c"), ("sac", "td3", "ddpg", "dqn")
ALGORITHMS = ON_POLICY + OFF_POLICY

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

Check = Callable[[str, Any], Any]


@dataclass(frozen=True)
class Known:
    check: Check
    algorithms: tuple[str, ...] = ALGORITHMS


def _real(least: float, most: float, *words: Any) -> Check:
    def check(name: str, value: Any) -> Any:
        if (
            isinstance(value, int | float)
            and not isinstance(value, bool)
            and least <= value <= most
        ):
            return float(value)
        if value in words:
            return value
        allowed = f"from {least:g} to {most:g}" if math.isfinite(most) else f"of {least:g} or more"
        raise InputError(
            f"{name} is {value!r} but must be a number "
            f"{allowed}{''.join(f', or {w}' for w in words)}."
        )

    return check


def _whole(least: int, most: int = 10**9) -> Check:
    return lambda name, value: typed.whole_number(str(value), name, least, most)


def _flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} is {value!r} but must be true or false.")
    return bool(value)


def _one_of(*options: str) -> Check:
    def check(name: str, value: Any) -> str:
        for option in options:
            if option.lower() == str(value).lower():
                return option
        raise InputError(f"{name} is {value!r} but must be one of {', '.join(options)}.")

    return check


def _layers(name: str, value: Any) -> list[int]:
    value = typed.value(value) if isinstance(value, str) else value
    return [
        _whole(1, 65_536)(f"A layer of {name}", size)
        for size in (value if isinstance(value, list) else [value])
    ]


_FRACTION, _POSITIVE = _real(0, 1), _real(1e-12, 1e12)
SETTINGS: Mapping[str, Known] = {
    "algo": Known(_one_of(*ALGORITHMS)),
    "policy": Known(_one_of("MlpPolicy", "CnnPolicy", "MultiInputPolicy")),
    "net_arch": Known(_layers),
    "n_envs": Known(_whole(1, 4096)),
    "gamma": Known(_FRACTION),
    "learning_rate": Known(_real(0, 10)),
    "batch_size": Known(_whole(2), ("ppo", *OFF_POLICY)),
    "norm_obs": Known(_flag),
    "norm_reward": Known(_flag),
    "norm_gamma": Known(_FRACTION),
    "clip_reward": Known(_POSITIVE),
    "reward_multiplier": Known(_real(-1e12, 1e12)),
    "potential": Known(lambda name, value: typed.reference(str(value), name)),
    "stats_window_size": Known(_whole(1), (*ON_POLICY, "sac", "td3", "dqn")),
    "gae_lambda": Known(_FRACTION, ON_POLICY),
    "n_steps": Known(_whole(1), ON_POLICY),
    "ent_coef": Known(_real(-1000, 1000, "auto"), (*ON_POLICY, "sac")),
    "ent_coef_final": Known(_real(-1000, 1000), ON_POLICY),
    "vf_coef": Known(_real(0, 1000), ON_POLICY),
    "max_grad_norm": Known(_POSITIVE, (*ON_POLICY, "dqn")),
    "normalize_advantage": Known(_flag, ON_POLICY),
    "value_warmup_steps": Known(_whole(0), ON_POLICY),
    "advantage_gamma": Known(_FRACTION, ON_POLICY),
    "use_sde": Known(_flag, (*ON_POLICY, "sac")),
    "sde_sample_freq": Known(_whole(-1), (*ON_POLICY, "sac")),
    "n_epochs": Known(_whole(1), ("ppo",)),
    "clip_range": Known(_POSITIVE, ("ppo",)),
    "clip_range_vf": Known(_real(1e-12, 1e12, None), ("ppo",)),
    "target_kl": Known(_real(1e-12, 1e12, None), ("ppo",)),
    "tau": Known(_FRACTION, OFF_POLICY),
    "buffer_size": Known(_whole(1), OFF_POLICY),
    "learning_starts": Known(_whole(0), OFF_POLICY),
    "train_freq": Known(_whole(1), OFF_POLICY),
    "gradient_steps": Known(_whole(-1), OFF_POLICY),
    "target_update_interval": Known(_whole(1), ("sac", "dqn")),
    "target_entropy": Known(_real(-1e6, 1e6, "auto"), ("sac",)),
    "action_noise_std": Known(_real(0, 100), ("sac", "td3", "ddpg")),
    "policy_delay": Known(_whole(1), ("td3",)),
    "target_policy_noise": Known(_real(0, 100), ("td3",)),
    "exploration_fraction": Known(_FRACTION, ("dqn",)),
    "exploration_initial_eps": Known(_FRACTION, ("dqn",)),
    "exploration_final_eps": Known(_FRACTION, ("dqn",)),
}


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings with their shorthands written out and their values in range. Later ones win."""
    found: dict[str, Any] = {}
    for name, value in given.items():
        if name == "normalize":
            found |= dict.fromkeys(("norm_obs", "norm_reward"), _flag(name, value))
        elif name == "preset" and _one_of("conservative")(name, value):
            found = {**CONSERVATIVE, **found}
        elif name == "policy_kwargs" and isinstance(value, dict) and value.keys() == {"net_arch"}:
            found["net_arch"] = _layers("net_arch", value["net_arch"])
        elif name in SETTINGS:
            found[name] = SETTINGS[name].check(name, value)
        else:
            near = difflib.get_close_matches(name, [*SETTINGS, "normalize", "preset"], 1)
            hint = f"did you mean {near[0]}?" if near else "`gammadoctor train --help` lists them."
            raise InputError(f"{name!r} is not a setting; {hint}")
    return found


def complete(given: Mapping[str, Any]) -> dict[str, Any]:
    """All that a worker needs. What is left out takes Stable-Baselines3's default."""
    settings = {**DEFAULTS, **checked(given)}
    for name in settings:
        if settings["algo"] not in SETTINGS[name].algorithms:
            raise InputError(f"{settings['algo'].upper()} has no setting {name}; leave it out.")
    if settings.get("ent_coef") == "auto" and settings["algo"] != "sac":
        raise InputError("Only SAC tunes ent_coef itself; give a number.")
    return settings


def applicable(changes: Mapping[str, Any], algorithm: str) -> dict[str, Any]:
    """The changes that this algorithm has a setting for."""
    return {
        k: v for k, v in changes.items() if k in SETTINGS and algorithm in SETTINGS[k].algorithms
    }

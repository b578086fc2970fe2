"""Puts a run's changes into a model as it is built or loaded, and checks that they hold."""

from __future__ import annotations

import inspect
import math
from typing import Any

from ...protocol import Spec
from ...recorder import settings_of, size_of

SCHEDULED = ("learning_rate", "clip_range", "clip_range_vf")
# These are done by our own callbacks and wrappers, or leave no trace that could be read back.
_OUR_OWN = (
    "advantage_gamma value_warmup_steps ent_coef_final potential reward_multiplier "
    "action_noise_std stats_window_size policy"
)


def to_constructor(call: inspect.BoundArguments, spec: Spec) -> None:
    """Change the arguments that the constructor has. A schedule keeps its shape."""
    given, has = call.arguments, call.signature.parameters
    for name, value in _arguments(spec).items():
        if name in has:
            given[name] = _begun_at(given.get(name), value) if name in SCHEDULED else value
    if (layers := spec["command"]["changes"].get("net_arch")) and "policy_kwargs" in has:
        given["policy_kwargs"] = {**(given.get("policy_kwargs") or {}), "net_arch": layers}


def to_load(call: inspect.BoundArguments, spec: Spec) -> None:
    """`load` sets its further arguments on the model, before it builds the buffers."""
    has = inspect.signature(call.args[0]).parameters
    values = {k: v for k, v in _arguments(spec).items() if k not in (*SCHEDULED, "policy")}
    if "device" in values:
        call.arguments["device"] = values.pop("device")
    takes_any = any(each.kind == each.VAR_KEYWORD for each in has.values())
    values = {k: v for k, v in values.items() if k in has or takes_any}
    call.arguments["kwargs"] = {**call.arguments.get("kwargs", {}), **values}


def to_loaded(model: Any, spec: Spec) -> None:
    """Change the schedules, whose shape is known only now."""
    for name, value in spec["command"]["changes"].items():
        if name == "learning_rate":
            model.learning_rate = model.lr_schedule = _begun_at(model.lr_schedule, value)
        elif name in SCHEDULED and hasattr(model, name):
            setattr(model, name, value and _begun_at(getattr(model, name) or _flat, value))


def unmet(model: Any, spec: Spec) -> str:
    """Say which change is not in force; nothing if all are."""
    found, changes = settings_of(model), spec["command"]["changes"]
    wanted = {**changes, **{k: v for k, v in _arguments(spec).items() if k == "gamma"}}
    if "ent_coef_final" in changes:
        wanted.pop("ent_coef", None)
    if not (found["norm_obs"] or found["norm_reward"]):
        wanted.pop("norm_gamma", None)
    for name, value in wanted.items():
        if name not in _OUR_OWN.split() and not _is_same(found.get(name), value):
            return (
                f"{name} = {value} did not reach the run: its model has {found.get(name)}. The "
                "script sets it later, or it cannot be changed in this model."
            )
    return ""


def follows_its_rate(model: Any) -> bool:
    """Whether the optimiser's rate is one that the model's schedule can give."""
    optimiser = getattr(getattr(model, "actor", model.policy), "optimizer", None)
    rates = [model.lr_schedule(left / 100) for left in range(101)]
    groups = getattr(optimiser, "param_groups", None)
    return not groups or any(
        0.99 * min(rates) <= each["lr"] <= 1.01 * max(rates) for each in groups
    )


def _arguments(spec: Spec) -> dict[str, Any]:
    command = spec["command"]
    found = {**command["changes"], "seed": spec["seed"]}
    if "advantage_gamma" in found:
        found["gamma"] = found["advantage_gamma"]
    if command["device"]:
        found["device"] = command["device"].partition(":")[0]  # It sees only its own card.
    return found


def _begun_at(schedule: Any, first: float | None) -> Any:
    if first is None or not callable(schedule):
        return first
    factor = first / (size_of(schedule) or 1)
    return lambda left: factor * schedule(left)


def _flat(_: float) -> float:
    return 1.0


def _is_same(found: Any, wanted: Any) -> bool:
    if isinstance(found, (int, float)) and isinstance(wanted, (int, float)):
        return math.isclose(found, wanted, rel_tol=1e-6)
    return bool(found == wanted or (wanted == "auto" and found is not None))

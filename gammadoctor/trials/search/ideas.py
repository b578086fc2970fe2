"""The steps that a search can take from a configuration, in the order that its evidence suggests.

Each is worked out from the settings in force, the length of the run and its diagnosis.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.jobs.job import Arm
from gammadoctor.model.algorithms import Family
from gammadoctor.model.diagnosis import Diagnosis, Outcome
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import horizon_steps
from gammadoctor.trials import arms, catalogue, specs

NORMALISE, CATCH_UP = "normalise", "catch up"
TRUSTED = (NORMALISE, CATCH_UP)  # Other steps need these, so they are kept unless they hurt.
_GAMMAS = (0.5, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999)
_RATE_STEP = 3
_LARGE_KL = 0.03  # Of one update. Beyond it, a higher rate would only be clipped.
_FEW_ROLLOUTS = 40  # PPO moves its policy only so far after each.
_TARGET_UPDATES = 200  # In a run: enough for values to reach twice the usual horizon.
_STEADY_BATCH = 128  # For Q-learning at a high rate.
_HELD_STEPS = 32  # Of exploration noise, which a new rollout draws afresh.
_MAY_BE_ON_POLICY = (Family.POLICY_GRADIENT, Family.UNKNOWN)

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Idea:
    """A step.

    Attributes:
        changes: The main one first.
        opposite: The idea that, if it helps, rules this one out.
        is_urgent: The evidence points at it, so it does not wait for its turn.
    """

    name: str
    changes: Settings
    why: str
    opposite: str = "none"
    is_urgent: bool = False


# These tend to trail at first, and pay late.
SLOW = ("gamma up", "lambda up", "smaller updates", "longer rollouts", "explore", "explore longer")


def of(now: Settings, steps: int, offered: Sequence[Arm], seen: Diagnosis | None) -> list[Idea]:
    """List the ideas for a run of so many steps. One that its trainer lacks is dropped later."""
    known = catalogue.algorithm_named(now["algo"])
    family, length = known.family if known else Family.UNKNOWN, longest_episode(seen)
    is_stuck = seen is not None and seen.outcome == Outcome.STALLED
    updates = sorted(_of_updates(now, seen), key=lambda each: not each.is_urgent)
    usual = [
        *_of_gamma(now, length, is_off_policy=bool(known and known.off_policy)),
        *updates[:1],
        *(_of_rollouts(now, steps) if family in _MAY_BE_ON_POLICY else ()),
        *_of_exploration(now, family, seen, is_stuck),
        *_of_lambda(now),
        *updates[1:],
        *(_of_replay(now, steps, family) if known and known.off_policy else ()),
    ]
    normalise = Idea(
        "rescale" if family == Family.Q_LEARNING else NORMALISE,  # It depends far less on that.
        {"norm_reward": True, "norm_obs": True},
        "Networks learn best from rewards and inputs of about unit size.",
    )
    diagnosed = arms.best(arms.candidates(seen.fixes[:1], now)) if seen and seen.is_firm else []
    return [
        *(Idea(f"fix {a.name}", a.changes, "It was proposed for your run.") for a in offered),
        *(each for each in usual if each.name == CATCH_UP),
        normalise,
        *(
            Idea(f"fix {a.name}", a.changes, f"The best so far {seen.headline}")
            for a in diagnosed
            if seen
        ),
        *sorted(usual, key=lambda each: not each.is_urgent),
    ]


def in_one_stride(found: Sequence[Idea]) -> list[Idea]:
    """Join the two steps that a run with too few updates needs, for a budget that is too small."""
    by_name = {each.name: each for each in found}
    shorter, larger = by_name.get("shorter rollouts"), by_name.get("larger updates")
    if not (shorter and shorter.is_urgent and larger):
        return list(found)
    changes, why = {**larger.changes, **shorter.changes}, f"{shorter.why} {larger.why}"
    return [replace(e, changes=changes, why=why) if e is shorter else e for e in found]


def longest_episode(seen: Diagnosis | None) -> float | None:
    lengths = _values(seen, SignalName.EPISODE_LENGTH)
    return max(lengths, default=None)


def _of_gamma(now: Settings, length: float | None, is_off_policy: bool) -> Iterator[Idea]:
    gamma = now.get("gamma", catalogue.DEFAULTS["gamma"])
    horizon, lam = effective_horizon(gamma), now.get("gae_lambda")
    sees = f"γ {'looks' if 'gamma' in now else 'is assumed to look'} {horizon_steps(horizon)} ahead"
    longer = [g for g in _GAMMAS if effective_horizon(g) > 1.9 * horizon]
    if longer and not (length and horizon >= 2 * length):
        # From a short horizon to the usual one; from that, to where a whole episode counts alike.
        wanted = 100 if horizon < 50 else 5 * (length or 200)
        wanted = min(wanted, 5 * (length or wanted), 1000 if is_off_policy else wanted)
        higher = next((g for g in longer if effective_horizon(g) >= 0.99 * wanted), longer[-1])
        lasts = f", and episodes last up to {length:,.0f}" if length else ""
        yield Idea(
            "gamma up",
            {"gamma": higher, **({"gae_lambda": 0.98} if lam and lam < 0.98 < gamma else {})},
            f"{sees}{lasts}: what pays later may go unseen.",
            "gamma down",
        )
    if shorter := [g for g in _GAMMAS if effective_horizon(g) < horizon / 1.9]:
        yield Idea(
            "gamma down",
            {"gamma": shorter[-1]},
            f"{sees}. If actions pay sooner, the rest only adds noise.",
            "gamma up",
        )


def _of_lambda(now: Settings) -> Iterator[Idea]:
    if (lam := now.get("gae_lambda")) is None:
        return
    if lam > 0.8:
        why = "Advantages that lean more on the critic are less noisy."
        yield Idea("lambda down", {"gae_lambda": 0.9 if lam > 0.92 else 0.8}, why, "lambda up")
    if lam < 0.98:
        why = "Advantages that lean less on the critic credit later rewards."
        yield Idea("lambda up", {"gae_lambda": 0.95 if lam < 0.9 else 0.98}, why, "lambda down")


def _of_updates(now: Settings, seen: Diagnosis | None) -> Iterator[Idea]:
    if not (rate := now.get("learning_rate")):
        return
    moves = _values(seen, SignalName.KL)
    has_fallen = seen is not None and seen.outcome in (Outcome.COLLAPSED, Outcome.NON_FINITE)
    are_large = bool(moves) and np.median(moves) > _LARGE_KL
    if not are_large:
        why = "Larger updates may get further in these steps."
        yield Idea("larger updates", _rate(rate * _RATE_STEP), why, "smaller updates")
    why = "Smaller updates may settle higher."
    if has_fallen or are_large:
        why = "It lost what it had learned." if has_fallen else "Each update moves the policy far."
    urgent = bool(has_fallen or are_large)
    yield Idea("smaller updates", _rate(rate / _RATE_STEP), why, "larger updates", urgent)


def _of_rollouts(now: Settings, steps: int) -> Iterator[Idea]:
    if "n_steps" not in now or not steps:
        return
    length, rollouts = now["n_steps"], steps // specs.rollout(now)
    size = specs.rollout(now) // 4
    if length >= 64 and rollouts < 10 * _FEW_ROLLOUTS:
        batch = {"batch_size": size} if now.get("batch_size", 0) > size else {}
        yield Idea(
            "shorter rollouts",
            {"n_steps": length // 4, **batch},
            f"The run has only {rollouts} rollouts to learn from, one after another.",
            "longer rollouts",
            rollouts < _FEW_ROLLOUTS,
        )
    if rollouts >= 4 * _FEW_ROLLOUTS:
        why = "Longer rollouts see more of an episode, and give steadier updates."
        yield Idea("longer rollouts", {"n_steps": length * 4}, why, "shorter rollouts")


def _of_exploration(
    now: Settings, family: Family, seen: Diagnosis | None, is_stuck: bool
) -> Iterator[Idea]:
    is_continuous = bool(_values(seen, SignalName.STD)) or family == Family.SOFT_ACTOR_CRITIC
    if is_continuous and not now.get("use_sde"):
        is_short = family == Family.POLICY_GRADIENT and 0 < now.get("n_steps", 0) < _HELD_STEPS
        yield Idea(
            "explore",
            {"use_sde": True, "sde_sample_freq": _HELD_STEPS}
            | ({"n_steps": _HELD_STEPS} if is_short else {}),
            "Noise that is drawn afresh each step cancels out. Held a while, it reaches further.",
            is_urgent=is_stuck,
        )
    elif family == Family.DETERMINISTIC_ACTOR:
        std = now.get("action_noise_std") or 0.05
        why = "The actor explores only by the noise that is added to it."
        yield Idea("explore", {"action_noise_std": min(0.6, 4 * std)}, why, is_urgent=is_stuck)
    elif family in _MAY_BE_ON_POLICY and isinstance(bonus := now.get("ent_coef"), int | float):
        if bonus < 0.01:
            why = "An entropy bonus keeps it from settling too soon."
            yield Idea("explore", {"ent_coef": 0.01}, why, "settle", is_stuck)
        else:
            why = "The entropy bonus may keep it from settling."
            yield Idea("settle", {"ent_coef": round(bonus / 10, 6)}, why, "explore")
    if (share := now.get("exploration_fraction", 1)) < 0.3:
        why = f"It acts at random for only the first {share:.0%} of the run."
        yield Idea("explore longer", {"exploration_fraction": round(max(0.2, 3 * share), 2)}, why)


def _of_replay(now: Settings, steps: int, family: Family) -> Iterator[Idea]:
    layers = now.get("net_arch", [64, 64] if family == Family.Q_LEARNING else [256, 256])
    is_narrow = max(layers, default=256) < 256 and now.get("policy") != "CnnPolicy"
    wider = {"net_arch": [256] * len(layers)} if is_narrow else {}
    every, updates = now.get("train_freq"), now.get("gradient_steps", 0)
    is_sparing = isinstance(every, int) and 0 < updates < every * now.get("n_envs", 1)
    more = {"gradient_steps": 2 * updates} if is_sparing else {}
    interval, rate = now.get("target_update_interval", 0), now.get("learning_rate")
    if family == Family.Q_LEARNING and 0 < interval > steps / _TARGET_UPDATES * 2 > 0:
        quicker = _rate(max(rate, min(10 * rate, 1e-3))) if rate else {}
        steadier = (
            {"batch_size": _STEADY_BATCH}
            if now.get("batch_size", _STEADY_BATCH) < _STEADY_BATCH
            else {}
        )
        interval_now = {"target_update_interval": max(1, steps // _TARGET_UPDATES)}
        yield Idea(
            CATCH_UP if steps // interval < _TARGET_UPDATES / 10 else "faster target",
            {**interval_now, **quicker, **wider, **steadier, **more},
            f"The target network is renewed only every {interval:,} steps, and values look one "
            "step further each time. To follow a faster one, the network must fit faster too.",
        )
    if wider:
        yield Idea("wider network", wider, "A wider network fits more states' values at once.")
    if more:
        why = "It learns from each step that it has played less than once."
        yield Idea("more updates", more, why)


def _rate(rate: float) -> Settings:
    return {"learning_rate": float(f"{rate:.2g}")}


def _values(seen: Diagnosis | None, name: SignalName) -> list[float]:
    values = seen.signals[name].series.values if seen and name in seen.signals else np.empty(0)
    return [float(each) for each in values[np.isfinite(values)]]

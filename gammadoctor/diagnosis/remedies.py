"""Remedies that serve more than one cause, with their values worked out from the run."""

import math

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.settings import number
from gammadoctor.model.words import horizon_steps

LADDER = (0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999)


def round_figure(value: float) -> float:
    """The nearest of 1, 3, 10, 30 and so on."""
    power = round(2 * math.log10(value))
    return float(f"{3 if power % 2 else 1}e{power // 2}")


def rung_near(horizon: float) -> float:
    """The customary gamma whose horizon is nearest."""
    return min(LADDER, key=lambda gamma: abs(math.log(effective_horizon(gamma) / horizon)))


def gamma_for_episodes(length: float | None) -> float:
    """A tenth of the episode, kept between 20 and 100 steps, where most tuned gammas lie."""
    return rung_near(min(100, max(20, (length or 1000) / 10)))


def normalise_rewards() -> Remedy:
    return Remedy(
        "normalise_rewards",
        "Normalise the rewards",
        "The critic's targets come down to about 1, where it can reach them. The best policy stays "
        "the same unless the clip at 10 cuts rare, large rewards. Give the normaliser the agent's "
        "gamma, and save its statistics with the model.",
        {"norm_reward": True},
    )


def lower_learning_rate(case: Case) -> float:
    """A third of the rate, or the library's default if that is lower still."""
    rate = number(case.settings, "learning_rate") or case.usual_learning_rate
    return min(round_figure(max(rate, 1e-9) / 3), case.usual_learning_rate)


def slow_down(case: Case, reason: str) -> Remedy:
    changes = {"learning_rate": lower_learning_rate(case)}
    return Remedy("lower_learning_rate", "Lower the learning rate", reason, changes)


def move_gamma(old: float, new: float, reason: str) -> Remedy:
    before, after = (horizon_steps(effective_horizon(gamma)) for gamma in (old, new))
    return Remedy(
        "raise_gamma" if new > old else "lower_gamma",
        "Raise gamma" if new > old else "Lower gamma",
        f"{reason} The horizon goes from {before} to {after}. This is a hypothesis until a trial "
        "on raw return backs it.",
        {"gamma": new},
        changes_objective=True,
    )


def next_rung(gamma: float, up: bool) -> float | None:
    """The customary gamma with at least twice, or at most half, this one's horizon."""
    horizon = effective_horizon(gamma)
    if up:
        return next((g for g in LADDER if effective_horizon(g) >= 2 * horizon), None)
    return next((g for g in (0.99, 0.95, 0.9) if effective_horizon(g) <= horizon / 2), None)


def shrink_targets(gamma: float) -> list[Remedy]:
    """The next lower gamma, if there is one, for rewards that cannot be normalised."""
    lower = next_rung(gamma, up=False)
    reason = "If rewards must stay raw, this shrinks the targets."
    return [move_gamma(gamma, lower, reason)] if lower else []


def larger_batches(case: Case, reason: str) -> Remedy:
    batch = int(min(number(case.settings, "batch_size") or 64, 1e9))
    changes = {"batch_size": 4 * max(batch, 16)}
    if steps := case.known("n_steps"):
        changes["n_steps"] = 2 * int(min(steps, 1e9))
    return Remedy("larger_batches", "Use larger batches", reason, changes)


def more_exploration(case: Case, reason: str) -> Remedy:
    now = max(0.0, case.known("ent_coef") or 0.0)
    coefficient = max(0.01, round_figure(3 * now)) if now else 0.01
    return Remedy(
        "raise_entropy_bonus", "Raise the entropy bonus", reason, {"ent_coef": coefficient}
    )


def shape_rewards() -> Remedy:
    return Remedy(
        "shape_rewards",
        "Add a potential-based shaping reward",
        "Pay r + γΦ(s′) − Φ(s), where Φ is your estimate of progress, γ is the agent's, and Φ is 0 "
        "on termination but kept on truncation. In this form, shaping keeps the best policy.",
    )

"""Remedies that serve more than one cause, with their values worked out from the run."""

import math

from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.features import Features
from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.settings import number
from gammadoctor.model.words import horizon_steps

LADDER = (0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999)

_USUAL_KL_LIMIT = 0.03
_USUAL_ENTROPY_BONUS = 0.01


def round_figure(value: float) -> float:
    """Return the nearest of 1, 3, 10, 30 and so on."""
    power = round(2 * math.log10(value))
    return float(f"{3 if power % 2 else 1}e{power // 2}")


def rung_near(horizon: float) -> float:
    """Return the customary gamma whose horizon is nearest."""
    return min(LADDER, key=lambda gamma: abs(math.log(effective_horizon(gamma) / horizon)))


def next_rung(gamma: float, up: bool) -> float | None:
    """Return the customary gamma with at least twice, or at most half, this one's horizon."""
    horizon = effective_horizon(gamma)
    if up:
        return next((g for g in LADDER if effective_horizon(g) >= 2 * horizon), None)
    return next((g for g in (0.99, 0.95, 0.9) if effective_horizon(g) <= horizon / 2), None)


def gamma_for_episodes(length: float | None) -> float:
    """Look a tenth of the episode ahead, but 20 to 100 steps, where most tuned gammas lie."""
    return rung_near(min(100, max(20, (length or 1000) / 10)))


def move_gamma(old: float, new: float, reason: str) -> Remedy:
    before, after = (horizon_steps(effective_horizon(gamma)) for gamma in (old, new))
    return Remedy(
        "raise_gamma" if new > old else "lower_gamma",
        "Raise gamma" if new > old else "Lower gamma",
        f"{reason} The horizon goes from {before} to {after}. This is a hypothesis until a trial "
        "on raw return backs it.",
        [Change("gamma", Way.UP if new > old else Way.DOWN, new)],
        changes_objective=True,
    )


def lower_gamma(gamma: float, reason: str) -> list[Remedy]:
    """Step down to the next lower gamma, if there is one."""
    lower = next_rung(gamma, up=False)
    return [move_gamma(gamma, lower, reason)] if lower else []


def shrink_targets(gamma: float) -> list[Remedy]:
    return lower_gamma(gamma, "If rewards must stay raw, this shrinks the targets.")


def lower_lambda(reason: str) -> Remedy:
    return Remedy(
        "lower_lambda", "Keep gamma and lower λ", reason, [Change("gae_lambda", Way.DOWN, 0.9)]
    )


def normalise_rewards() -> Remedy:
    return Remedy(
        "normalise_rewards",
        "Normalise the rewards",
        "The critic's targets come down to about 1, where it can reach them. The best policy stays "
        "the same, unless a clip cuts rare, large rewards.",
        [Change("norm_reward", Way.TO, True)],
    )


def normalise_observations() -> Remedy:
    return Remedy(
        "normalise_observations",
        "Normalise the observations",
        "Every input then has about the same size. Save the normaliser's statistics with the "
        "model, and use them whenever it acts.",
        [Change("norm_obs", Way.TO, True)],
    )


def slower_rate(run: Features) -> Change:
    """Take a third of the rate, or the library's default if that is lower still."""
    rate = number(run.settings, "learning_rate") or run.usual_learning_rate
    lower = min(round_figure(max(rate, 1e-9) / 3), run.usual_learning_rate)
    return Change("learning_rate", Way.DOWN, lower)


def tighter_kl(run: Features) -> Change:
    """Halve the KL target. A run whose KL was too high has none, or a higher one."""
    now = number(run.settings, "target_kl")
    limit = min(_USUAL_KL_LIMIT, now / 2) if now and now > 0 else _USUAL_KL_LIMIT
    return Change("target_kl", Way.DOWN, limit, if_unsaved=not run.rate_is_adaptive)


def slow_down(run: Features, reason: str) -> Remedy:
    """Lower whichever setting decides the size of a step."""
    if run.rate_is_adaptive or "learning_rate" not in run.algorithm.settings:
        reason += " Here the KL target sets the size of a step, and the learning rate does not."
        title, change, how = "Lower the KL target", tighter_kl(run), "to half its value"
        return Remedy("lower_kl_target", title, reason, [change], in_words=how)
    title, how = "Lower the learning rate", "to a third of its value"
    return Remedy("lower_learning_rate", title, reason, [slower_rate(run)], in_words=how)


def larger_batches(run: Features, reason: str) -> list[Remedy]:
    """Make a saved batch size four times as large, if a rollout is known to hold that much."""
    batch = 4 * int(min(run.known("batch_size") or 0, 1e9))
    if run.algorithm.off_policy:
        room = run.known("buffer_size") or math.inf
    else:
        steps = run.known("n_steps") or 0
        room = run.known("buffer_size") or steps * (run.known("n_envs") or 1)
    fits = batch > 0 and batch <= room and (run.algorithm.off_policy or room % batch == 0)
    change = Change("batch_size", Way.UP, batch)
    return [Remedy("larger_batches", "Use larger batches", reason, [change])] if fits else []


def more_exploration(run: Features, reason: str) -> list[Remedy]:
    """Raise the entropy bonus of a policy whose randomness is logged, so that it can be judged."""
    if run.randomness is None:
        return []
    now = max(0.0, number(run.settings, "ent_coef") or 0, run.entropy_coefficient or 0)
    bonus = max(_USUAL_ENTROPY_BONUS, round_figure(3 * now) if now else 0)
    if run.entropy_coefficient is None and "ent_coef" in run.settings:
        reason += " If yours is above the library's default already, triple it instead."
    change = Change("ent_coef", Way.UP, bonus, if_unsaved="ent_coef" in run.settings)
    how = "to three times its value, or to 0.01 if it is 0"
    return [
        Remedy("raise_entropy_bonus", "Raise the entropy bonus", reason, [change], in_words=how)
    ]


def shape_rewards() -> Remedy:
    return Remedy(
        "shape_rewards",
        "Add a potential-based shaping reward",
        "Pay r + γΦ(s′) − Φ(s), where Φ is your estimate of progress, γ is the agent's, and Φ is 0 "
        "on termination but kept on truncation. In this form, shaping keeps the best policy.",
    )

"""What a probe can conclude. A random policy shows the first scale and the sparsity of rewards;
it cannot show the trained scale, or the right gamma."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.causes import (
    horizon_too_long,
    horizon_too_short,
    no_signal,
    reward_scale,
)
from gammadoctor.diagnosis.probe.measures import CLIP, SPARSE, AtGamma, Rewards
from gammadoctor.diagnosis.probe.ranking import Misranking
from gammadoctor.discount.horizon import effective_horizon, least_gamma, return_bound
from gammadoctor.model.diagnosis import Finding, Severity
from gammadoctor.model.words import figure, horizon_steps, literal

# Acrobot, at 84, trains well on raw rewards; Pendulum, at 398, does not.
LARGE_TARGETS, NOTABLE_TARGETS = 200.0, 30.0
LOST_WEIGHT, KEPT_WEIGHT = 0.01, 0.1
LARGE_OBSERVATIONS = 50.0
LEAST_EPISODES = 3

Found = tuple[Finding, list[Remedy]] | None


@dataclass(frozen=True)
class Facts:
    """The random policy's rewards at one gamma, and what the other policies add."""

    rewards: Rewards
    now: AtGamma
    others: Sequence[Rewards]
    misrankings: Sequence[Misranking]

    @property
    def gamma(self) -> float:
        return self.now.gamma

    @property
    def longest(self) -> int:
        return int(self.rewards.episodes.lengths.max())

    @property
    def featureless(self) -> bool:
        """Every step pays the same, and no episode ended sooner than another."""
        rewards, episodes = self.rewards, self.rewards.episodes
        ended_alike = not episodes.terminated.any() or (
            len(episodes) > 1 and not np.ptp(episodes.lengths)
        )
        return rewards.least == rewards.greatest and (rewards.usual == 0 or ended_alike)

    def finding(
        self, name: str, title: str, evidence: str, why: str, alarm: bool = True, alike: str = ""
    ) -> Finding:
        return Finding(
            name,
            title,
            Severity.WARNING if alarm else Severity.OK,
            (0, self.longest),
            evidence,
            why,
            alike,
        )


def _no_signal(facts: Facts) -> Found:
    if not facts.featureless:
        return None
    rewards, cause = facts.rewards, no_signal.CAUSE
    evidence = (
        f"Every step of {len(rewards.episodes):,} random episodes paid {figure(rewards.usual)}, so "
        "nothing tells a good action from a bad one."
    )
    fixes = [
        Remedy(
            "raise_entropy_bonus",
            "Raise the entropy bonus",
            "It has to stumble on the reward before it can learn.",
            [Change("ent_coef", Way.UP, 0.01, if_unsaved=True)],
        ),
        remedies.shape_rewards(),
    ]
    if (gamma := remedies.rung_near(facts.longest)) > facts.gamma:
        fixes.append(
            remedies.move_gamma(
                facts.gamma, gamma, "Once found, a late reward needs a high gamma to count."
            )
        )
    alike = (
        "A reward that is merely rare may show with more episodes, and training plays thousands."
    )
    return facts.finding(cause.id, cause.title, evidence, cause.why, alike=alike), fixes


def _time_limit(facts: Facts) -> Found:
    episodes = facts.rewards.episodes
    length = facts.longest
    at_the_limit = (episodes.lengths == length) & episodes.terminated
    # Some may fail sooner, but a real ending does not fall on one late step time after time.
    if (
        at_the_limit.sum() < max(LEAST_EPISODES, len(episodes) / 2)
        or length < 10
        or episodes.truncated.any()
    ):
        return None
    if not at_the_limit.all() and (length < 50 or (episodes.lengths == length - 1).any()):
        return None
    pay = float(facts.rewards.values.mean())
    which = (
        "Every episode terminates"
        if at_the_limit.all()
        else f"{at_the_limit.sum()} of {len(episodes)} episodes terminate"
    )
    evidence = (
        f"{which} at the same step, {length:,}. If that is a time limit, the start is worth "
        f"{figure(return_bound(facts.gamma, pay))}, not "
        f"{figure(return_bound(facts.gamma, pay, length))}."
    )
    why = (
        "A learner takes termination to mean that nothing follows, so like states get unlike "
        "values, by a clock that it cannot see."
    )
    alike = "If the task really ends there, keep it, and put the time left into the observation."
    remedy = Remedy(
        "report_truncation",
        "Report the time limit as truncated",
        "Return terminated=False and truncated=True, or leave it to Gymnasium's TimeLimit wrapper.",
    )
    return facts.finding(
        "time_limit_as_termination",
        "Time limit reported as termination",
        evidence,
        why,
        alike=alike,
    ), [remedy]


def _reward_scale(facts: Facts) -> Found:
    now, cause = facts.now, reward_scale.CAUSE
    if now.target_rms < LARGE_TARGETS:
        return None
    evidence = (
        f"At γ {literal(facts.gamma)} the critic's targets have a size (RMS) of "
        f"{figure(now.target_rms)}. "
        f"Beyond about {LARGE_TARGETS:g}, a fresh network cannot reach them."
    )
    fixes = [remedies.normalise_rewards()]
    dense = facts.rewards.density > SPARSE and facts.rewards.delay is None and not facts.featureless
    if dense:
        fixes += remedies.shrink_targets(facts.gamma)
    alike = (
        "A std above the mean of the return says nothing of its size. A trained policy's returns "
        "may be larger or smaller."
    )
    return facts.finding(cause.id, cause.title, evidence, cause.why, alike=alike), fixes


def _horizon_too_short(facts: Facts) -> Found:
    gamma, cause = facts.gamma, horizon_too_short.CAUSE
    delay = max((each.delay for each in (facts.rewards, *facts.others) if each.delay), default=0)
    wrong = [each for each in facts.misrankings if each.clear and each.low <= gamma < each.high]
    if wrong:
        worst = max(wrong, key=lambda each: each.high)
        needed = 1 - (1 - worst.high) / 2
        evidence = (
            f"At γ {literal(gamma)} the objective prefers {worst.preferred} to {worst.better}, "
            "whose "
            f"true return is higher. That holds up to γ {worst.high:.5g}."
        )
    elif delay and gamma**delay < LOST_WEIGHT:
        needed = least_gamma(delay, KEPT_WEIGHT)
        evidence = (
            f"The first reward comes about {delay:,.0f} steps after the start, where at γ "
            f"{literal(gamma)} its weight is {figure(gamma**delay)}. Keeping {KEPT_WEIGHT:.0%} "
            f"needs γ {needed:.5g}."
        )
    else:
        return None
    higher = next((rung for rung in remedies.LADDER if rung >= needed), needed)
    fixes = [
        remedies.move_gamma(gamma, higher, "The later reward then counts."),
        remedies.shape_rewards(),
    ]
    alike = "A trained policy may reach the reward sooner than a random one."
    return facts.finding(cause.id, cause.title, evidence, cause.why, alike=alike), fixes


def _horizon_too_long(facts: Facts) -> Found:
    rewards, horizon, cause = facts.rewards, effective_horizon(facts.gamma), horizon_too_long.CAUSE
    endless = not rewards.episodes.terminated.any()
    if (
        horizon < 1000
        or not endless
        or facts.featureless
        or rewards.delay is not None
        or rewards.density < 0.5
    ):
        return None
    lower = remedies.gamma_for_episodes(facts.longest)
    if any(each.clear and each.high > lower for each in facts.misrankings):
        return None
    evidence = (
        f"Rewards come at {rewards.density:.0%} of steps and no episode ends by itself, yet γ "
        f"{literal(facts.gamma)} sums over {horizon_steps(horizon)}."
    )
    if facts.gamma == 1:
        evidence += " The return of a task that never ends then has no bound."
    fixes = [remedies.move_gamma(facts.gamma, lower, "Shorter sums are far less noisy.")]
    return facts.finding(
        cause.id,
        cause.title,
        evidence,
        cause.why,
        alike="Some dense tasks do need a long horizon: Swimmer is tuned at 0.9999.",
    ), fixes


def _clip_bites(facts: Facts) -> Found:
    clipped = facts.now.clipped
    if clipped is None or facts.featureless:
        return None
    evidence = f"A normaliser would clip {facts.now.clipped_share:.2%} of rewards to ±{CLIP:g}"
    merges = clipped[1] > 1.5 * clipped[0]
    evidence += (
        f", making {figure(clipped[0])} and {figure(clipped[1])} the same." if merges else "."
    )
    why = (
        "Clipping changes the objective. If you normalise, "
        f"clip_reward={np.ceil(clipped[1] / facts.now.divisor):g} keeps these whole."
    )
    return facts.finding(
        "clip_changes_rewards", "Clipping would cut rewards", evidence, why, alarm=False
    ), []


def _observation_scale(facts: Facts) -> Found:
    mean, spread, *_ = facts.rewards.episodes.observations
    sizes = np.hypot(mean, spread)
    # A single number may be a state's index.
    if len(sizes) < 2 or sizes.max() < LARGE_OBSERVATIONS:
        return None
    evidence = f"Observation {int(sizes.argmax())} has a typical size of {figure(sizes.max())}."
    why = (
        "Inputs this large saturate a network's first layer. Unless they are pixels or indices, "
        "set norm_obs."
    )
    return facts.finding("observation_scale", "Large observations", evidence, why, alarm=False), []


# No signal outranks scale: nothing that is done to a constant reward can help.
RULES: tuple[Callable[[Facts], Found], ...] = (
    _no_signal,
    _horizon_too_short,
    _reward_scale,
    _horizon_too_long,
    _time_limit,
    _clip_bites,
    _observation_scale,
)

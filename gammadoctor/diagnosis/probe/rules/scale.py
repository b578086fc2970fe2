"""Whether a critic can reach the returns. Random play shows only their first scale."""

import math

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.causes import horizon_too_long, reward_scale
from gammadoctor.diagnosis.probe.facts import Facts, Found, Outcome, rule
from gammadoctor.diagnosis.probe.measures import CLIP, SPARSE
from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.words import figure, horizon_steps, literal

# Acrobot, at 84, trains well on raw rewards; Pendulum, at 398, does not.
LARGE_TARGETS, NOTABLE_TARGETS = 200.0, 30.0


@rule("oversized returns")
def large_targets(facts: Facts) -> Outcome:
    now, rewards = facts.now, facts.play.random
    if now.target_rms >= LARGE_TARGETS and not facts.is_on("norm_reward"):
        evidence = (
            f"At γ {literal(facts.gamma)} the critic's targets have a size (RMS) of "
            f"{figure(now.target_rms)}. Beyond about {LARGE_TARGETS:g}, a fresh network cannot "
            "reach them."
        )
        fixes = [remedies.normalise_rewards()]
        if rewards.density > SPARSE and rewards.delay is None and not facts.play.is_featureless:
            fixes += [
                each
                for each in remedies.shrink_targets(facts.gamma)
                if _is_allowed(facts, float(str(each.changes[0].value)))
            ]
        alike = (
            "A std above the mean of the return says nothing of its size. A trained policy's "
            "returns may be larger or smaller."
        )
        # Q-learners and SAC fit their critics apart from the actor, and cope with far more.
        is_alarm = (
            not (facts.algorithm and facts.algorithm.off_policy)
            or now.target_rms >= 10 * LARGE_TARGETS
        )
        yield Found.of(reward_scale.CAUSE, evidence, alike, fixes, is_alarm)
    if now.clipped and now.clipped_share <= SPARSE and not facts.play.is_featureless:
        least, greatest = now.clipped
        evidence = f"A normaliser would clip {now.clipped_share:.2%} of rewards to ±{CLIP:g}"
        merges = greatest > 1.5 * least
        evidence += f", making {figure(least)} and {figure(greatest)} the same." if merges else "."
        why = (
            "Clipping changes the objective. If you normalise, "
            f"clip_reward={math.ceil(greatest / now.divisor):g} keeps these whole."
        )
        yield Found.note("clip_changes_rewards", "Clipping would cut rewards", evidence, why)


@rule("a return with no bound")
def too_long(facts: Facts) -> Outcome:
    play, rewards, horizon = facts.play, facts.play.random, effective_horizon(facts.gamma)
    if horizon < 999 or rewards.episodes.terminated.any() or play.is_featureless:
        return
    lower = remedies.gamma_for_episodes(play.longest)
    if rewards.delay is not None or rewards.density < 0.5 or not _is_allowed(facts, lower):
        return
    evidence = (
        f"Rewards come at {rewards.density:.0%} of steps and no episode ends by itself, yet γ "
        f"{literal(facts.gamma)} sums over {horizon_steps(horizon)}."
    )
    if facts.gamma == 1:
        evidence += " The return of a task that never ends then has no bound."
    fixes = [remedies.move_gamma(facts.gamma, lower, "Shorter sums are far less noisy.")]
    alike = "Some dense tasks do need a long horizon: Swimmer is tuned at 0.9999."
    if facts.gamma == 1:
        yield Found.of(horizon_too_long.CAUSE, evidence, alike, fixes)
    else:
        why = f"Shorter sums are far less noisy, so include γ {literal(lower)} in a sweep. {alike}"
        yield Found.note("horizon_too_long", "Gamma may be needlessly high", evidence, why)


def _is_allowed(facts: Facts, gamma: float) -> bool:
    low = facts.play.gamma_range.low
    return low is None or gamma >= low.gamma

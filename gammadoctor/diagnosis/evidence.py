"""The one table of evidence: which symptoms speak for each cause, and which against it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from gammadoctor.diagnosis.progress import Standing
from gammadoctor.diagnosis.symptom import Examination, Observation, Symptom
from gammadoctor.diagnosis.symptoms import (
    critic,
    episodes,
    extent,
    horizon,
    numbers,
    policy,
    returns,
    task,
    updates,
)


class Strength(IntEnum):
    """How firmly evidence points to a cause."""

    POSSIBLE = 1
    LIKELY = 2
    STRONG = 3
    CERTAIN = 4


@dataclass(frozen=True)
class Rule:
    """One row: in a run of such a standing, these symptoms together point to this cause.

    Attributes:
        supporting: Each that shows makes the evidence one step firmer, up to STRONG.
        contradicting: Any that shows voids the rule.
        critical: It ruins the run even if the return has yet to show it.
    """

    cause: str
    standings: frozenset[Standing]
    strength: Strength
    required: Sequence[Symptom]
    supporting: Sequence[Symptom] = ()
    contradicting: Sequence[Symptom] = ()
    critical: bool = False


@dataclass(frozen=True)
class Match:
    """A rule that holds in one run, with what was seen, the leading symptom first."""

    rule: Rule
    strength: Strength
    seen: tuple[Observation, ...]

    @property
    def began(self) -> int:
        """The leading symptom's onset, unless a setting was at fault from the outset."""
        earliest = min(each.began for each in self.seen)
        return earliest if earliest < 0 else self.seen[0].began


POSSIBLE, LIKELY, STRONG, CERTAIN = Strength

ANY = frozenset(Standing)
BROKE = frozenset({Standing.BROKE})
STALLED = frozenset({Standing.STALLED})
SHORT = frozenset({Standing.SHORT})
UNJUDGED = frozenset({Standing.UNJUDGED})
HOLDING = frozenset({Standing.HOLDING})
CREEPING = frozenset({Standing.CREEPING})
CAPPED = frozenset({Standing.CAPPED})
FAILED = STALLED | {Standing.COLLAPSED}
WEAK = CREEPING | CAPPED
LEARNED = WEAK | {Standing.LEARNED}
NOT_LEARNED = ANY - LEARNED

# Of two causes with equally firm evidence and the same onset, the earlier here is named.
# fmt: off
RULES = (
    Rule("episodes_end_at_once", STALLED | SHORT, CERTAIN,
         required=[episodes.episodes_end_at_once], contradicting=[task.mostly_succeeds]),

    Rule("not_updating", NOT_LEARNED | WEAK, CERTAIN, required=[updates.rate_is_nil],
         supporting=[policy.randomness_is_constant, updates.kl_is_nil]),
    Rule("not_updating", NOT_LEARNED, STRONG, required=[updates.never_updates]),
    Rule("not_updating", STALLED, LIKELY, required=[updates.no_gradient],
         contradicting=[task.groups_are_tied, returns.flat_return]),
    Rule("not_updating", NOT_LEARNED - HOLDING, LIKELY,
         required=[updates.kl_is_nil, policy.randomness_is_constant]),

    Rule("action_scale", FAILED | SHORT | WEAK, STRONG, required=[task.bounds_are_off]),
    Rule("action_scale", LEARNED, LIKELY, required=[task.actions_are_spread_wide]),
    Rule("observation_scale", FAILED | SHORT | WEAK, STRONG, required=[task.inputs_are_huge]),
    Rule("observation_scale", STALLED, POSSIBLE, required=[task.inputs_are_tiny]),
    Rule("observation_scale", ANY, STRONG, required=[critic.huge_first_values],
         contradicting=[task.inputs_are_normalised]),

    Rule("task_changed", FAILED | HOLDING, CERTAIN, required=[task.jumps_at_a_break],
         supporting=[policy.temperature_was_reset], contradicting=[updates.kl_jumps]),
    Rule("task_changed", FAILED, LIKELY, required=[task.mirrors_an_opponent]),
    Rule("task_changed", FAILED, POSSIBLE, required=[task.others_learn],
         contradicting=[extent.little_training]),

    Rule("reward_terms", FAILED | WEAK, LIKELY, required=[task.goal_is_unpaid],
         supporting=[task.penalties_outweigh], contradicting=[task.mostly_succeeds]),
    # After a collapse, penalties outweigh the rest whatever caused it.
    Rule("reward_terms", STALLED, LIKELY, required=[task.penalties_outweigh],
         supporting=[returns.flat_return],
         contradicting=[extent.little_training, returns.rise_has_begun]),
    Rule("reward_terms", LEARNED, LIKELY, required=[task.goal_is_unpaid, task.penalties_outweigh],
         contradicting=[task.mostly_succeeds]),

    Rule("reward_misaligned", LEARNED | FAILED, STRONG, required=[task.success_falls_alone]),
    Rule("reward_misaligned", LEARNED, LIKELY, required=[task.ending_pays],
         contradicting=[task.mostly_succeeds]),

    Rule("temperature_runaway", NOT_LEARNED, STRONG, required=[policy.temperature_runs_away]),
    Rule("temperature_runaway", LEARNED, STRONG,
         required=[policy.temperature_runs_away, critic.error_runs_away]),

    Rule("critic_divergence", UNJUDGED, POSSIBLE, required=[critic.error_runs_away]),
    Rule("critic_divergence", NOT_LEARNED - UNJUDGED, STRONG, required=[critic.error_runs_away],
         critical=True),
    Rule("critic_divergence", LEARNED, STRONG, required=[critic.error_runs_away]),
    Rule("critic_divergence", FAILED, STRONG, required=[critic.values_run_away], critical=True),

    Rule("update_too_large", ANY, STRONG, required=[updates.kl_ends_ruinous],
         supporting=[updates.rate_is_high], critical=True),
    Rule("update_too_large", FAILED | BROKE, STRONG, required=[updates.kl_jumps],
         supporting=[updates.rate_is_high]),
    Rule("update_too_large", FAILED | BROKE, LIKELY, required=[updates.kl_is_high],
         supporting=[updates.rate_is_high]),
    Rule("update_too_large", ANY, STRONG, required=[updates.kl_is_high, updates.rate_is_high]),
    Rule("update_too_large", ANY - SHORT, LIKELY, required=[updates.kl_is_very_high]),
    Rule("update_too_large", FAILED | BROKE, STRONG,
         required=[updates.rate_is_high, policy.randomness_is_spent],
         contradicting=[updates.kl_is_calm, policy.bonus_is_negative]),
    Rule("update_too_large", FAILED, POSSIBLE, required=[updates.rate_is_high],
         contradicting=[updates.kl_is_calm]),

    Rule("reward_scale", NOT_LEARNED | CREEPING, STRONG,
         required=[critic.large_error, critic.fit_is_pinned], supporting=[updates.rarely_clipped],
         contradicting=[task.rewards_are_normalised]),
    Rule("reward_scale", LEARNED, STRONG,
         required=[critic.large_error, critic.fit_is_pinned, updates.rarely_clipped],
         contradicting=[task.rewards_are_normalised, policy.randomness_is_spent]),
    Rule("reward_scale", LEARNED, STRONG, required=[critic.huge_error, critic.fit_is_pinned],
         contradicting=[task.rewards_are_normalised, policy.randomness_is_spent]),
    Rule("reward_scale", FAILED | CREEPING, STRONG, required=[critic.capped_error],
         supporting=[critic.fit_is_poor], contradicting=[critic.fit_is_good]),
    Rule("reward_scale", FAILED, POSSIBLE, required=[critic.huge_error],
         contradicting=[task.rewards_are_normalised, critic.fit_is_good]),

    Rule("outlier_batches", ANY, STRONG, required=[critic.error_spikes]),
    Rule("outlier_batches", FAILED, LIKELY, required=[updates.gradient_spikes]),

    Rule("entropy_collapse", FAILED | CAPPED, STRONG, required=[policy.spent_early],
         supporting=[policy.bonus_is_negative]),
    # With nothing to learn from, a policy also drifts to one action in the end.
    Rule("entropy_collapse", FAILED | BROKE, LIKELY, required=[policy.randomness_is_spent],
         supporting=[policy.bonus_is_negative], contradicting=[returns.flat_return]),
    Rule("entropy_collapse", ANY - HOLDING, STRONG,
         required=[policy.randomness_is_spent, updates.kl_is_very_high],
         supporting=[policy.bonus_is_negative]),

    Rule("entropy_too_high", ANY, STRONG, required=[policy.std_exploded],
         supporting=[policy.bonus_is_large]),
    Rule("entropy_too_high", FAILED | BROKE, LIKELY, required=[policy.std_grew],
         supporting=[policy.bonus_is_large]),
    Rule("entropy_too_high", FAILED | LEARNED, STRONG,
         required=[policy.still_random, policy.bonus_is_large],
         contradicting=[task.mostly_succeeds]),
    Rule("entropy_too_high", FAILED, LIKELY, required=[policy.temperature_is_hot]),
    Rule("entropy_too_high", STALLED, LIKELY, required=[policy.acts_at_random],
         contradicting=[extent.little_training, extent.early_in_plan]),

    Rule("numerical", ANY, CERTAIN, required=[numbers.loss_blows_up], critical=True),
    Rule("numerical", BROKE, STRONG, required=[numbers.ends_non_finite], critical=True),
    Rule("numerical", ANY, POSSIBLE, required=[numbers.passing_nan]),

    Rule("no_episode_ends", ANY - LEARNED, LIKELY, required=[episodes.no_return_logged]),
    Rule("no_episode_ends", ANY, LIKELY, required=[episodes.returns_stop]),
    Rule("no_episode_ends", ANY, LIKELY, required=[episodes.completions_are_capped]),

    Rule("no_signal", NOT_LEARNED, LIKELY, required=[task.groups_are_tied]),
    Rule("no_signal", STALLED | HOLDING, LIKELY, required=[returns.flat_return]),
    Rule("no_signal", STALLED, POSSIBLE, required=[returns.on_its_floor]),

    Rule("horizon_too_short", FAILED, STRONG,
         required=[horizon.episodes_outlast_horizon, returns.steady_decline, updates.kl_is_calm],
         supporting=[critic.fit_is_good],
         contradicting=[policy.bonus_is_negative, policy.bonus_is_large, policy.still_random]),
    Rule("horizon_too_short", FAILED | WEAK, LIKELY, required=[horizon.horizon_is_tiny],
         supporting=[critic.fit_is_good], contradicting=[task.mostly_succeeds]),
    Rule("horizon_too_short", FAILED, POSSIBLE,
         required=[horizon.horizon_is_short],
         contradicting=[extent.little_training, returns.rise_has_begun, critic.large_error,
                        critic.fit_is_pinned]),
    Rule("horizon_too_short", LEARNED, POSSIBLE,
         required=[horizon.horizon_is_short, returns.levelled_off, episodes.episodes_still_fail],
         contradicting=[task.mostly_succeeds]),
    Rule("horizon_too_short", LEARNED, POSSIBLE,
         required=[horizon.horizon_is_tiny, returns.levelled_off, critic.fit_is_poor],
         contradicting=[task.mostly_succeeds]),

    Rule("horizon_too_long", FAILED | CREEPING, LIKELY,
         required=[critic.fit_is_poor, horizon.horizon_is_long],
         supporting=[horizon.lambda_is_high],
         contradicting=[critic.large_error, returns.flat_return, returns.steady_decline]),
    Rule("horizon_too_long", FAILED | CREEPING, LIKELY,
         required=[horizon.horizon_is_long, horizon.lambda_is_high],
         contradicting=[critic.large_error, returns.flat_return, extent.little_training]),
    Rule("horizon_too_long", FAILED, POSSIBLE,
         required=[critic.values_drift, horizon.horizon_is_long],
         contradicting=[extent.little_training, returns.flat_return]),

    Rule("update_too_small", STALLED | WEAK | SHORT, LIKELY,
         required=[updates.kl_is_tiny, updates.rate_is_low], supporting=[policy.still_random],
         contradicting=[policy.randomness_is_spent, critic.large_error]),
    Rule("update_too_small", LEARNED, LIKELY,
         required=[updates.kl_is_tiny, updates.rate_is_low, returns.rise_has_begun],
         contradicting=[policy.randomness_is_spent, critic.large_error, returns.levelled_off]),
    Rule("update_too_small", STALLED, POSSIBLE, required=[updates.kl_is_tiny, policy.still_random],
         contradicting=[critic.large_error, critic.capped_error, returns.flat_return]),
    Rule("update_too_small", STALLED, POSSIBLE, required=[policy.choices_never_change],
         contradicting=[critic.large_error, returns.flat_return, extent.little_training]),

    Rule("critic_not_fitting", FAILED, POSSIBLE, required=[critic.fit_is_pinned, critic.fair_error],
         contradicting=[returns.flat_return, returns.steady_decline]),

    Rule("evaluation_gap", LEARNED | HOLDING, LIKELY, required=[episodes.evaluation_trails]),

    Rule("unstable", LEARNED | FAILED, POSSIBLE, required=[returns.repeated_falls]),

    Rule("local_optimum", LEARNED, POSSIBLE,
         required=[returns.trails_a_sibling, returns.levelled_off]),
    Rule("local_optimum", STALLED, POSSIBLE, required=[returns.trails_a_sibling],
         contradicting=[returns.rise_has_begun, returns.ends_lower]),
    Rule("local_optimum", LEARNED, POSSIBLE, required=[returns.far_from_published],
         contradicting=[extent.little_training, extent.early_in_plan]),

    Rule("needs_more_steps", SHORT, POSSIBLE, required=[extent.little_training]),
    *(
        Rule("needs_more_steps", STALLED, POSSIBLE, required=[sign],
             contradicting=[extent.long_run, returns.ends_lower])
        for sign in (extent.little_training, extent.still_exploring)
    ),
    Rule("needs_more_steps", STALLED, POSSIBLE, required=[returns.rise_has_begun],
         contradicting=[returns.ends_lower]),
    Rule("needs_more_steps", STALLED, POSSIBLE, required=[returns.ends_higher]),
    Rule("needs_more_steps", STALLED, POSSIBLE, required=[extent.early_in_plan],
         contradicting=[returns.steady_decline]),
    Rule("needs_more_steps", STALLED, POSSIBLE, required=[policy.barely_narrowed],
         contradicting=[returns.ends_lower]),
)
# fmt: on

_BY_STANDING = {each: [rule for rule in RULES if each in rule.standings] for each in Standing}


def matches(examination: Examination) -> dict[str, Match]:
    """Find, for each cause, the firmest of its rules that holds."""
    found: dict[str, Match] = {}
    for match in _each_match(examination):
        earlier = found.get(match.rule.cause)
        if earlier is None or match.strength > earlier.strength:
            found[match.rule.cause] = match
    return found


def _each_match(examination: Examination) -> Iterator[Match]:
    for rule in _BY_STANDING[examination.features.standing]:
        if all(map(examination.__getitem__, rule.required)):
            if examination.first(*rule.contradicting):
                continue
            seen = tuple(filter(None, (examination[s] for s in (*rule.required, *rule.supporting))))
            firmer = min(rule.strength + len(seen) - len(rule.required), STRONG)
            yield Match(rule, Strength(max(rule.strength, firmer)), seen)

"""Faults in how episodes end."""

from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.diagnosis.causes import episodes_end_at_once, no_episode_ends
from gammadoctor.diagnosis.probe.facts import (
    LEAST_EPISODES,
    Facts,
    Found,
    Outcome,
    Unchecked,
    rule,
)
from gammadoctor.diagnosis.probe.rules import signal
from gammadoctor.diagnosis.symptoms.episodes import AT_ONCE
from gammadoctor.discount.horizon import return_bound
from gammadoctor.model.words import figure

# Of each policy's episodes. In Blackjack, a quarter of those that always hit last longer.
NEARLY_ALL = 0.9
# Steps. An episode that is cut sooner may only be a long one.
ENDLESS = 5000


@rule("episodes that end at once")
def at_once(facts: Facts) -> Outcome:
    played = facts.recording.played
    if not all(((e.lengths < AT_ONCE) & ~e.cut).mean() >= NEARLY_ALL for e in played):
        return
    count = sum(map(len, played))
    evidence = f"Of {count:,} episodes, nearly all ended within two steps, whatever the policy."
    # Only in a bandit do actions decide the reward and yet lead nowhere.
    if signal.changes_rewards(facts.play) and signal.changes_observations(facts.play) is False:
        why = (
            "That is right for a task of one decision, as this seems to be. Gamma then plays no "
            "part."
        )
        yield Found.note("episodes_end_at_once", "Episodes are one decision long", evidence, why)
    else:
        alike = "A task of one decision, such as a bandit, has such episodes by design."
        yield Found.of(episodes_end_at_once.CAUSE, evidence, alike, [episodes_end_at_once.MEND])


@rule("episodes that never end")
def never(facts: Facts) -> Outcome:
    played = facts.recording.played
    endless = [each for each in played if each.cut.all() and each.lengths.max() >= ENDLESS]
    if all(each.cut.all() for each in played):
        if not endless:
            yield Unchecked("none ended, but the probe cut them too soon to tell")
            return
        longest = max(each.lengths.max() for each in played)
        evidence = f"No episode of any policy had ended after {longest:,} steps."
        alike = (
            "Your script may add a time limit: probe your own command, or give --max-episode-steps."
        )
        yield Found.of(no_episode_ends.CAUSE, evidence, alike, [no_episode_ends.ADD_LIMIT])
    elif endless:
        yield Found.note(
            "no_episode_ends",
            "There is no time limit",
            f"Under “{endless[0].policy}” an episode had not ended after "
            f"{endless[0].lengths.max():,} steps.",
            "A policy that gets stuck stays stuck for the rest of the run, and a greedy evaluation "
            "may never return. Gymnasium's TimeLimit wrapper prevents both.",
        )


@rule("a time limit reported as termination")
def time_limit(facts: Facts) -> Outcome:
    episodes, length = facts.play.random.episodes, facts.play.longest
    at_the_limit = (episodes.lengths == length) & episodes.terminated
    # Some may fail sooner, but a real ending does not fall on one late step time after time.
    if at_the_limit.sum() < max(LEAST_EPISODES, len(episodes) / 2) or length < 10:
        return
    if episodes.truncated.any() or any(e.lengths.max() > length for e in facts.recording.played):
        return
    if not at_the_limit.all() and (length < 50 or (episodes.lengths == length - 1).any()):
        return
    pay = float(facts.play.random.values.mean())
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
    if not _has_a_clock(facts):
        title = "Time limit reported as termination"
        yield Found("time_limit_as_termination", title, evidence, why, alike, [remedy])


def _has_a_clock(facts: Facts) -> bool:
    """Whether an input rises or falls evenly through every episode, whatever the policy."""
    mean, spread, least, greatest = facts.play.random.episodes.observations
    span, steps = greatest - least, facts.play.longest
    even = span * ((steps + 2) / (12 * steps)) ** 0.5  # The std of equal steps over that span.
    is_even = (abs(mean - (least + greatest) / 2) < 1e-4 * span) & (
        abs(spread - even) < 1e-4 * span
    )
    return bool(is_even.any())

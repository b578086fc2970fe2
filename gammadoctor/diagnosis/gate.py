"""The one gate that every fix passes before it is offered.

A change passes only if the algorithm has the setting, it takes effect in this library and set-up,
it moves the stated way from the value in force, and no symptom speaks against it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.remedies import round_figure
from gammadoctor.diagnosis.symptom import Examination, Symptom
from gammadoctor.diagnosis.symptoms import critic, episodes, policy, returns, task, updates
from gammadoctor.dialects.spell import SetUp, name_in, spell, takes_effect
from gammadoctor.model.diagnosis import Fix
from gammadoctor.model.settings import Settings, number

_MOST_FIXES = 4

AGAINST: Mapping[tuple[str, Way], tuple[Symptom, ...]] = {
    ("ent_coef", Way.UP): (policy.still_random, policy.randomness_rises),
    ("ent_coef", Way.DOWN): (policy.randomness_is_spent,),
    ("learning_rate", Way.UP): (updates.kl_is_high, updates.kl_jumps, returns.repeated_falls),
    ("learning_rate", Way.DOWN): (updates.kl_stays_tiny, updates.rate_is_low),
    ("target_kl", Way.DOWN): (updates.kl_stays_tiny,),
    ("norm_reward", Way.TO): (critic.small_error,),
    ("gamma", Way.UP): (task.success_falls_alone, critic.error_runs_away, critic.values_run_away),
    ("gamma", Way.DOWN): (returns.flat_return, task.goal_is_unpaid),
}


def contradicted(examination: Examination) -> Callable[[Change], bool]:
    """Make the test of whether one of a run's symptoms speaks against a change."""

    def test(change: Change) -> bool:
        behind = examination.features.behind
        tried = behind.settings.get(change.name) if behind and len(behind.differences) == 1 else ()
        if tried and change.value == tried[1]:  # A run with this change alone did far better.
            return False
        against = AGAINST.get((change.name, change.way), ())
        is_hopeless = examination.features.failed and examination[episodes.episodes_end_at_once]
        return bool(is_hopeless or examination.first(*against))

    return test


def passed(
    remedies: Iterable[Remedy],
    set_up: SetUp,
    is_contradicted: Callable[[Change], bool] = lambda _: False,
    value_size: float | None = None,
) -> tuple[Fix, ...]:
    """Turn the remedies that pass into fixes, in order, each set of changes once.

    Args:
        remedies: Best first.
        set_up: The run's library, algorithm and settings.
        is_contradicted: Whether the evidence speaks against a change.
        value_size: The size of the critic's targets, for libraries that must scale by hand.
    """
    fixes: list[Fix] = []
    scale = round_figure(1 / min(max(value_size or 100, 10), 1e30))
    for remedy in remedies:
        possible = [
            change
            for change in remedy.changes
            if change.name in set_up.algorithm.settings
            and takes_effect(set_up, change.name)
            and not is_contradicted(change)
        ]
        fix = _fix(remedy, possible, set_up, scale)
        if fix and not any((fix.changes or fix.id) == (each.changes or each.id) for each in fixes):
            taken = sum(each.id.startswith(fix.id) for each in fixes)
            fixes.append(replace(fix, id=f"{fix.id}_{taken + 1}") if taken else fix)
    return tuple(fixes[:_MOST_FIXES])


def _fix(remedy: Remedy, possible: list[Change], set_up: SetUp, scale: float) -> Fix | None:
    settings, reason = set_up.settings, remedy.reason
    if not remedy.changes:
        return Fix(remedy.id, remedy.title, reason, changes_objective=remedy.changes_objective)
    verdicts = {change: _moves_the_right_way(change, settings) for change in possible}
    changes = {change.name: change.value for change in possible if verdicts[change]}
    if not changes:
        unsaved = next((change for change in possible if verdicts[change] is None), None)
        if unsaved is None or not remedy.in_words:
            return None
        name = name_in(set_up, unsaved.name) or unsaved.name
        reason = f"Set {name} {remedy.in_words}; the log does not say what it is now. {reason}"
        return Fix(remedy.id, remedy.title, reason, changes_objective=remedy.changes_objective)
    # A default that equals the prescription cannot be what the run used.
    before = {n: settings[n] for n in changes if n in settings and settings[n].value != changes[n]}
    if "gamma" in changes and takes_effect(set_up, "norm_gamma"):
        reason += " If you use VecNormalize, give it the same gamma."
    code = spell(set_up, changes, scale)
    return Fix(remedy.id, remedy.title, reason, changes, remedy.changes_objective, before, code)


def _moves_the_right_way(change: Change, settings: Settings) -> bool | None:
    """Compare a change with the value in force; None if that is unknown."""
    setting, now = settings.get(change.name), number(settings, change.name)
    if change.way == Way.TO:
        return setting is None or setting.value != change.value
    is_saved = setting is not None and setting.known
    if not is_saved and not change.if_unsaved:
        return None
    if now is None or not isinstance(change.value, int | float):
        return None if is_saved else True  # A schedule, or a tuned temperature.
    if not is_saved and change.value == now:
        return change.way == Way.DOWN
    return change.value > now if change.way == Way.UP else change.value < now

"""Fits remedies to a library: drops what it lacks or already has, and spells the rest."""

from collections.abc import Iterable

from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.diagnosis.remedies import round_figure
from gammadoctor.dialects.spell import SetUp, Spelling, spell, takes_effect
from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.diagnosis import Fix
from gammadoctor.model.settings import Settings

MOST_FIXES = 4


def fit(
    remedies: Iterable[Remedy],
    settings: Settings,
    spelling: Spelling,
    algorithm: str | None,
    value_size: float | None,
) -> tuple[Fix, ...]:
    """The remedies that can be applied, in order, each set of changes once.

    Args:
        remedies: Best first.
        settings: As they are now.
        spelling: The library's.
        algorithm: Decides which settings exist.
        value_size: The size of the critic's targets, for libraries that must scale by hand.
    """
    fixes: list[Fix] = []
    set_up = SetUp(spelling, ALGORITHMS[algorithm or "PPO"], settings)
    scale = round_figure(1 / min(max(value_size or 100, 10), 1e30))
    for remedy in remedies:
        changes = {
            name: value
            for name, value in remedy.changes.items()
            if name in set_up.algorithm.settings
            and takes_effect(set_up, name)
            and not (name in settings and settings[name].known and settings[name].value == value)
        }
        if (remedy.changes and not changes) or any(changes and changes == f.changes for f in fixes):
            continue
        # A default that equals the prescription cannot be what the run used.
        before = {
            n: settings[n] for n in changes if n in settings and settings[n].value != changes[n]
        }
        code = spell(set_up, changes, scale)
        reason = remedy.reason
        if "gamma" in changes and "norm_gamma" in spelling.recipes:
            reason += " If you use VecNormalize, give it the same gamma."
        taken = sum(fix.id.startswith(remedy.id) for fix in fixes)
        name = f"{remedy.id}_{taken + 1}" if taken else remedy.id
        fixes.append(
            Fix(name, remedy.title, reason, changes, remedy.changes_objective, before, code)
        )
    return tuple(fixes[:MOST_FIXES])

"""Which configurations a trial compares."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gammadoctor.jobs.job import BASELINE, Arm
from gammadoctor.model.diagnosis import Fix
from gammadoctor.model.errors import InputError
from gammadoctor.model.words import literal
from gammadoctor.trials import catalogue

MOST_CANDIDATES = 2  # Each further arm raises the bar for all of them.
CONSERVATIVE = "conservative"


def candidates(fixes: Iterable[Fix], settings: Mapping[str, Any]) -> list[Arm]:
    """Every fix that changes something which the algorithm has, then the conservative recipe."""
    offered = [(fix.id, fix.changes) for fix in fixes]
    if settings["algo"] == "ppo":
        offered.append((CONSERVATIVE, catalogue.CONSERVATIVE))
    found: list[Arm] = []
    for name, changes in offered:
        try:
            changes = catalogue.checked(catalogue.applicable(changes, settings["algo"]))
        except InputError:  # It was worked out from a saved value that SB3 could not take.
            continue
        changes = {key: value for key, value in changes.items() if settings.get(key) != value}
        if "gamma" in changes and "norm_gamma" in settings:
            changes["norm_gamma"] = changes["gamma"]
        if changes and all(changes != arm.changes for arm in found):
            taken = sum(arm.name.startswith(name) for arm in found)
            found.append(Arm(f"{name}_{taken + 1}" if taken else name, changes))
    return found


def named(offered: Sequence[Arm], names: Sequence[str]) -> list[Arm]:
    """Pick arms by their names."""
    by_name = {arm.name: arm for arm in offered}
    if unknown := next((name for name in names if name not in by_name), None):
        raise InputError(
            f"{unknown!r} is not a fix on offer; choose from {', '.join(by_name) or 'none'}."
        )
    return [by_name[name] for name in dict.fromkeys(names)]


def best(offered: Sequence[Arm], kind: str = "cure") -> list[Arm]:
    """Take the first few for a job of this kind, without the recipe, which is never the reflex."""
    most = 1 if kind == "train" else MOST_CANDIDATES
    return [arm for arm in offered if arm.name != CONSERVATIVE][:most]


def together(arms: Sequence[Arm]) -> Arm:
    """Join arms into one that has all their changes; the baseline if there are none."""
    changes = {name: value for arm in arms for name, value in arm.changes.items()}
    return Arm("+".join(arm.name for arm in arms) or BASELINE, changes)


def with_baseline(arms: Sequence[Arm]) -> list[Arm]:
    return [Arm(BASELINE), *arms]


def for_gammas(gammas: Sequence[float]) -> list[Arm]:
    """The arms of a sweep."""
    distinct = list(dict.fromkeys(catalogue.checked({"gamma": gamma})["gamma"] for gamma in gammas))
    if len({literal(gamma) for gamma in distinct}) < max(2, len(distinct)):
        raise InputError("A sweep needs two or more different gammas, such as 0.95 and 0.99.")
    return list(map(for_gamma, distinct))


def for_gamma(gamma: float) -> Arm:
    """The normaliser's gamma moves with the agent's."""
    return Arm(f"gamma-{literal(gamma)}", {"gamma": gamma, "norm_gamma": gamma})

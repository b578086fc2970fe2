"""What is said and offered to a run that trails another of its task."""

from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.features import Features
from gammadoctor.model.diagnosis import Behind
from gammadoctor.model.hyperparameters import HYPERPARAMETERS
from gammadoctor.model.run import Value
from gammadoctor.model.words import figure, literal

_MOST_CHANGES = 3
_LONGEST_VALUE = 30


def sentence(run: Features, behind: Behind) -> str:
    """Say by how much it trails, and what differs."""
    levels = f"{figure(behind.own)} against {figure(behind.theirs)}"
    said = f"It trails {behind.name} ({levels} over {run.over(behind.steps)})"
    if not behind.differences:
        return f"{said}; no known setting differs, so it may be only the seed."
    return f"{said}, which has {_listed(behind)}."


def caveat(behind: Behind) -> str:
    """Say what a comparison of two runs cannot show."""
    said = "One run against another may differ only by its seed, so compare a few seeds of each."
    if behind.environment:
        return said
    return (
        f"The task is not saved. {behind.name} is taken to share it, as the two lie side by side "
        f"and began alike. {said}"
    )


def remedies(run: Features, behind: Behind) -> list[Remedy]:
    """Offer the difference: as settings if all of it is a few saved ones, and else in words."""
    if not behind.differences:
        return []
    settings = {
        name: pair
        for name, pair in behind.settings.items()
        if name in HYPERPARAMETERS and name in run.settings
    }
    is_all = len(behind.differences) == len(settings) <= _MOST_CHANGES
    changes = [_change(name, *pair) for name, pair in settings.items()] if is_all else []
    title = "Do as the better run did" if changes else f"Try {_listed(behind)}"
    what = _listed(behind) if len(changes) > 1 else "this"  # The gate may not pass them all.
    reason = f"With {what}, {behind.name} reached {figure(behind.theirs)}."
    return [Remedy("follow_sibling", title, reason, changes, "gamma" in settings)]


def _change(name: str, own: Value, theirs: Value) -> Change:
    if isinstance(own, bool | str | None) or isinstance(theirs, bool | str | None):
        return Change(name, Way.TO, theirs)
    return Change(name, Way.UP if theirs > own else Way.DOWN, theirs)


def _listed(behind: Behind) -> str:
    first = list(behind.differences.items())[:_MOST_CHANGES]
    words = {pair: name for name, pair in first if all(isinstance(each, bool) for each in pair)}
    if len(words) == len(behind.differences) == 2:
        return f"{words[False, True]} in place of {words[True, False]}"
    parts = [_difference(name, *pair) for name, pair in first]
    if more := len(behind.differences) - len(parts):
        parts.append(f"{more:,} more difference{'s' * (more > 1)}")
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def _difference(name: str, own: Value, theirs: Value) -> str:
    if isinstance(own, bool) and isinstance(theirs, bool):
        return name if theirs else f"no {name}"
    shown = [literal(each)[:_LONGEST_VALUE] for each in (theirs, own)]
    return f"{name} {shown[0]} in place of {shown[1]}".removeprefix("algorithm ")

"""Orders what was seen: firmest evidence first, and symptoms under what moved before them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gammadoctor.diagnosis.cause import LIKELY, Cause, Sighting


@dataclass(frozen=True)
class Ranked:
    """A cause that nothing else explains, with the sightings that it does."""

    cause: Cause
    sighting: Sighting
    symptoms: tuple[tuple[Cause, Sighting], ...]

    @property
    def sightings(self) -> list[Sighting]:
        """Its own, and those of its symptoms."""
        return [self.sighting, *(sighting for _, sighting in self.symptoms)]


def rank(causes: Sequence[Cause], seen: Mapping[str, Sighting]) -> list[Ranked]:
    """The root causes among those seen, likeliest first."""
    in_time = sorted(
        (cause for cause in causes if cause.id in seen),
        # What is merely possible leads nothing, however early it showed.
        key=lambda c: (seen[c.id].strength < LIKELY, seen[c.id].began, -seen[c.id].strength),
    )
    roots: dict[str, list[Cause]] = {}  # Each root's family, itself first.
    for cause in in_time:
        family = next((f for f in roots.values() if _explains(f, cause, seen)), None)
        if family is None:
            roots[cause.id] = [cause]
        else:
            family.append(cause)
    ranked = [
        Ranked(root, seen[root.id], tuple((each, seen[each.id]) for each in rest))
        for root, *rest in roots.values()
    ]
    # Evidence for a symptom is evidence for its cause.
    return sorted(ranked, key=lambda r: -max(s.strength for s in r.sightings))


def _explains(family: Sequence[Cause], later: Cause, seen: Mapping[str, Sighting]) -> bool:
    return any(later.id in each.explains and seen[each.id].strength >= LIKELY for each in family)

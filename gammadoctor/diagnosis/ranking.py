"""Orders the causes that were found: firmest first, and consequences under what they followed."""

from collections.abc import Mapping
from dataclasses import dataclass

from gammadoctor.diagnosis.causes import CAUSES
from gammadoctor.diagnosis.evidence import Match, Strength


@dataclass(frozen=True)
class Root:
    """A cause that nothing else explains, followed by those that it does."""

    family: list[Match]

    @property
    def match(self) -> Match:
        return self.family[0]

    @property
    def strength(self) -> Strength:
        """Evidence for a consequence is evidence for its cause."""
        return max(each.strength for each in self.family)

    def explains(self, later: Match) -> bool:
        firm = (each for each in self.family if each.strength >= Strength.LIKELY)
        return any(later.rule.cause in CAUSES[each.rule.cause].explains for each in firm)


def rank(found: Mapping[str, Match]) -> list[Root]:
    """Return the root causes, likeliest first. A merely possible one stands only if alone."""
    firm = [each for each in found.values() if each.strength >= Strength.LIKELY]
    roots: list[Root] = []
    for match in sorted(firm, key=lambda each: (each.began, -each.strength)):
        if root := next((each for each in roots if each.explains(match)), None):
            root.family.append(match)
        else:
            roots.append(Root([match]))
    roots.sort(key=lambda root: -root.strength)
    return roots or [Root([match]) for match in list(found.values())[:1]]

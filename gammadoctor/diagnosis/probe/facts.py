"""What a probe's rules read, and the form of what they find."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.probe import gammas, lures, ranking, terms
from gammadoctor.diagnosis.probe.measures import AtGamma, Rewards
from gammadoctor.model.algorithms import Algorithm
from gammadoctor.model.diagnosis import Finding, Severity
from gammadoctor.model.recording import Recording
from gammadoctor.model.run import Floats
from gammadoctor.model.settings import Settings

LEAST_EPISODES = 3
STEADY = 0.8  # Of a policy's typical wait for a reward. No episode may have been quicker.


class Play:
    """What holds of a recording at any gamma, each worked out when first asked for."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.policies = [Rewards(episodes) for episodes in recording.played]
        self.random = self.policies[0]
        self.longest = int(self.random.episodes.lengths.max())

    @cached_property
    def comparable(self) -> list[Rewards]:
        """The policies, less the episodes that the probe's clock cut short."""
        found = []
        for each in self.policies:
            whole = ~each.episodes.cut | (each.episodes.lengths == self.recording.max_steps)
            found += [each.only(whole)] if whole.any() else []
        return found

    @cached_property
    def lures(self) -> list[lures.Lure]:
        return lures.among(self.comparable) if len(self.comparable) > 1 else []

    @cached_property
    def misrankings(self) -> list[ranking.Misranking]:
        return ranking.misrankings(
            [each for each in self.comparable if each.episodes.kind.is_named]
        )

    @cached_property
    def gamma_range(self) -> gammas.GammaRange:
        return gammas.allowed(self.delay, self.lures)

    @cached_property
    def term_weights(self) -> dict[str, float]:
        return terms.weights(self.recording.played)

    @cached_property
    def terms(self) -> Mapping[Rewards, Mapping[str, Floats]]:
        return {each: terms.of(each.episodes, self.term_weights) for each in self.policies}

    @cached_property
    def delay(self) -> float | None:
        """Where rewards are rare, the steps that it takes to reach the best policy's.

        None if episodes differ widely in that, as their wandering says little of the shortest way.
        """
        waiting = [each for each in self.policies if each.delay is not None]
        if (best := max(waiting, key=lambda each: each.returns(1).mean(), default=None)) is None:
            return None
        waits = [each.waits_for(each.values / best.prize >= 0.5) for each in self.policies]
        soonest = min(each.min(initial=len(best.values)) for each in waits)
        is_steady = any(
            len(e) >= LEAST_EPISODES and STEADY * np.median(e) <= soonest for e in waits
        )
        return float(soonest) if is_steady else None

    @cached_property
    def is_featureless(self) -> bool:
        """Every random step paid the same, and no episode ended sooner than another."""
        rewards, episodes = self.random, self.random.episodes
        ended_alike = not episodes.terminated.any() or (
            len(episodes) > 1 and not np.ptp(episodes.lengths)
        )
        return rewards.least == rewards.greatest and (rewards.usual == 0 or ended_alike)

    @cached_property
    def seen(self) -> tuple[Floats, Floats]:
        """The least and the greatest of each input, under any policy."""
        table = np.array([each.observations for each in self.recording.played])
        return table[:, 2].min(axis=0), table[:, 3].max(axis=0)

    def term_returns(self, policy: Rewards, gamma: float) -> dict[str, float]:
        """Return what each term adds to a policy's mean return."""
        terms_here = self.terms[policy].items()
        return {name: float(policy.returns_of(values, gamma).mean()) for name, values in terms_here}

    def named(self, name: str) -> Rewards | None:
        return next((each for each in self.comparable if each.name == name), None)


@dataclass(frozen=True)
class Facts:
    """A recording, and the learner that it is judged for.

    Attributes:
        now: Of the random policy, at the learner's gamma.
        algorithm: None if it is not known.
    """

    play: Play
    now: AtGamma
    settings: Settings
    algorithm: Algorithm | None

    @property
    def gamma(self) -> float:
        return self.now.gamma

    @property
    def recording(self) -> Recording:
        return self.play.recording

    def is_on(self, setting: str) -> bool:
        return setting in self.settings and self.settings[setting].value is True


@dataclass(frozen=True)
class Found:
    """A fault, or with `is_alarm` off something to know. `alike` is what else looks like it."""

    id: str
    title: str
    evidence: str
    why: str
    alike: str = ""
    remedies: Sequence[Remedy] = ()
    is_alarm: bool = True

    @classmethod
    def of(
        cls,
        cause: Cause,
        evidence: str,
        alike: str,
        remedies: Sequence[Remedy],
        is_alarm: bool = True,
    ) -> "Found":
        """Name a cause that logs can show too."""
        return cls(cause.id, cause.title, evidence, cause.why, alike, remedies, is_alarm)

    @classmethod
    def note(cls, name: str, title: str, evidence: str, why: str) -> "Found":
        return cls(name, title, evidence, why, is_alarm=False)

    def finding(self, longest: int) -> Finding:
        severity = Severity.WARNING if self.is_alarm else Severity.OK
        return Finding(
            self.id, self.title, severity, (0, longest), self.evidence, self.why, self.alike
        )


@dataclass(frozen=True)
class Unchecked:
    """Why a rule could not look."""

    reason: str


Outcome = Iterable[Found | Unchecked]


@dataclass(frozen=True)
class Rule:
    """`looks_for` names the fault, for the list of what was checked."""

    looks_for: str
    apply: Callable[[Facts], Outcome]


def rule(looks_for: str) -> Callable[[Callable[[Facts], Outcome]], Rule]:
    return lambda apply: Rule(looks_for, apply)

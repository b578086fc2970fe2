"""A recording, ready to be judged at any gamma without playing it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gammadoctor.diagnosis import gate
from gammadoctor.diagnosis.probe import ranking, rules
from gammadoctor.diagnosis.probe.measures import AtGamma, Rewards
from gammadoctor.dialects.libraries.stable_baselines import SB3
from gammadoctor.dialects.spell import SetUp
from gammadoctor.discount.horizon import checked_gamma
from gammadoctor.discount.traces import Trace
from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.diagnosis import Finding, Fix, Severity
from gammadoctor.model.episodes import Recording
from gammadoctor.model.run import Floats
from gammadoctor.model.settings import ENTERED, Setting, Settings
from gammadoctor.model.words import figure, literal

GAMMAS = 1 - 1 / np.geomspace(1, 10_000, 25)
LAMBDAS = (0.9, 0.95, 1.0)


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a probe says at one gamma. `measures` has one entry for each policy."""

    gamma: float
    gae_lambda: float
    measures: Sequence[AtGamma]
    severity: Severity
    headline: str
    cause: str | None
    findings: tuple[Finding, ...]
    fixes: tuple[Fix, ...]
    advice: tuple[str, ...]


class Survey:
    """The recording must hold at least one episode."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.policies = [Rewards(episodes) for episodes in recording.played]
        self.misrankings = ranking.misrankings(self.policies) if len(self.policies) > 1 else []

    @cached_property
    def sweep(self) -> tuple[Floats, Floats]:
        """Of the first policy, over GAMMAS and LAMBDAS."""
        return self.policies[0].sweep(GAMMAS, LAMBDAS)

    @cached_property
    def traces(self) -> list[Trace]:
        return [policy.mean_trace() for policy in self.policies]

    def at(self, gamma: float, lam: float = 0.95, settings: Settings | None = None) -> Verdict:
        """Findings and fixes for a learner with this gamma and these other settings."""
        measures = [
            each.at(checked_gamma(gamma), checked_gamma(lam, "GAE lambda"))
            for each in self.policies
        ]
        facts = rules.Facts(self.policies[0], measures[0], self.policies[1:], self.misrankings)
        found = [each for rule in rules.RULES if (each := rule(facts))]
        if self.recording.images:
            found = [each for each in found if each[0].id != "observation_scale"]
        settings = {**(settings or {}), "gamma": Setting(gamma, ENTERED)}
        fixes = gate.passed(
            (remedy for _, remedies in found for remedy in remedies),
            SetUp(SB3.spelling, ALGORITHMS["PPO"], settings),
        )
        alarm = next((finding for finding, _ in found if finding.severity != Severity.OK), None)
        name, size = self.recording.environment.title, measures[0].target_rms
        severity, said = Severity.OK, "nothing here stands in the way of training"
        if alarm:
            severity, said = Severity.WARNING, alarm.title[0].lower() + alarm.title[1:]
        elif self.recording.error or len(self.policies[0].episodes) < rules.LEAST_EPISODES:
            severity, said = Severity.UNKNOWN, "no fault shows, but too little was played to tell"
        advice = [
            "A random policy shows the scale and sparsity of rewards at the start. It cannot "
            "show a trained policy's, or the right gamma; comparing policies can."
        ]
        if rules.NOTABLE_TARGETS <= size < rules.LARGE_TARGETS and not alarm:
            advice.insert(
                0,
                f"Targets of size {figure(size)} are within a critic's reach. Normalising may "
                "still help as returns grow.",
            )
        headline = f"{name} at γ {literal(gamma)}: {said}."
        findings = tuple(finding for finding, _ in found)
        return Verdict(
            gamma,
            lam,
            measures,
            severity,
            headline,
            alarm.id if alarm else None,
            findings,
            fixes,
            tuple(advice),
        )

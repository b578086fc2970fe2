"""A recording, ready to be judged at any gamma without playing it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gammadoctor.diagnosis import gate
from gammadoctor.diagnosis.probe.facts import LEAST_EPISODES, Facts, Found, Play, Unchecked
from gammadoctor.diagnosis.probe.measures import AtGamma
from gammadoctor.diagnosis.probe.rules import RULES, scale
from gammadoctor.dialects.libraries.stable_baselines import SB3
from gammadoctor.dialects.spell import SetUp
from gammadoctor.discount.horizon import checked_gamma
from gammadoctor.model.algorithms import ALGORITHMS, Algorithm
from gammadoctor.model.diagnosis import Finding, Fix, Severity
from gammadoctor.model.recording import Recording
from gammadoctor.model.settings import ENTERED, Setting, Settings
from gammadoctor.model.words import figure, literal

USUAL_GAMMA = 0.99


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a probe says at one gamma.

    Attributes:
        random: The measures of the random policy.
        cleared: The faults that were looked for, and do not show.
        unchecked: The faults that could not be looked for, each with why.
    """

    gamma: float
    gae_lambda: float
    random: AtGamma
    severity: Severity
    headline: str
    cause: str | None
    findings: tuple[Finding, ...]
    fixes: tuple[Fix, ...]
    advice: tuple[str, ...]
    cleared: Sequence[str]
    unchecked: Mapping[str, str]


class Survey(Play):
    """The recording must hold at least one episode."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        known = recording.trained.settings
        self.settings: Settings = {k: Setting(v, ENTERED) for k, v in known.items()}
        if any(each.normaliser for each in recording.models):
            self.settings = {"norm_obs": Setting(True, ENTERED), **self.settings}
        name = str(known.get("algo") or next((e.algorithm for e in recording.models), "")).lower()
        self.algorithm = next((v for k, v in ALGORITHMS.items() if k.lower() == name), None)

    @property
    def own_gamma(self) -> float | None:
        """That of the user's command or run, if it is known."""
        gamma = self.recording.trained.settings.get("gamma")
        return float(gamma) if isinstance(gamma, int | float) and 0 <= gamma <= 1 else None

    def alarms(self, gamma: float, algorithm: Algorithm | None) -> list[Found]:
        """List the faults that such a learner would meet."""
        facts = Facts(self, self.random.at(gamma, 1), self.settings, algorithm)
        outcomes = (each for rule in RULES for each in rule.apply(facts))
        return [each for each in outcomes if isinstance(each, Found) and each.is_alarm]

    def at(self, gamma: float, lam: float = 0.95, settings: Settings | None = None) -> Verdict:
        """Give the findings and fixes for a learner with this gamma and these other settings."""
        now = self.random.at(checked_gamma(gamma), checked_gamma(lam, "GAE lambda"))
        settings = {**self.settings, **(settings or {}), "gamma": Setting(gamma, ENTERED)}
        facts = Facts(self, now, settings, self.algorithm)
        outcomes = {rule.looks_for: list(rule.apply(facts)) for rule in RULES}
        found = [each for own in outcomes.values() for each in own if isinstance(each, Found)]
        found.sort(key=lambda each: not each.is_alarm)
        alarms = [each for each in found if each.is_alarm]
        unchecked = {
            name: each.reason
            for name, own in outcomes.items()
            for each in own
            if isinstance(each, Unchecked)
        }
        cleared = [
            name
            for name, own in outcomes.items()
            if all(isinstance(each, Found) and not each.is_alarm for each in own)
        ]
        severity, said = Severity.OK, f"no fault shows in {len(cleared)} checks"
        if alarms:
            severity, said = Severity.WARNING, alarms[0].title[0].lower() + alarms[0].title[1:]
        elif self.recording.error or len(self.random.episodes) < LEAST_EPISODES:
            severity, said = Severity.UNKNOWN, "no fault shows, but too little was played to tell"
        set_up = SetUp(SB3.spelling, self.algorithm or ALGORITHMS["PPO"], settings)
        has_learner = self.recording.trained.words or self.recording.trained.settings
        is_assumed = bool(has_learner) and self.own_gamma is None and gamma == USUAL_GAMMA
        return Verdict(
            gamma,
            lam,
            now,
            severity,
            f"{self.recording.environment.title} at {'an assumed ' * is_assumed}γ "
            f"{literal(gamma)}: {said}.",
            alarms[0].id if alarms else None,
            tuple(each.finding(self.longest) for each in found),
            gate.passed((remedy for each in alarms for remedy in each.remedies), set_up),
            () if alarms else _advice(facts),
            cleared,
            unchecked,
        )


def _advice(facts: Facts) -> tuple[str, ...]:
    limits = (
        "A probe sees only what its policies reach. It cannot show that the task can be learned, "
        "or "
        "what a trained policy will find to exploit."
    )
    if facts.now.target_rms < scale.NOTABLE_TARGETS or facts.is_on("norm_reward"):
        return (limits,)
    size = figure(facts.now.target_rms)
    return (
        f"Targets of size {size} are within a critic's reach. Normalising may still help as "
        "returns grow.",
        limits,
    )

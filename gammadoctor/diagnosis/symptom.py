"""The form of a symptom: one small test on a run's features. They live under `symptoms/`."""

from collections.abc import Callable
from dataclasses import dataclass

from gammadoctor.diagnosis.features import Features
from gammadoctor.model.diagnosis import Span
from gammadoctor.model.signals import SignalName

FROM_THE_OUTSET = -1  # The onset of what a setting shows, which precedes every step.


@dataclass(frozen=True)
class Observation:
    """A symptom as one run shows it.

    Attributes:
        evidence: One or two sentences, with this run's figures.
        signal: The curve that shows it.
        onset: When it began, if that was before `steps`.
    """

    evidence: str
    steps: Span
    signal: SignalName | None
    onset: int | None = None

    @property
    def began(self) -> int:
        return self.steps[0] if self.onset is None else self.onset


Detector = Callable[[Features], Observation | None]


@dataclass(frozen=True, eq=False)
class Symptom:
    """A test, with its description for the manual."""

    description: str
    detect: Detector


def symptom(description: str) -> Callable[[Detector], Symptom]:
    """Make a symptom of a function."""
    return lambda detect: Symptom(description, detect)


class Examination:
    """One run's symptoms, each looked for when first asked about."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self._seen: dict[Symptom, Observation | None] = {}

    def __getitem__(self, wanted: Symptom) -> Observation | None:
        if wanted not in self._seen:
            self._seen[wanted] = wanted.detect(self.features)
        return self._seen[wanted]

    def first(self, *wanted: Symptom) -> Observation | None:
        """Return the first of these symptoms that the run shows."""
        return next(filter(None, map(self.__getitem__, wanted)), None)


def of_setting(features: Features, evidence: str, signal: SignalName | None = None) -> Observation:
    """Describe something that held throughout the run."""
    begin = min((curve.begin for curve in features.curves.values()), default=0)
    return Observation(evidence, (begin, features.budget.end), signal, FROM_THE_OUTSET)

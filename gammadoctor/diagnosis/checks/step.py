"""The form of a checklist step. Each lives in a file of its own beside this one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gammadoctor.diagnosis.evidence import Match
from gammadoctor.diagnosis.symptom import Examination, Observation, Symptom
from gammadoctor.model.diagnosis import Check, Span, Status
from gammadoctor.model.signals import SignalName

# Points. Fewer show no course, and missing data is never a pass.
LEAST_POINTS = 4

Found = Mapping[str, Match]  # By the id of the cause.


@dataclass(frozen=True)
class StepReading:
    """Our reading of a step, and the curve to plot if that is not the step's own."""

    status: Status
    evidence: str
    steps: Span | None = None
    signal: SignalName | None = None


@dataclass(frozen=True)
class Step:
    """One of the four.

    Attributes:
        rule: The classic rule of thumb.
        reading: What else we take into account, for the manual.
    """

    signal: SignalName
    title: str
    rule: str
    reading: str
    read: Callable[[Examination, Found], StepReading]

    def check(self, examination: Examination, found: Found) -> Check:
        """Read the step. Neither too few points nor a curve that ends in NaN can pass."""
        run, read = examination.features, self.read(examination, found)
        shown = read.signal or self.signal
        curve, signals = run.curves.get(shown), run.reading.signals
        is_stand_in = shown != self.signal and read.status == Status.NOT_LOGGED
        if shown in run.broken and read.status != Status.FAIL and not is_stand_in:
            since = run.broken[shown]
            read = StepReading(Status.FAIL, f"Not finite from {run.at(since[0])} on.", since)
        if read.status == Status.PASS and curve is not None and len(curve) < LEAST_POINTS:
            evidence = f"Only {len(curve)} logged so far: too few to judge."
            read = StepReading(Status.NOT_LOGGED, evidence)
        is_missing = read.status == Status.NOT_LOGGED
        how_to_log = run.reading.dialect.how_to_log.get(self.signal, "")
        return Check(
            self.signal.value,
            self.title,
            self.rule,
            read.status,
            read.evidence,
            read.steps or (curve.span if curve and not is_missing else None),
            shown if shown in signals else None,
            how_to_log if is_missing and self.signal not in signals else "",
        )


def of_symptoms(examination: Examination, found: Found, *symptoms: Symptom) -> StepReading | None:
    """Fail a step by the first of these symptoms that a cause rests on."""
    used = {each for match in found.values() for each in match.rule.required}
    seen = examination.first(*(each for each in symptoms if each in used))
    return reading_of(seen, Status.FAIL) if seen else None


def reading_of(seen: Observation, status: Status) -> StepReading:
    return StepReading(status, seen.evidence, seen.steps, seen.signal)

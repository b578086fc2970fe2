"""The form of a checklist step. Each lives in a file of its own beside this one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import Sighting
from gammadoctor.model.diagnosis import Check, Span, Status
from gammadoctor.model.signals import SignalName

Seen = Mapping[str, Sighting]  # By the id of the cause.

LEAST_POINTS = 4


@dataclass(frozen=True)
class Result:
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
    read: Callable[[Case, Seen], Result]

    def check(self, case: Case, seen: Seen) -> Check:
        """Missing data is never a pass: neither too few points, nor a curve that ends in NaN."""
        result = self.read(case, seen)
        shown = result.signal or self.signal
        curve = case.curve(shown)
        failure, signal = case.course.failure, case.reading.signals.get(shown)
        broke = "numerical" in seen and signal and not math.isfinite(signal.series.values[-1])
        if broke and failure and result.status != Status.FAIL:
            said = f"Not finite from {case.at(failure[0])} on."
            own = shown == self.signal or result.status != Status.NOT_LOGGED
            result = Result(Status.FAIL, said, failure, shown) if own else result
        if result.status == Status.PASS and curve is not None and len(curve) < LEAST_POINTS:
            result = Result(
                Status.NOT_LOGGED, f"Only {len(curve)} logged so far: too few to judge."
            )
        missing = result.status == Status.NOT_LOGGED and self.signal not in case.reading.signals
        return Check(
            self.signal.value,
            self.title,
            self.rule,
            result.status,
            result.evidence,
            result.steps
            or (curve.span() if curve and result.status != Status.NOT_LOGGED else None),
            shown if shown in case.reading.signals else None,
            self.how_to_log(case) if missing else "",
        )

    def how_to_log(self, case: Case) -> str:
        return case.reading.dialect.how_to_log.get(self.signal) or _BY_HAND[self.signal]


def failed(sighting: Sighting) -> Result:
    """A step fails where a cause rests on its curve. The finding has the rest of the evidence."""
    first_sentence = sighting.evidence.partition(". ")[0].removesuffix(".") + "."
    return Result(Status.FAIL, first_sentence, sighting.steps, sighting.signal)


_BY_HAND = {
    SignalName.EXPLAINED_VARIANCE: "fit = 1 - (returns - values).var() / returns.var()\n"
    'writer.add_scalar("explained_variance", fit, step)',
    SignalName.VALUE_LOSS: 'writer.add_scalar("value_loss", value_loss.item(), step)',
    SignalName.ENTROPY: 'writer.add_scalar("entropy", distribution.entropy().mean().item(), step)',
    SignalName.GRADIENT_NORM: "norm = torch.nn.utils.clip_grad_norm_(parameters, max_norm)\n"
    'writer.add_scalar("grad_norm", norm.item(), step)',
}

"""Step 4: are the updates steady?"""

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.causes.outlier_batches import GRADIENT_SPIKE, LEAST_SPIKES
from gammadoctor.diagnosis.checks.step import Result, Seen, Step
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import figure


def _read(case: Case, seen: Seen) -> Result:
    norm = case.curve(SignalName.GRADIENT_NORM)
    if norm is None:
        return _stand_in(case, seen)
    high, times = norm.spikes(GRADIENT_SPIKE)
    usual = f"Typically {figure(norm.level(0))}"
    if high.any():
        times += int(high[-1])
        said = (
            f"{usual}, with {times} leap{'s' * (times > 1)} to as much as "
            f"{figure(norm.values[high].max())}."
        )
        if "outlier_batches" in seen or (times >= LEAST_SPIKES and case.troubled):
            return Result(Status.FAIL, said, norm.span_of(high))
        if times >= LEAST_SPIKES or high[-1] or case.course.failure:
            return Result(Status.WARN, said, norm.span_of(high))
        return Result(Status.PASS, f"{said} That is too seldom to matter.")
    if norm.late > 100 * abs(norm.early) and not case.learned:
        return Result(Status.WARN, f"Grew from {figure(norm.early)} to {figure(norm.late)}.")
    limit = case.known("max_grad_norm")
    if norm.form == Form.CAPPED and limit and norm.highest <= 1.01 * limit <= 1.02 * norm.level(0):
        return Result(
            Status.NOT_LOGGED, f"Logged after clipping at {figure(limit)}, which hides any spike."
        )
    return Result(Status.PASS, f"{usual}, with no spikes.")


def _stand_in(case: Case, seen: Seen) -> Result:
    kl, clipped = case.curve(SignalName.KL), case.curve(SignalName.CLIP_FRACTION)
    if kl is None:
        return Result(Status.NOT_LOGGED, "Without it, spikes cannot be seen.")
    said = f"As a stand-in, KL is typically {figure(kl.level(0))}, at most {figure(kl.highest)}"
    said += f"; the clip fraction is typically {figure(clipped.level(0))}." if clipped else "."
    steps = seen["update_too_large"].steps if "update_too_large" in seen else None
    return Result(Status.NOT_LOGGED, said, steps, SignalName.KL)


STEP = Step(
    SignalName.GRADIENT_NORM,
    "Gradient norm",
    rule="Recurring spikes: use a larger batch or a lower learning rate.",
    reading=f"A spike is {GRADIENT_SPIKE:g} times the level around it, never so many standard "
    "deviations. Few libraries log the norm; your own tag for it is found by its words. Without "
    "one, the KL divergence is shown as a labelled stand-in.",
    read=_read,
)

"""Step 1: does the critic predict the returns?"""

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.causes.reward_scale import is_pinned
from gammadoctor.diagnosis.checks.step import Result, Seen, Step
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

FAIR = 0.5


def _read(case: Case, seen: Seen) -> Result:
    fit = case.curve(SignalName.EXPLAINED_VARIANCE)
    if fit is None and case.reading.off_policy:
        values = case.curve(SignalName.Q_VALUE)
        said = f" Q is shown instead: now {figure(values.late)}." if values else ""
        return Result(
            Status.NOT_APPLICABLE,
            f"Off-policy learners have none.{said}",
            signal=SignalName.Q_VALUE,
        )
    if fit is None:
        return Result(Status.NOT_LOGGED, "Without it, the critic's fit is unknown.")
    late, steps = figure(fit.late), fit.span(0.8)
    if "reward_scale" in seen and is_pinned(fit):
        evidence = "Pinned at 0 beside a large value loss: the critic cannot reach its targets."
        return Result(Status.FAIL, evidence, fit.span(0.6))
    if "horizon_too_long" in seen:
        evidence = f"Typically {figure(fit.level(0.25))}, although the rewards are of a fair size."
        return Result(Status.FAIL, evidence, fit.span(0.25))
    if fit.late >= FAIR:
        caveat = (
            " That clears the critic only: a failed policy is easy to predict."
            if case.troubled
            else ""
        )
        return Result(Status.PASS, f"Ends at {late}: the critic fits.{caveat}", steps)
    error = case.squared_error
    if case.learned and error is not None and error.late < 0.05 * error.highest and fit.late < -0.1:
        return Result(
            Status.PASS,
            f"Ends at {late}, but its errors are tiny: the returns hardly vary any more.",
            steps,
        )
    if case.learned:
        return Result(
            Status.PASS, f"Ends at only {late}, but the policy learned all the same.", steps
        )
    return Result(Status.WARN, f"Ends at {late}: the critic explains little of the returns.", steps)


STEP = Step(
    SignalName.EXPLAINED_VARIANCE,
    "Explained variance",
    rule="Negative or oscillating: lower gamma. Above 0.8 is good.",
    reading="It says little alone. A solved task scores far below 0, since its returns no longer "
    "vary, and a collapsed or myopic policy scores 1. Pinned at 0 beside a large loss, it means "
    "that the rewards are too large.",
    read=_read,
)

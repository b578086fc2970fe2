"""Step 3: does the policy explore, and not too much?"""

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.causes.entropy_collapse import spent_since
from gammadoctor.diagnosis.checks.step import Result, Seen, Step, failed
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure


def _read(case: Case, seen: Seen) -> Result:
    for cause in ("entropy_collapse", "entropy_too_high"):
        if cause in seen:
            return failed(seen[cause])
    if case.reading.off_policy:
        return _off_policy(case)
    curve = case.std or case.curve(SignalName.ENTROPY)
    if curve is None or not curve.values.any():
        return Result(Status.NOT_LOGGED, "Without it, a loss of exploration cannot be seen.")
    shown = SignalName.STD if case.std and SignalName.STD in case.curves else SignalName.ENTROPY
    if case.std is not None:
        what = "The action std" if shown == SignalName.STD else "The action std that it implies"
        said = f"{what} went from {figure(curve.first)} to {figure(curve.late)}."
    else:
        said = f"Went from {figure(curve.first)} to {figure(curve.late)} nats."
    if "not_updating" in seen:
        return Result(Status.WARN, f"{said} The policy is not changing.", signal=shown)
    since = spent_since(case)
    if since is None:
        return Result(Status.PASS, f"{said} The policy still explores.", signal=shown)
    if case.learned:
        return Result(Status.PASS, f"{said} It has settled, with a return that rose.", signal=shown)
    return Result(Status.WARN, f"{said} It no longer explores.", (since, curve.end), shown)


def _off_policy(case: Case) -> Result:
    alpha = case.curve(SignalName.TEMPERATURE)
    if alpha is None and case.reading.algorithm in ("SAC", "TQC", "CrossQ"):
        return Result(Status.NOT_LOGGED, "The temperature α is not logged.")
    if alpha is None:
        return Result(
            Status.NOT_APPLICABLE, "This learner explores by added noise, not by entropy."
        )
    said = f"The temperature α went from {figure(alpha.first)} to {figure(alpha.late)}."
    if alpha.late > 10 * max(alpha.first, 1):
        evidence = f"{said} It climbs to keep up with growing values."
        return Result(Status.WARN, evidence, signal=SignalName.TEMPERATURE)
    if SignalName.ENTROPY in case.curves:
        return Result(Status.PASS, f"{said} It keeps the entropy near its target.")
    evidence = f"Entropy is steered by the learner and not logged. {said}"
    return Result(Status.NOT_APPLICABLE, evidence, signal=SignalName.TEMPERATURE)


STEP = Step(
    SignalName.ENTROPY,
    "Entropy",
    rule="Near zero before 500k steps: raise or schedule ent_coef.",
    reading="Healthy discrete policies end low too, so it matters only when the return suffers. A "
    "Gaussian's entropy crosses zero at a std of 0.242, so the std is read instead. It can also be "
    "too high.",
    read=_read,
)

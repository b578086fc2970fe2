"""Step 1: does the critic predict the returns?"""

from gammadoctor.diagnosis.checks.step import Found, Step, StepReading, of_symptoms
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import critic
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

# Explained variance. From here the critic takes half the noise out of the advantages.
FAIR_FIT = 0.5


def _read(examination: Examination, found: Found) -> StepReading:
    run = examination.features
    fit = run.fit
    if fit is None:
        return _missing(run)
    if failed := of_symptoms(examination, found, critic.fit_is_pinned, critic.fit_is_poor):
        return failed
    said, steps = f"Ends at about {figure(fit.late)}", fit.late_span
    if fit.late >= FAIR_FIT:
        caveat = " That clears the critic only: a failed policy is easy to predict."
        return StepReading(Status.PASS, f"{said}: the critic fits.{caveat * run.failed}", steps)
    error = run.squared_error
    if run.learned and error and error.late < critic.NO_ERROR * min(error.highest, 1):
        said += f", but its squared error is only {figure(error.late)}: the returns hardly vary."
        return StepReading(Status.PASS, said, steps)
    said += ": the critic explains little of the returns."
    if run.learned:
        said += " The policy learned all the same."
    return StepReading(Status.WARN, said, steps)


def _missing(run: Features) -> StepReading:
    if not run.algorithm.has_critic:
        return StepReading(Status.NOT_APPLICABLE, f"{run.algorithm.name} has no critic.")
    if not run.algorithm.off_policy:
        return StepReading(Status.NOT_LOGGED, "Without it, the critic's fit is unknown.")
    said = "Off-policy learners have none."
    if values := run.curves.get(SignalName.Q_VALUE):
        said += f" The value estimate is shown instead: now {figure(values.final)}."
    return StepReading(Status.NOT_APPLICABLE, said, signal=SignalName.Q_VALUE)


STEP = Step(
    SignalName.EXPLAINED_VARIANCE,
    "Explained variance",
    rule="Negative or oscillating: lower gamma. Above 0.8 is good.",
    reading="It says little alone. A solved task scores far below 0, since its returns no longer "
    "vary, and a collapsed or myopic policy scores 1. Pinned at 0 beside a large loss, it means "
    "that the rewards are too large.",
    read=_read,
)

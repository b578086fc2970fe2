"""Step 2: is the critic's error under control?"""

from gammadoctor.diagnosis.checks.step import Found, Step, StepReading, of_symptoms
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import critic, numbers
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import figure

_FAULTS = (
    numbers.loss_blows_up,
    critic.huge_first_values,
    critic.error_runs_away,
    critic.values_run_away,
    critic.large_error,
    critic.huge_error,
    critic.capped_error,
    critic.error_spikes,
)


def _read(examination: Examination, found: Found) -> StepReading:
    run = examination.features
    loss = run.curves.get(SignalName.VALUE_LOSS)
    if loss is None and not run.algorithm.has_critic:
        return StepReading(Status.NOT_APPLICABLE, f"{run.algorithm.name} has no critic.")
    if loss is None:
        said = "Without it, neither scale nor divergence can be seen."
        return StepReading(Status.NOT_LOGGED, said)
    if failed := of_symptoms(examination, found, *_FAULTS):
        return failed
    if not loss.values.any():
        return StepReading(Status.NOT_LOGGED, "It is 0 throughout, so it shows nothing.")
    said = f"Went from about {figure(loss.early)} to {figure(loss.late)}"
    if (
        loss.highest > critic.LOSS_SPIKE * loss.typical
        and (high := loss.spikes(critic.LOSS_SPIKE)).any()
    ):
        said += f", with spikes up to {figure(loss.values[high].max())}"
    said += "." if loss.form == Form.PLAIN else f" ({loss.form})."
    if run.squared_error is None:
        return StepReading(Status.PASS, said)
    if examination[critic.capped_error]:
        return StepReading(Status.WARN, f"{said} It sits at the cap, which hides larger errors.")
    if examination[critic.large_error] and run.learned:
        return StepReading(Status.PASS, f"{said} That is large, but the policy learned with it.")
    if examination[critic.large_error]:
        return StepReading(Status.WARN, f"{said} That is large.", loss.late_span)
    if examination[critic.small_error]:
        return StepReading(Status.PASS, f"{said} No sign of divergence or of oversized rewards.")
    if loss.late > critic.ERROR_GROWTH * abs(loss.early) and not run.learned:
        return StepReading(Status.WARN, f"{said} It grew, and no rising return accounts for that.")
    return StepReading(
        Status.PASS, f"{said} It has not outgrown the rewards." if run.returns else said
    )


STEP = Step(
    SignalName.VALUE_LOSS,
    "Value loss",
    rule="Above 1000 and not falling: clip or normalise rewards.",
    reading="It grows with the square of the reward scale, so size alone is no fault. It fails "
    "when the critic also fits nothing, when it outgrows the returns, or when it keeps leaping. A "
    "smaller loss is no cure: only the raw return shows one.",
    read=_read,
)

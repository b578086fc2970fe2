"""Step 4: are the updates steady?"""

from gammadoctor.diagnosis.checks.step import Found, Step, StepReading, of_symptoms, reading_of
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import critic, updates
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import figure


def _read(examination: Examination, found: Found) -> StepReading:
    run = examination.features
    norm = run.curves.get(SignalName.GRADIENT_NORM)
    if norm is None:
        return _stand_in(run, found)
    if failed := of_symptoms(examination, found, updates.gradient_spikes):
        return failed
    if spikes := examination[updates.gradient_spikes]:
        return reading_of(spikes, Status.FAIL if "outlier_batches" in found else Status.WARN)
    usual, high = f"Typically {figure(norm.typical)}", norm.spikes(updates.GRADIENT_SPIKE)
    if high.any():
        said = f"{usual}, with a rare leap to as much as {figure(norm.values[high].max())}."
        if high[-1] or run.progress.failure:
            return StepReading(Status.WARN, said, norm.span_of(high))
        return StepReading(Status.PASS, f"{said} That is too seldom to matter.")
    if norm.late > critic.ERROR_GROWTH * abs(norm.early) and not run.learned:
        return StepReading(Status.WARN, f"Grew from {figure(norm.early)} to {figure(norm.late)}.")
    if norm.form == Form.CAPPED and figure(norm.typical) == figure(norm.highest):
        said = f"Logged after clipping at {figure(norm.highest)}, which hides any spike."
        return StepReading(Status.NOT_LOGGED, said)
    return StepReading(Status.PASS, f"{usual}, with no spikes.")


def _stand_in(run: Features, found: Found) -> StepReading:
    kl, clipped = run.kl, run.curves.get(SignalName.CLIP_FRACTION)
    if kl is None:
        return StepReading(Status.NOT_LOGGED, "Without it, spikes cannot be seen.")
    said = f"As a stand-in, KL is typically {figure(kl.typical)}, at most {figure(kl.highest)}"
    said += f"; the clip fraction is typically {figure(clipped.typical)}." if clipped else "."
    steps = found["update_too_large"].seen[0].steps if "update_too_large" in found else None
    return StepReading(Status.NOT_LOGGED, said, steps, SignalName.KL)


STEP = Step(
    SignalName.GRADIENT_NORM,
    "Gradient norm",
    rule="Recurring spikes: use a larger batch or a lower learning rate.",
    reading=f"A spike is {updates.GRADIENT_SPIKE:g} times the level around it, never so many "
    "standard deviations. Few libraries log the norm; your own tag for it is found by its words. "
    "Without one, the KL divergence is shown as a labelled stand-in.",
    read=_read,
)

"""Step 3: does the policy explore, and not too much?"""

from gammadoctor.diagnosis.checks.step import Found, Step, StepReading, of_symptoms
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import policy
from gammadoctor.model.algorithms import Family
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure

# A std. Noise this small changes no action that has bounds near ±1.
NO_NOISE = 0.01

_FAULTS = (
    policy.spent_early,
    policy.randomness_is_spent,
    policy.std_exploded,
    policy.std_grew,
    policy.temperature_is_hot,
    policy.temperature_runs_away,
)


def _read(examination: Examination, found: Found) -> StepReading:
    run = examination.features
    randomness = run.randomness
    if failed := of_symptoms(examination, found, *_FAULTS):
        return failed
    if run.algorithm.off_policy:
        return _off_policy(run)
    if randomness is None:
        return StepReading(Status.NOT_LOGGED, "Without it, a loss of exploration cannot be seen.")
    curve, shown = randomness.curve, randomness.signal
    said = f"{randomness.words} went from {figure(curve.first)} to {figure(curve.final)}."
    if "entropy_too_high" in found:
        return StepReading(Status.FAIL, f"{said} The bonus keeps it random.", signal=shown)
    if "not_updating" in found:
        return StepReading(Status.WARN, f"{said} The policy is not changing.", signal=shown)
    spent = examination[policy.randomness_is_spent]
    if spent or (randomness.is_gaussian and curve.final < NO_NOISE):
        if run.learned:
            return StepReading(Status.PASS, f"{said} It has settled, having learned.", signal=shown)
        steps = spent.steps if spent else None
        return StepReading(Status.WARN, f"{said} It no longer explores.", steps, shown)
    if examination[policy.std_grew] and not run.learned:
        return StepReading(Status.WARN, f"{said} It is growing more random.", signal=shown)
    return StepReading(Status.PASS, f"{said} It has not collapsed.", signal=shown)


def _off_policy(run: Features) -> StepReading:
    if run.algorithm.family != Family.SOFT_ACTOR_CRITIC:
        said = "This learner explores by added noise, not by entropy."
        if epsilon := run.curves.get(SignalName.EXPLORATION_RATE):
            said += f" Its ε went from {figure(epsilon.first)} to {figure(epsilon.last)}."
        return StepReading(Status.NOT_APPLICABLE, said, signal=SignalName.EXPLORATION_RATE)
    alpha, entropy = run.curves.get(SignalName.TEMPERATURE), run.curves.get(SignalName.ENTROPY)
    parts = [
        f"The {name} went from {figure(curve.first)} to {figure(curve.final)}."
        for name, curve in (("entropy", entropy), ("temperature α", alpha))
        if curve
    ]
    if alpha is None:
        return StepReading(Status.NOT_LOGGED, " ".join([*parts, "The temperature is not logged."]))
    if entropy is None:
        said = f"Entropy is steered by the learner and not logged. {parts[0]}"
        return StepReading(Status.NOT_APPLICABLE, said, signal=SignalName.TEMPERATURE)
    return StepReading(Status.PASS, " ".join(parts))


STEP = Step(
    SignalName.ENTROPY,
    "Entropy",
    rule="Near zero before 500k steps: raise or schedule ent_coef.",
    reading="Healthy discrete policies end low too, so it matters only when the return suffers. A "
    "Gaussian's entropy crosses zero at a std of 0.242, so the std is read instead. It can also be "
    "too high.",
    read=_read,
)

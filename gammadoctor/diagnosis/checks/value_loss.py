"""Step 2: is the critic's error under control?"""

from dataclasses import replace

from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.checks.step import Result, Seen, Step, failed
from gammadoctor.model.diagnosis import Status
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import figure


def _read(case: Case, seen: Seen) -> Result:
    loss = case.curve(SignalName.VALUE_LOSS)
    if loss is None:
        return Result(Status.NOT_LOGGED, "Without it, neither scale nor divergence can be seen.")
    for cause in ("numerical", "critic_divergence", "reward_scale", "outlier_batches"):
        if cause in seen and seen[cause].signal in (SignalName.VALUE_LOSS, SignalName.Q_VALUE):
            return replace(failed(seen[cause]), signal=None)
    said = f"Went from {figure(loss.early)} to {figure(loss.late)}"
    said += "." if loss.form == Form.PLAIN else f" ({loss.form})."
    large = loss.form == Form.PLAIN and loss.late > 1000
    if large and case.learned:
        return Result(Status.PASS, f"{said} That is large, but the return rose regardless.")
    if large and loss.late > 0.5 * loss.level(0.4, 0.6):
        return Result(Status.WARN, f"{said} That is large, and not falling.", loss.span(0.5))
    if loss.late > 100 * abs(loss.early) and loss.late > 1 and not case.learned:
        return Result(Status.WARN, f"{said} It grew, and no rising return accounts for that.")
    return Result(Status.PASS, f"{said} No sign of divergence or of oversized rewards.")


STEP = Step(
    SignalName.VALUE_LOSS,
    "Value loss",
    rule="Above 1000 and not falling: clip or normalise rewards.",
    reading="It grows with the square of the reward scale, so size alone is no fault. It fails "
    "when the critic also fits nothing, when it outgrows the returns, or when it keeps leaping. A "
    "smaller loss is no cure: only the raw return shows one.",
    read=_read,
)

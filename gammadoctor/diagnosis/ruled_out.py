"""Says what a failed run's log rules out, and what it cannot show, when no cause was found."""

from gammadoctor.diagnosis.causes import CAUSES
from gammadoctor.diagnosis.evidence import RULES
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import critic
from gammadoctor.model.algorithms import Family
from gammadoctor.model.signals import SignalName

_ON_POLICY = {
    SignalName.EXPLAINED_VARIANCE: "explained variance",
    SignalName.ENTROPY: "entropy",
    SignalName.KL: "the KL divergence",
}
_ALWAYS = {SignalName.VALUE_LOSS: "the value loss", SignalName.EPISODE_LENGTH: "episode length"}


def summary(examination: Examination) -> str:
    """List the causes whose signals are logged and show no symptom, then the missing signals."""
    run = examination.features
    logged = set(run.curves) - {SignalName.ENTROPY, SignalName.KL, SignalName.VALUE_LOSS}
    readable = {
        SignalName.ENTROPY: run.randomness,
        SignalName.KL: run.kl,
        SignalName.VALUE_LOSS: run.squared_error,
    }
    logged |= {name for name, feature in readable.items() if feature}
    suspected = {rule.cause for rule in RULES if examination[rule.required[0]]}
    # Short of a fault, these leave room for doubt.
    if not examination[critic.small_error]:
        suspected.add("reward_scale")
    if run.squared_error and run.squared_error.spikes(critic.LOSS_SPIKE).any():
        suspected.add("outlier_batches")
    cleared = [
        cause.title.lower()
        for cause in CAUSES.values()
        if cause.ruled_out_by
        and logged.issuperset(cause.ruled_out_by)
        and cause.id not in suspected
    ]
    is_on_policy = run.algorithm.family == Family.POLICY_GRADIENT
    wanted = (_ALWAYS | _ON_POLICY if is_on_policy else _ALWAYS) if run.algorithm.has_critic else {}
    missing = [words for name, words in wanted.items() if name not in logged | set(run.curves)]
    said = (
        f"Ruled out: {'; '.join(cleared)}." if cleared else "Too little is logged to find a cause."
    )
    if missing:
        said += f" Not logged: {', '.join(missing)}."
    if run.known("gamma") is None and "gamma" in run.algorithm.settings:
        said += " Gamma is not stored, so it could not be judged; enter it."
    return said

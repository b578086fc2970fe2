"""Each update moves the policy further than its data can vouch for."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import updates
from gammadoctor.model.signals import SignalName


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    changes = [remedies.slower_rate(run)]
    if not examination[updates.rate_is_high]:
        changes.append(remedies.tighter_kl(run))
    reason = "Each update then stays close to the policy that gathered its data."
    if run.progress.failure:
        reason += " If you have a checkpoint from before the fall, resume from it."
    how = "to a third of its value"
    yield Remedy("smaller_updates", "Take smaller steps", reason, changes, in_words=how)
    yield from remedies.larger_batches(
        run, "Larger batches give steadier gradients at the same rate."
    )


CAUSE = Cause(
    id="update_too_large",
    title="Updates too large",
    clause="its updates grew too large",
    why="A policy gradient holds only near the policy that gathered the data. One long step can "
    "land on a policy that no longer finds the reward, and so cannot learn its way back.",
    look_alikes="A KL that rises only after the std or the entropy has all but vanished is a "
    "result of that collapse. A KL of 0.02 to 0.06 with a steady return is healthy.",
    prescribe=_prescribe,
    explains=("entropy_collapse", "entropy_too_high", "outlier_batches", "no_signal", "numerical"),
    ruled_out_by=(SignalName.KL,),
)

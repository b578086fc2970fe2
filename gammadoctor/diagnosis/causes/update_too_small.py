"""Each update hardly changes the policy."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Change, Remedy, Way
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.signals import SignalName


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    rate = run.known("learning_rate") or 0
    higher = min(
        max(remedies.round_figure(3 * rate) if rate > 0 else 0, run.usual_learning_rate), 1e-3
    )
    yield Remedy(
        "raise_learning_rate",
        "Raise the learning rate",
        "Aim for a KL divergence of about 0.01 an update.",
        [Change("learning_rate", Way.UP, higher)],
        in_words="to three times its value",
    )


CAUSE = Cause(
    id="update_too_small",
    title="Updates too small",
    clause="its updates are too small",
    why="At this pace the policy needs thousands of updates to get as far as a healthy one gets "
    "in a hundred.",
    look_alikes="Huge value gradients can use up the gradient clip and hold the actor still; then "
    "the value loss is large. A policy that has converged also stops moving.",
    prescribe=_prescribe,
    ruled_out_by=(SignalName.KL,),
)

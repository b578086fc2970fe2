"""The critic learns nothing, though its targets are within reach."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.signals import SignalName


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    yield Remedy(
        "check_value_loss",
        "Check the value loss and its targets",
        "If the loss is your own code, check that values and targets have one shape: (n, 1) "
        "against (n,) broadcasts without an error. Check that the buffer holds copies of the "
        "observations, and that these say enough to predict the return.",
    )
    yield remedies.lower_lambda("The targets then hold less noise for the critic to explain.")
    yield from remedies.lower_gamma(run.gamma, "Shorter sums are easier to predict.")


CAUSE = Cause(
    id="critic_not_fitting",
    title="Critic not fitting",
    clause="its critic learns nothing",
    why="With no baseline, advantages are mostly noise, and the policy wanders.",
    look_alikes="Oversized rewards also pin explained variance at 0, with a large value loss. A "
    "solved task has no variance left to explain.",
    prescribe=_prescribe,
    ruled_out_by=(SignalName.EXPLAINED_VARIANCE,),
)

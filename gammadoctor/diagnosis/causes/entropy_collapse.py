"""The policy stopped exploring before it had found a good way to act."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.signals import SignalName


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    yield from remedies.more_exploration(
        run, "The bonus pays the policy for staying random. Let it decay once the return rises."
    )
    yield remedies.slow_down(run, "A slower policy commits later, on more evidence.")


CAUSE = Cause(
    id="entropy_collapse",
    title="Exploration collapsed",
    clause="it stopped exploring too soon",
    why="A policy that always takes the same action never sees a better one. A vanishing std also "
    "makes every small change of the mean a huge change of the policy.",
    look_alikes="Healthy discrete policies end with little entropy too, but with a high return. "
    "One oversized update can wipe the entropy out; then the KL jumps first.",
    prescribe=_prescribe,
    explains=("update_too_large", "no_signal", "numerical"),
    ruled_out_by=(SignalName.ENTROPY,),
)

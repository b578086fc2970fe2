"""The run reaches a good level and loses it, again and again."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    yield remedies.slow_down(run, "Smaller steps are less likely to undo a good policy.")
    yield from remedies.larger_batches(run, "Larger batches give steadier gradients.")
    yield Remedy(
        "keep_best_checkpoint",
        "Keep the best checkpoint",
        "Evaluate at intervals and save the best policy, since the last one may be in a dip.",
    )


CAUSE = Cause(
    id="unstable",
    title="Unstable",
    clause="it keeps losing what it has learned",
    why="Once the policy is good it sees only good states, forgets how to recover from bad ones, "
    "and one noisy update sends it there.",
    look_alikes="A curriculum or a changing opponent also makes the return swing, and so does a "
    "measure that rests on very few episodes.",
    prescribe=_prescribe,
)

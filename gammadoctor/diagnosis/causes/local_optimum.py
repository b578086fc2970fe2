"""The run settled on a policy that is far from the best."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    if examination.features.behind:  # What that run did differently is the better lead.
        return
    yield Remedy(
        "sweep_gamma",
        "Try other settings by experiment",
        "No signal in the log points to one setting. Gamma and normalisation most often decide "
        "this, and a search for a fix (gammadoctor cure --search) tries them first.",
    )


CAUSE = Cause(
    id="local_optimum",
    title="Local optimum",
    clause="it is stuck far below what the task allows",
    why="The policy has found something that pays, such as standing still, and every small change "
    "from it pays less.",
    look_alikes="A wrapper that scales the reward or shortens the episodes makes another "
    "run's return, or a published one, no guide.",
    prescribe=_prescribe,
)

"""The policy does far worse in evaluation than in training."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination


def _prescribe(_: Examination) -> Iterator[Remedy]:
    yield Remedy(
        "match_evaluation",
        "Evaluate as you train",
        "Give the evaluation environment the same wrappers, and the training normaliser's "
        "statistics, frozen. Then evaluate once with sampled actions: if that closes the gap, the "
        "policy relies on its own noise.",
    )


CAUSE = Cause(
    id="evaluation_gap",
    title="Evaluation far below training",
    clause="it does far worse in evaluation",
    why="The evaluated policy sees other inputs or takes other actions than the trained one, so "
    "the model that you save will not do what the training curve promises.",
    look_alikes="Evaluation may be harder by design: other levels, a stronger opponent, shorter "
    "episodes, or a reward without its shaping terms.",
    prescribe=_prescribe,
)

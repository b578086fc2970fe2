"""The policy's weights do not change."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Change, Remedy, Way
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import updates


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    if examination[updates.never_updates]:
        starts = Change("learning_starts", Way.DOWN, min(1000, run.budget.end // 10))
        reason = "Updates begin only after this many steps, so it must be far below the total."
        how = "to a small share of the total steps"
        yield Remedy("start_sooner", "Start learning sooner", reason, [starts], in_words=how)
        return
    if examination[updates.rate_is_nil]:
        yield Remedy(
            "raise_learning_rate",
            "Raise the learning rate",
            "This is a usual rate. Check also that no schedule brings it to 0 at once.",
            [Change("learning_rate", Way.UP, run.usual_learning_rate)],
        )
    yield Remedy(
        "check_optimiser",
        "Check that the optimiser reaches the policy",
        "Look for frozen or detached parameters, an optimiser that was built on another copy of "
        "the network, and a missing step().",
    )


CAUSE = Cause(
    id="not_updating",
    title="Policy not updating",
    clause="its policy is not being updated",
    why="The run goes through the motions, but the policy at its end is the one it began with.",
    look_alikes="Huge value gradients can use up the gradient clip and leave the actor almost "
    "still. Some policies have a fixed std by design.",
    prescribe=_prescribe,
    explains=(
        "no_signal",
        "entropy_too_high",
        "horizon_too_long",
        "horizon_too_short",
        "reward_scale",
        "update_too_small",
        "reward_terms",
    ),
)

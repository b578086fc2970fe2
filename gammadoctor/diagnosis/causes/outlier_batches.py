"""Now and then a batch holds something far outside the rest."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Change, Remedy, Way
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.dialects.spell import clips_rewards
from gammadoctor.model.signals import SignalName


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    if clips_rewards(run.set_up):
        yield Remedy(
            "clip_rewards",
            "Normalise and clip the rewards",
            "The clip bounds what one step can do to a batch. If those rare rewards are meant, "
            "the agent will now weigh them less; if they are a bug, mend the environment instead.",
            [Change("norm_reward", Way.TO, True)],
            changes_objective=True,
        )
    yield Remedy(
        "bound_outliers",
        "Find the outliers and bound them",
        "Log the largest reward and observation of each episode. A term that divides by a "
        "distance, or squares a speed, is the usual source.",
    )
    yield from remedies.larger_batches(run, "An outlier then weighs less in its batch.")


CAUSE = Cause(
    id="outlier_batches",
    title="Outlier batches",
    clause="rare outliers keep upsetting its updates",
    why="One extreme reward or observation dominates its batch: it drags the critic away, and "
    "after advantages are normalised the other samples teach next to nothing.",
    look_alikes="The tiny loss of a solved task jumps by large factors too. One point at twice "
    "the median is no spike, however quiet the rest.",
    prescribe=_prescribe,
    explains=("reward_scale",),
    ruled_out_by=(SignalName.VALUE_LOSS,),
)

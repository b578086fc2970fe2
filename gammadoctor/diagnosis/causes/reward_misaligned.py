"""The reward pays for something other than the task."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import task

PAY_FOR_FINISHING = Remedy(
    "pay_for_finishing",
    "Make finishing pay more than dawdling",
    "The rewards that it collects by not finishing outweigh the reward for success. Raise "
    "that reward, or pay for progress in place of nearness, so that waiting earns "
    "nothing.",
    changes_objective=True,
)

PAY_FOR_LIVING = Remedy(
    "pay_for_living",
    "Make failing cost more than going on",
    "If these early ends are failures, the agent has found that dying stops the costs. "
    "Add a bonus for each step alive, or a penalty for failing that is larger than the "
    "costs it saves.",
    changes_objective=True,
)


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    if examination[task.success_falls_alone]:
        yield PAY_FOR_FINISHING
        yield from remedies.lower_gamma(run.gamma, "Dawdling then earns less than finishing now.")
    else:
        yield PAY_FOR_LIVING


CAUSE = Cause(
    id="reward_misaligned",
    title="The reward pays for the wrong thing",
    clause="its reward seems to pay for the wrong thing",
    why="The agent is doing well at what it is paid for, which is dying, stalling or dawdling. "
    "More training makes that worse.",
    look_alikes="In a task with a goal, ending sooner is right. Log the success rate to tell the "
    "two apart.",
    prescribe=_prescribe,
    explains=("entropy_collapse",),
)

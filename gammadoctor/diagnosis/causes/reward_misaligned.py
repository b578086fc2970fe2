"""The reward pays for something other than the task."""

from collections.abc import Iterator
from dataclasses import replace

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


def hurry(gamma: float, lower: float) -> Remedy:
    reason = (
        "Dawdling then earns less than finishing now. Judge this by the success rate and the "
        "episodes' length: the raw return will fall, as it is what pays for dawdling."
    )
    return replace(remedies.move_gamma(gamma, lower, ""), reason=reason)


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    if examination[task.success_falls_alone]:
        yield PAY_FOR_FINISHING
        if lower := remedies.next_rung(run.gamma, up=False):
            yield hurry(run.gamma, lower)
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

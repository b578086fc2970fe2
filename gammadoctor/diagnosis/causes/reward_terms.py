"""The terms of the reward are out of balance."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import task


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    if examination[task.goal_is_unpaid]:
        yield Remedy(
            "reach_unpaid_terms",
            "Bring the unpaid terms within reach",
            "Check their conditions and thresholds by hand, as one may never be met. Then start "
            "some episodes near the goal, or add a term that pays for each step toward it.",
        )
    if examination[task.penalties_outweigh]:
        yield Remedy(
            "lighten_penalties",
            "Lighten the largest penalties",
            "Scale them down until the rewards outweigh them, and bring them back by degrees once "
            "the task is learned.",
            changes_objective=True,
        )


CAUSE = Cause(
    id="reward_terms",
    title="Reward terms out of balance",
    clause="the terms of its reward are out of balance",
    why="A term that is never paid teaches nothing. Where penalties outweigh the rest, the best "
    "that the agent can find is to keep still or to end the episode.",
    look_alikes="Penalties outweigh rewards in the first updates of most healthy runs, and some "
    "tasks are written as costs alone.",
    prescribe=_prescribe,
    explains=("no_signal", "entropy_too_high", "entropy_collapse"),
)

"""The action bounds are far from the ±1 that learners expect."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination

RESCALE = Remedy(
    "rescale_actions",
    "Rescale the actions to [-1, 1]",
    "Declare bounds of -1 and 1, and map them to the real range inside the environment, as "
    "gymnasium.wrappers.RescaleAction does. Make the real range no wider than the task needs.",
)


def _prescribe(_: Examination) -> Iterator[Remedy]:
    yield RESCALE


CAUSE = Cause(
    id="action_scale",
    title="Action bounds far from ±1",
    clause="its action bounds are far from ±1",
    why="A Gaussian policy starts at 0 with a std of 1, whatever the bounds, and its actions are "
    "then clipped. SAC and TD3 stretch their first actions over the whole range.",
    look_alikes="Wide bounds do no harm if the useful actions lie near 0 and the learner is "
    "on-policy.",
    prescribe=_prescribe,
    explains=("no_signal", "entropy_too_high", "reward_scale"),
)

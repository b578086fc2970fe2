"""Every episode pays the same, so there is nothing to learn from."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import task


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    if examination[task.groups_are_tied]:
        yield Remedy(
            "vary_rewards",
            "Make the rewards differ within a group",
            "Read some completions with their rewards, as the reward function may fail to parse "
            "them. Give partial credit, pick prompts that the model sometimes solves, or sample "
            "more completions at a higher temperature.",
        )
        return
    yield from remedies.more_exploration(
        run, "It has to stumble on the reward before it can learn."
    )
    yield remedies.shape_rewards()
    length = run.episode_length
    if length and run.horizon < length / 2:
        gamma = max(remedies.rung_near(length), remedies.next_rung(run.gamma, up=True) or 0)
        yield remedies.move_gamma(
            run.gamma, gamma, "Once found, a late reward needs a high gamma to count."
        )


CAUSE = Cause(
    id="no_signal",
    title="No reward signal",
    clause="hardly any episode pays more than another",
    why="Learning compares better episodes with worse ones. Until the agent reaches the reward by "
    "chance, no setting of the learner can help, and a lower gamma only makes it worse.",
    look_alikes="A policy that froze early, or that oversized rewards keep from moving, also "
    "never reaches the goal.",
    prescribe=_prescribe,
)

"""The task, or what the agent was resumed with, changed on the way."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import policy


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    if examination[policy.temperature_was_reset]:
        yield Remedy(
            "restore_temperature",
            "Resume with the temperature that it had",
            "Start the resumed run at the last logged temperature, or restore it with the "
            "checkpoint.",
        )
    elif run.breaks:
        yield Remedy(
            "compare_launches",
            "Find what changed at that step",
            "Compare the environment, the reward and the settings on both sides of it. After a "
            "resume, check that the normaliser's statistics were loaded with the model. If the "
            "change was meant, judge each phase by itself.",
        )
    else:
        yield Remedy(
            "evaluate_against_fixed_opponent",
            "Evaluate against a fixed opponent",
            "Log the result against a random, scripted or frozen player. That shows progress, "
            "which a game between learners cannot.",
        )


CAUSE = Cause(
    id="task_changed",
    title="The task changed",
    clause="its task, set-up or opponent changed on the way",
    why="Returns on two sides of such a change do not compare, and a fall there is not the "
    "learner's doing.",
    look_alikes="A ruinous update can fall on the same step; then the KL divergence jumps first.",
    prescribe=_prescribe,
    explains=(
        "critic_divergence",
        "outlier_batches",
        "entropy_too_high",
        "entropy_collapse",
        "evaluation_gap",
        "reward_terms",
    ),
)

"""Episodes do not end, so no return is ever complete."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import episodes

ADD_LIMIT = Remedy(
    "add_time_limit",
    "Give episodes a time limit",
    "End each episode after a fixed number of steps, as a truncation and not as a "
    "failure. Check also that the conditions for success and failure can be met.",
)


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    if examination[episodes.completions_are_capped]:
        yield Remedy(
            "raise_completion_limit",
            "Let completions finish",
            "Raise max_completion_length, and check that the tokenizer's end-of-sequence token is "
            "the one that the model emits. A cut completion never reaches its answer.",
        )
    else:
        yield ADD_LIMIT


CAUSE = Cause(
    id="no_episode_ends",
    title="Episodes never end",
    clause="its episodes do not end",
    why="Without an end there is no return to judge the agent by, and it never starts afresh, so "
    "it can spend the whole run stuck in one place.",
    look_alikes="An agent that has learned to survive for ever also stops ending episodes. A task "
    "that is meant to go on for ever needs another measure of progress.",
    prescribe=_prescribe,
    explains=("no_signal",),
)

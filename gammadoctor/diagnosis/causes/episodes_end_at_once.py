"""Episodes are over before an action can matter."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.signals import SignalName

MEND = Remedy(
    "mend_episode_end",
    "Mend the reset or the done flag",
    "Step the environment by hand after a reset, and see which condition ends the episode. "
    "Usual causes are a start that already counts as a failure, a limit in the wrong unit, "
    "and a flag that reset does not clear. No setting of the learner can help.",
)


def _prescribe(_: Examination) -> Iterator[Remedy]:
    yield MEND


CAUSE = Cause(
    id="episodes_end_at_once",
    title="Episodes end at once",
    clause="its episodes end at once",
    why="The agent never gets far enough into the task to see what its actions lead to.",
    look_alikes="A task of one decision, such as a bandit, has such episodes by design. Then look "
    "at what its reward pays for.",
    prescribe=_prescribe,
    explains=(
        "no_signal",
        "not_updating",
        "entropy_collapse",
        "entropy_too_high",
        "update_too_small",
        "update_too_large",
        "reward_terms",
        "outlier_batches",
    ),
    ruled_out_by=(SignalName.EPISODE_LENGTH,),
)

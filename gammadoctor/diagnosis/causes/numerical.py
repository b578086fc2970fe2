"""A NaN, an infinity, or a value far off the scale got into training."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination


def _prescribe(_: Examination) -> Iterator[Remedy]:
    yield Remedy(
        "check_bounds",
        "Find where the bad number comes from",
        "Check the environment's rewards and observations for NaN and for values off the scale. "
        "Check that actions are clipped to their bounds before they reach the simulator or a "
        "penalty, and that the std has a floor. Gamma is not to blame.",
    )


CAUSE = Cause(
    id="numerical",
    title="Numerical fault",
    clause="a NaN or a value far off the scale got into training",
    why="One such number reaches every weight with the next gradient step, and nothing learned "
    "survives it.",
    look_alikes="Explained variance is NaN by design when the targets are constant, and a return "
    "that is NaN throughout was simply not measured. A critic that diverges gets there by "
    "degrees.",
    prescribe=_prescribe,
    explains=(
        "critic_divergence",
        "update_too_large",
        "outlier_batches",
        "reward_scale",
        "entropy_collapse",
        "no_episode_ends",
    ),
)

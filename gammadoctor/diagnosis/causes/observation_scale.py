"""The inputs are far too large or too small for a fresh network."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination

BY_HAND = Remedy(
    "scale_observations",
    "Scale the inputs yourself",
    "Bring each to about ±1 in the environment. Take the logarithm of one that spans many "
    "powers of ten.",
)


def _prescribe(_: Examination) -> Iterator[Remedy]:
    yield remedies.normalise_observations()
    yield BY_HAND


CAUSE = Cause(
    id="observation_scale",
    title="Observations badly scaled",
    clause="its observations seem to be badly scaled",
    why="A network's first outputs are as large as its inputs. Huge ones saturate the policy, and "
    "the critic spends the run unlearning its first guesses.",
    look_alikes="A model that was loaded from a run with other rewards also starts with wrong "
    "values. So does a critic that diverged before the first point was logged.",
    prescribe=_prescribe,
    explains=(
        "critic_divergence",
        "outlier_batches",
        "reward_scale",
        "entropy_collapse",
        "temperature_runaway",
        "update_too_large",
        "no_signal",
        "numerical",
    ),
)

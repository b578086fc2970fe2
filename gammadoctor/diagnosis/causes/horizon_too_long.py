"""Gamma sums so much of the future that the effect of one action is lost in it."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    gamma = remedies.gamma_for_episodes(run.episode_length)
    yield remedies.move_gamma(run.gamma, gamma, "Shorter sums are far less noisy.")
    yield remedies.lower_lambda(
        "Advantages then look about 10 steps ahead and leave the rest to the critic, which keeps "
        "the long horizon."
    )


CAUSE = Cause(
    id="horizon_too_long",
    title="Horizon too long",
    clause="its gamma is too high for the critic to follow",
    why="Each target adds up hundreds of rewards that the action had no part in, so advantages "
    "are mostly noise, above all with λ near 1.",
    look_alikes="Unscaled rewards also spoil the fit, with a large value loss. Some tasks do need "
    "a gamma of 0.999 or more, and learn well with it.",
    prescribe=_prescribe,
)

"""Gamma hides the consequences of an action."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import returns


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    length = run.episode_length or 1
    if examination[returns.steady_decline]:  # What it gives up may lie at the episode's very end.
        gamma = remedies.rung_near(min(max(3 * length, 100), 1000))
    else:
        gamma = remedies.gamma_for_episodes(length)
    gamma = max(gamma, remedies.next_rung(run.gamma, up=True) or gamma)
    yield remedies.move_gamma(
        run.gamma, gamma, "Later rewards then count toward an action's worth."
    )
    if higher := remedies.next_rung(gamma, up=True):
        yield remedies.move_gamma(
            run.gamma, max(higher, 0.99), "For rewards that come later still."
        )


CAUSE = Cause(
    id="horizon_too_short",
    title="Horizon too short",
    clause="its gamma seems too low to see what its actions lead to",
    why="The agent does well what it was asked: to collect the next few rewards. Whatever pays "
    "off later carries no weight, so the true return can even fall as the agent improves.",
    look_alikes="A horizon that is a small share of the episode is no fault: a healthy "
    "HalfCheetah sees 0.2% of its own. A task whose rewards are immediate needs no more.",
    prescribe=_prescribe,
    explains=("no_signal", "entropy_collapse"),
)

"""The returns are too large for the critic to reach."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Remedy
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.signals import SignalName


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    yield remedies.normalise_rewards()
    yield from remedies.shrink_targets(run.gamma)


CAUSE = Cause(
    id="reward_scale",
    title="Rewards too large for the critic",
    clause="its rewards are too large for the critic",
    why="The critic saturates before it reaches its targets and predicts one value everywhere, so "
    "advantages are mostly noise. Its large gradients also use up the gradient clip that it "
    "shares with the actor.",
    look_alikes="A large value loss alone is harmless: it grows with the square of the reward "
    "scale. A loss that starts small and then grows is divergence.",
    prescribe=_prescribe,
    explains=(
        "no_signal",
        "not_updating",
        "entropy_too_high",
        "horizon_too_long",
        "update_too_small",
    ),
    ruled_out_by=(SignalName.VALUE_LOSS,),
)

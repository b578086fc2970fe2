"""SAC's tuned temperature grows without bound."""

from collections.abc import Iterator

from gammadoctor.diagnosis.cause import Cause, Change, Remedy, Way
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.signals import SignalName


def _prescribe(_: Examination) -> Iterator[Remedy]:
    yield Remedy(
        "fix_temperature",
        "Fix the temperature",
        "A fixed temperature cannot run away. If it must be tuned, lower the target entropy: with "
        "narrow action bounds the usual target can be out of reach. Check the sign of its loss, "
        "too.",
        [Change("ent_coef", Way.TO, 0.1)],
    )


CAUSE = Cause(
    id="temperature_runaway",
    title="Temperature ran away",
    clause="its temperature ran away",
    why="The temperature rises for as long as the entropy is under its target. If the target "
    "cannot be reached, the entropy bonus swamps the reward and takes the critic with it.",
    look_alikes="Large rewards raise the temperature too, but it then settles. A critic that "
    "diverges first drags it along.",
    prescribe=_prescribe,
    explains=("critic_divergence", "numerical", "outlier_batches"),
    ruled_out_by=(SignalName.TEMPERATURE,),
)

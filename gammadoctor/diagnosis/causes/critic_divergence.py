"""The critic chases its own estimates away from any real return."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Change, Remedy, Way
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import horizon
from gammadoctor.model.algorithms import Family
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import literal


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    changes = [remedies.slower_rate(run)]
    reason = "Slower steps, toward a target that moves slowly, damp the feedback."
    if run.algorithm.family == Family.Q_LEARNING:
        changes.append(Change("target_update_interval", Way.UP, 1000))
    else:
        changes.append(Change("tau", Way.DOWN, 0.005))
    is_endless = bool(examination[horizon.horizon_is_long])
    if is_endless:
        changes.append(Change("gamma", Way.DOWN, 0.99))
        reason += (
            f" At γ {literal(run.gamma)} hardly any of an error dies away; at 0.99 it fades "
            "within about 100 steps."
        )
    how = "to a third of its value"
    yield Remedy("steady_the_critic", "Steady the critic", reason, changes, is_endless, how)
    if run.reading.home_made:
        reason = (
            "The next state's value must be left out where an episode has terminated, and no "
            "gradient may flow through the target."
        )
        yield Remedy("check_targets", "Check the critic's targets", reason)
    if not is_endless:
        yield from remedies.lower_gamma(run.gamma, "Each backup then shrinks an error by more.")


CAUSE = Cause(
    id="critic_divergence",
    title="Critic diverged",
    clause="its critic diverged",
    why="The critic's targets are built from its own estimates, so an overestimate feeds the next "
    "one. The actor then follows values that no rewards back. Off-policy learners are most prone, "
    "DDPG above all: TD3 and SAC take the lower of two critics.",
    look_alikes="A healthy critic's loss also grows as returns grow, but stays small beside them. "
    "A loss that is large from the first update is a matter of reward scale.",
    prescribe=_prescribe,
    explains=(
        "reward_scale",
        "horizon_too_long",
        "outlier_batches",
        "no_signal",
        "numerical",
        "update_too_large",
        "temperature_runaway",
    ),
    ruled_out_by=(SignalName.VALUE_LOSS,),
)

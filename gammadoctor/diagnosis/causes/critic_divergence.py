"""The critic chases its own estimates away from any real return."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import STRONG, Cause, Remedy, Sighting
from gammadoctor.model.run import Value
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, literal

GROWTH = 100.0  # Of the squared error, from its early level.
BEYOND = 3.0  # Times the largest value that the rewards allow.


def _detect(case: Case) -> Sighting | None:
    size = case.value_size
    return _runaway_error(case, size) or (_runaway_values(case, size) if size else None)


def _runaway_error(case: Case, size: float | None) -> Sighting | None:
    error = case.squared_error
    if error is None or len(error) < 8:
        return None
    early, late = error.level(0, 0.03), error.level(0.9)
    if early <= 0 or late < GROWTH * early or late < 100:
        return None
    # Errors grow in step with the returns of an agent that learns. They do not outgrow them.
    if (late**0.5 < (BEYOND if case.learned else 0.5) * size) if size else late < GROWTH**2 * early:
        return None
    since = error.since(error.values > 10 * early)
    if since is None or error.level(0.9) < 0.1 * error.level(0.5, 0.9):
        return None
    evidence = f"The critic's squared error grew from {figure(early)} to {figure(late)}"
    evidence += f", while the rewards allow values of only about {figure(size)}." if size else "."
    return Sighting(
        evidence, (since, error.end), STRONG, SignalName.VALUE_LOSS, critical=not case.learned
    )


def _runaway_values(case: Case, size: float) -> Sighting | None:
    values, alpha = case.curve(SignalName.Q_VALUE), case.curve(SignalName.TEMPERATURE)
    if values is None or len(values) < 8 or not case.troubled or case.known("norm_reward"):
        return None
    # SAC's values include its entropy bonus, some nats for each step of the horizon.
    bound = max(size, 1.0) + (10 * alpha.late * min(case.horizon, 1000) if alpha else 0)
    late = abs(values.level(0.9))
    if late < BEYOND * bound or late < abs(values.level(0.4, 0.6)):
        return None
    since = int(values.steps[np.argmax(np.abs(values.values) > bound)])
    evidence = (
        f"Q reached {figure(values.level(0.9))} and is still growing, while the rewards allow "
        f"only about {figure(bound)}."
    )
    return Sighting(evidence, (since, values.end), STRONG, SignalName.Q_VALUE, critical=True)


def _prescribe(case: Case) -> Iterator[Remedy]:
    changes: dict[str, Value] = {"learning_rate": remedies.lower_learning_rate(case)}
    reason = "Slower steps, toward a target that moves slowly, damp the feedback."
    if (case.known("tau") or 0) > 0.02 and "DQN" not in (case.reading.algorithm or ""):
        changes["tau"] = 0.005
    elif (case.known("target_update_interval") or 500) < 500 and "DQN" in (
        case.reading.algorithm or ""
    ):
        changes["target_update_interval"] = 1000
    endless = (case.known("gamma") or 0) > 0.995
    if endless:
        changes["gamma"] = 0.99
        reason += (
            f" At γ {literal(case.gamma)} hardly any of an error dies away; at 0.99 it fades "
            "within about 100 steps."
        )
    yield Remedy("steady_the_critic", "Steady the critic", reason, changes, endless)
    if lower := remedies.next_rung(0.99 if endless else case.gamma, up=False):
        yield remedies.move_gamma(case.gamma, lower, "Each backup then shrinks an error by more.")


CAUSE = Cause(
    id="critic_divergence",
    title="Critic diverged",
    clause="its critic diverged",
    looks_for=f"A squared critic error that grew {GROWTH:g}-fold and has outgrown any value that "
    f"the rewards allow, or a Q that is {BEYOND:g} times that bound and rising.",
    why="The critic's targets are built from its own estimates, so an overestimate feeds the next "
    "one. The actor then follows values that no rewards back. Off-policy learners are most prone, "
    "DDPG above all: TD3 and SAC take the lower of two critics.",
    look_alikes="A healthy critic's loss also grows as returns grow, but stays small beside them. "
    "A loss that is large from the first update is a matter of reward scale.",
    detect=_detect,
    prescribe=_prescribe,
    explains=(
        "reward_scale",
        "horizon_too_long",
        "outlier_batches",
        "no_signal",
        "numerical",
        "update_too_large",
    ),
)

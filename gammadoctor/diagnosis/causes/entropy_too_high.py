"""The entropy bonus outweighs the reward, or ε never comes down."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.cause import Cause, Change, Remedy, Way
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import policy


def _prescribe(examination: Examination) -> Iterator[Remedy]:
    run = examination.features
    if examination[policy.acts_at_random]:
        reason = "Bring it down to about 0.05 within the first tenth or so of training."
        yield Remedy("decay_epsilon", "Let ε decay sooner", reason)
        return
    now, bonus = abs(run.known("ent_coef") or 0), 0.0
    is_gaussian = run.randomness is not None and run.randomness.is_gaussian
    if now and not is_gaussian:
        bonus = min(0.1 if run.algorithm.off_policy else 0.01, remedies.round_figure(now / 10))
    yield Remedy(
        "lower_entropy_bonus",
        "Lower the entropy bonus",
        "The reward then decides how random the policy is.",
        [Change("ent_coef", Way.DOWN, bonus, if_unsaved=not run.algorithm.off_policy)],
    )
    if is_gaussian:
        yield remedies.slow_down(run, "The std then drifts less with each noisy update.")


CAUSE = Cause(
    id="entropy_too_high",
    title="Too much exploration",
    clause="it is kept too random",
    why="A policy that is paid more for being random than for the task never commits. A "
    "Gaussian's entropy has "
    "no ceiling, and clipped actions hide the cost, so its std can grow without end.",
    look_alikes="A policy also stays random when it sees no reward, or when huge value gradients "
    "use up the gradient clip.",
    prescribe=_prescribe,
    explains=("no_signal", "numerical"),
)

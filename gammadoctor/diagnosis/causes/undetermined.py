"""The run failed, and the evidence does not say why."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import Cause, Remedy, Sighting
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.signals import SignalName


def _detect(case: Case) -> Sighting | None:
    if not case.troubled or case.returns is None:
        return None
    wanted = {
        SignalName.VALUE_LOSS: "the value loss",
        SignalName.EXPLAINED_VARIANCE: "explained variance",
        SignalName.ENTROPY: "entropy",
        SignalName.KL: "the KL divergence",
    }
    names = [SignalName.VALUE_LOSS] if case.reading.off_policy else list(wanted)
    missing = [wanted[name] for name in names if name not in case.curves]
    evidence = "None of the logged signals shows a known fault."
    if missing:
        evidence += f" Not logged: {', '.join(missing)}."
    if case.known("gamma") is None:
        evidence += " Gamma is not stored, so it could not be judged; enter it."
    steps = case.course.failure or case.returns.span()
    return Sighting(evidence, steps, 0, case.course.signal or SignalName.RETURN)


def _prescribe(case: Case) -> Iterator[Remedy]:
    """What most often helps, as things to try."""
    error = case.squared_error
    if case.course.outcome == Outcome.COLLAPSED:
        yield remedies.slow_down(
            case, "Worth a trial: smaller steps are the commonest cure of a collapse."
        )
    if error is not None and error.late > 10:
        yield remedies.normalise_rewards()
    if case.course.outcome == Outcome.STALLED and case.known("gamma") is not None:
        up = case.horizon < min(400, case.episode_length or 400)
        if gamma := remedies.next_rung(case.gamma, up):
            state = "Stable but on a plateau, it may need to see further."
            yield remedies.move_gamma(
                case.gamma,
                gamma,
                state if up else "It sees all of an episode and more, which adds noise.",
            )
    if case.course.outcome == Outcome.STALLED:
        yield remedies.more_exploration(case, "Worth a trial: it may be stuck on a local optimum.")
    steps, length = case.known("n_steps"), case.episode_length
    if steps and length and steps < length / 10:
        yield remedies.larger_batches(case, "Worth a trial: a rollout holds little of an episode.")


CAUSE = Cause(
    id="undetermined",
    title="Cause undetermined",
    clause="the log does not show why",
    looks_for="A return that stalled or collapsed while no other cause shows.",
    why="The fixes offered are things to try, not conclusions.",
    look_alikes="A curriculum, a changed reward or a stronger opponent lowers the return of a "
    "healthy learner. A run that began from a trained model may have had nothing left to gain.",
    detect=_detect,
    prescribe=_prescribe,
)

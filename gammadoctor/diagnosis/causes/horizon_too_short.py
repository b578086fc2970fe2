"""Gamma hides the consequences of an action."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import LIKELY, POSSIBLE, STRONG, Cause, Remedy, Sighting
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, horizon_steps, literal

FEW_STEPS, VERY_FEW_STEPS = 7.0, 3.5
LEAST_EPISODE_IN_HORIZONS = 5.0


def _detect(case: Case) -> Sighting | None:
    if case.known("gamma") is None or case.horizon > FEW_STEPS or case.returns is None:
        return None
    length, fit = case.episode_length, case.curve(SignalName.EXPLAINED_VARIANCE)
    if length is not None and length < LEAST_EPISODE_IN_HORIZONS * case.horizon:
        return None
    tiny = case.horizon <= VERY_FEW_STEPS
    fits = fit is None or fit.late > 0.7
    levelled = case.learned and (case.course.plateau or case.meagre) and tiny and length is not None
    if not (levelled or (case.troubled and (fits or tiny))):
        return None
    evidence = f"At γ {literal(case.gamma)} the agent looks {horizon_steps(case.horizon)} ahead"
    evidence += f", in episodes of {length:,.0f}." if length else "."
    if fit is not None and fits:
        evidence += (
            f" The critic fits well (explained variance {figure(fit.late)}), yet the return has "
            "stopped rising."
        )
    else:
        evidence += " The return has stopped rising."
    strength = POSSIBLE if levelled else STRONG if fits and tiny else LIKELY
    return Sighting(
        evidence, case.returns.span(), strength, case.course.signal or SignalName.RETURN
    )


def _prescribe(case: Case) -> Iterator[Remedy]:
    gamma = remedies.gamma_for_episodes(case.episode_length)
    yield remedies.move_gamma(
        case.gamma, gamma, "Later rewards then count toward an action's worth."
    )
    if higher := remedies.next_rung(gamma, up=True):
        yield remedies.move_gamma(
            case.gamma, max(higher, 0.99), "For rewards that come later still."
        )


CAUSE = Cause(
    id="horizon_too_short",
    title="Horizon too short",
    clause="its gamma is too low to see what its actions lead to",
    looks_for=f"A known gamma with a horizon of at most {FEW_STEPS:g} steps, far less than an "
    "episode, and a return that stalls although the critic fits.",
    why="The agent does well what it was asked: to collect the next few rewards. Whatever pays off "
    "later than that carries no weight.",
    look_alikes="A horizon that is a small share of the episode is no fault: a healthy "
    "HalfCheetah sees 0.2% of its own. A task whose rewards are immediate needs no more.",
    detect=_detect,
    prescribe=_prescribe,
    explains=("no_signal",),
)

"""Gamma sums so much of the future that the effect of one action is lost in it."""

from collections.abc import Iterator

from gammadoctor.diagnosis import remedies
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import LIKELY, Cause, Remedy, Sighting
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, horizon_steps, literal

LONG_HORIZON = 400.0
POOR_FIT = 0.7
SCALED_ERROR = 500.0  # Above this squared error the scale of the rewards comes first.


def _detect(case: Case) -> Sighting | None:
    if case.known("gamma") is None or case.horizon < LONG_HORIZON or case.returns is None:
        return None
    if not (case.troubled or case.creeping):
        return None
    fit, error = case.curve(SignalName.EXPLAINED_VARIANCE), case.squared_error
    sees = f"At γ {literal(case.gamma)} the agent looks {horizon_steps(case.horizon)} ahead"
    if fit is None:
        values = case.curve(SignalName.Q_VALUE)
        if (
            not case.troubled
            or values is None
            or abs(values.late) < 1.2 * abs(values.level(0.4, 0.6))
        ):
            return None
        evidence = (
            f"{sees}, and Q is still drifting (now {figure(values.late)}) instead of settling."
        )
        return Sighting(evidence, values.span(0.5), LIKELY, SignalName.Q_VALUE)
    typical = fit.level(0.25)
    if typical >= POOR_FIT or (error is not None and error.late > SCALED_ERROR):
        return None
    evidence = (
        f"{sees}. The rewards are of a fair size, yet explained variance is only {figure(typical)}."
    )
    if (smoothing := case.known("gae_lambda") or 0) >= 0.99:
        evidence += f" With λ {literal(smoothing)} nothing shortens the sums."
    return Sighting(evidence, fit.span(), LIKELY, SignalName.EXPLAINED_VARIANCE)


def _prescribe(case: Case) -> Iterator[Remedy]:
    gamma = remedies.gamma_for_episodes(case.episode_length)
    yield remedies.move_gamma(case.gamma, gamma, "Shorter sums are far less noisy.")
    if (case.known("gae_lambda") or 1) > 0.9:
        yield Remedy(
            "lower_lambda",
            "Keep gamma and lower λ",
            "Advantages then look about 10 steps ahead and leave the rest to the critic, which "
            "keeps the long horizon. This is the sound form of a short gamma for advantages beside "
            "a long one for values.",
            {"gae_lambda": 0.9},
        )


CAUSE = Cause(
    id="horizon_too_long",
    title="Horizon too long",
    clause="its gamma is too high for the critic to follow",
    looks_for=f"A known gamma with a horizon of {LONG_HORIZON:g} steps or more, rewards of a fair "
    f"size, explained variance under {POOR_FIT}, and a return that stalls or only creeps.",
    why="Each target adds up hundreds of rewards that the action had no part in, so advantages are "
    "mostly noise, above all with λ near 1.",
    look_alikes="Unscaled rewards also spoil the fit, with a large value loss. Some tasks do need "
    "a gamma of 0.999 or more, and learn well with it.",
    detect=_detect,
    prescribe=_prescribe,
)

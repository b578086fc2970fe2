"""What else to do, where no setting says it: above all, the next experiment."""

from collections.abc import Iterator

from gammadoctor.diagnosis.progress import Standing
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.diagnosis.symptoms import critic, extent, horizon, returns, task, updates
from gammadoctor.dialects.spell import takes_effect
from gammadoctor.model.diagnosis import Fix, Outcome
from gammadoctor.model.signals import MEASURE_WORDS, SignalName
from gammadoctor.model.words import figure

_SWEEP = "sweep gamma (gammadoctor sweep)"
_SEARCH = "search for a fix (gammadoctor cure --search)"
_PROBE = "probe the environment (gammadoctor probe)"


def advise(
    examination: Examination,
    cause: str | None,
    fixes: tuple[Fix, ...],
    candidates: tuple[str, ...],
    was_probed: bool,
) -> Iterator[str]:
    """Yield paragraphs of advice. Lines after the first of a paragraph are code."""
    run = examination.features
    if candidates:
        yield (
            "If one of these tags measures progress, pick it in the window or pass --map "
            f"return=TAG (return=-TAG where lower is better): {', '.join(candidates)}."
        )
    if run.progress.signal is None:
        yield from _finding_the_return(examination, cause)
    elif run.progress.outcome == Outcome.UNKNOWN:
        yield (
            "A return that never varies cannot show progress. It may be the most that the task "
            "pays, or a sum over players; then evaluate against a fixed opponent."
        )
    if run.standing == Standing.HOLDING and not cause:
        yield "Open the earlier part of its training too, or compare it with a random policy."
    if run.learned and not cause:
        yield from _going_further(examination)
    if cause == "undetermined" or (cause and not fixes):
        yield _next_experiment(examination, was_probed)
    if cause in ("horizon_too_long", "critic_divergence") and run.known("gamma") == 1:
        yield (
            "At γ = 1 the return of a task that never ends has no bound, and a time limit that is "
            "bootstrapped through counts as never ending. Use γ < 1, true episode ends, or an "
            "average-reward method."
        )
    if cause == "horizon_too_long":
        yield (
            "If the task really needs this horizon, try a lower λ, potential-based shaping or SAC. "
            "Beyond those lie hierarchical RL, world models (DreamerV3 uses γ 0.997) and successor "
            "representations. Do not rescale rewards by (γ_new/γ_old)ᵗ: that wipes out late "
            "rewards."
        )
    if fixes and "gamma" in fixes[0].changes and takes_effect(run.set_up, "norm_gamma"):
        yield (
            "To resume with another gamma, pass it to load(path, gamma=...). Setting model.gamma "
            "leaves the rollout buffer's own unchanged."
        )


def _finding_the_return(examination: Examination, cause: str | None) -> Iterator[str]:
    dialect = examination.features.reading.dialect
    if cause == "no_episode_ends":
        return
    if dialect.always_logs_returns:
        yield f"{dialect.name} logs a return once an episode ends, and none has ended yet."
    else:
        said = "Either no episode has ended yet, or the return is not logged."
        how = dialect.how_to_log.get(SignalName.RETURN)
        yield f"{said} To log it:\n{how}" if how else said


def _going_further(examination: Examination) -> Iterator[str]:
    """Advise a run that learned, and has not finished learning."""
    run = examination.features
    success = run.curves.get(SignalName.SUCCESS_RATE)
    if success and not success.highest:
        yield (
            "Its success rate is 0 throughout. If the environment does report success, watch an "
            "episode: the return may be rising for something other than the task."
        )
    if examination[returns.levelled_off] or not examination[returns.rise_has_begun]:
        if looks := examination[horizon.sees_little_of_an_episode]:
            yield f"{looks.evidence} If you hoped for more, {_SWEEP} upward."
        return
    measure = MEASURE_WORDS[run.measure_name]
    yield f"Its {measure} is still rising: train on, to about {run.at(2 * run.budget.end)}."
    if run.fit is None or not examination[critic.fit_is_poor]:
        return
    said = (
        f"Its critic lags (explained variance {figure(run.fit.second_half)} in the second half), "
        "which slows learning."
    )
    error = run.squared_error
    can_normalise = takes_effect(run.set_up, "norm_reward") and not examination.first(
        critic.small_error, task.rewards_are_normalised
    )
    if error and can_normalise:
        said += f" Its squared error is about {figure(error.second_half)}"
        yield f"{said}, so try normalising the rewards, and then {_SWEEP}."
    else:
        yield f"{said} Shorter sums are easier to predict, so {_SWEEP}."


def _next_experiment(examination: Examination, was_probed: bool) -> str:
    run = examination.features
    if examination[returns.steady_decline] and examination[updates.kl_is_calm]:
        return (
            "A steady fall under small updates means that the agent is getting better at something "
            f"else than this return, as when gamma is too low. Next, {_SWEEP} upward, and check "
            "that the logged return is the reward that it trains on."
        )
    if examination[returns.steady_decline] and run.reading.home_made:
        then = "" if was_probed else f" Next, {_PROBE}."
        return f"It gets steadily worse, so check the sign of the policy's loss.{then}"
    if run.standing == Standing.COLLAPSED:
        return (
            "Next, go back to a checkpoint from before the fall and train on with another seed. If "
            "it falls at the same step, the task changes there; if not, it is unstable."
        )
    longer = "" if examination[extent.long_run] else " train five times as long, or"
    if was_probed:
        return f"Next,{longer} {_SEARCH}."
    return (
        f"Next, {_PROBE}, which shows whether its reward can be learned from. If it can,{longer} "
        f"{_SEARCH}."
    )

"""What else to try, where no three settings say it."""

from collections.abc import Iterator

from gammadoctor.diagnosis.case import Case
from gammadoctor.model.diagnosis import Fix, Outcome
from gammadoctor.model.signals import SignalName

_LOG_RETURN = 'writer.add_scalar("episode_return", total_reward, step)'


def advise(case: Case, cause: str | None, fixes: tuple[Fix, ...]) -> Iterator[str]:
    """Paragraphs of advice. Lines after the first of a paragraph are code."""
    reading = case.reading
    if case.course.outcome == Outcome.UNKNOWN:
        how = reading.dialect.how_to_log.get(SignalName.RETURN, _LOG_RETURN)
        yield (
            "Log the raw return of each episode; without it, nothing shows whether a run "
            f"learns.\n{how}"
        )
    if cause is None or cause in ("numerical", "not_updating"):
        return
    if case.known("gamma") == 1:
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
    if cause in ("reward_scale", "horizon_too_long") and not reading.off_policy:
        yield (
            "A value warm-up, which trains only the critic for the first steps, is often advised "
            "here. Its benefit is unproven."
        )
    if cause == "undetermined" and reading.algorithm == "PPO":
        yield (
            "A last resort is the conservative recipe: γ 0.95, normalised rewards, n_steps 4096, "
            "batch 256, λ 0.9, ent_coef 0.01, gradient clip 0.5 and a value warm-up. It changes so "
            "much at once that only a trial can say whether it helps, and not why."
        )
    if (
        any("gamma" in fix.changes for fix in fixes[:1])
        and "norm_gamma" in reading.spelling.recipes
    ):
        yield (
            "To resume with another gamma, pass it to load(path, gamma=...). Setting model.gamma "
            "leaves the rollout buffer's own unchanged."
        )

"""Symptoms in how random the policy is."""

from dataclasses import replace

from gammadoctor.diagnosis.exploration import SPENT_ENTROPY, SPENT_STD, STILL_RANDOM
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Observation, of_setting, symptom
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, literal

# Times the first std. Learning narrows a Gaussian, and noise alone moves it by a few per cent.
GROWN_STD = 1.5
# Times the first std, or a unit one. Nearly all actions then land outside bounds of ±1.
EXPLODED_STD = 5.0
# Of the run. A policy that froze this soon had not seen much of the task.
EARLY_SHARE = 0.3
# Tuned entropy coefficients are 0.01 or less, and 0.05 in the most exploratory.
LARGE_BONUS = 0.08
# An entropy coefficient that is implied by the losses is good to about this.
NEGATIVE_BONUS = -0.05
# SAC's temperature. It starts at 1 and settles well under that unless the rewards are large.
HOT_TEMPERATURE = 0.5
# Times a tuned temperature's start, or 1. Large rewards raise it too, but then it settles.
RUNAWAY_TEMPERATURE = 10.0


@symptom(
    f"a discrete policy's entropy under {SPENT_ENTROPY:.0%} of its most, or a Gaussian's std under "
    f"{SPENT_STD:.0%} of its first, until the end"
)
def randomness_is_spent(run: Features) -> Observation | None:
    randomness = run.randomness
    since = randomness.spent_since() if randomness else None
    if randomness is None or since is None:
        return None
    curve = randomness.curve
    if curve.first < 2 * SPENT_ENTROPY * randomness.full:
        evidence = (
            f"{randomness.words} is only {figure(curve.first)} at the first update, and ends at "
            f"{figure(curve.final)}."
        )
    else:
        evidence = (
            f"{randomness.words} fell from {figure(curve.first)} to {figure(curve.final)}, and has "
            f"been all but gone since {run.at(since)}."
        )
    half_gone = curve.first_where(curve.values < randomness.full / 2)
    return Observation(evidence, (since, curve.end), randomness.signal, min(since, half_gone))


@symptom(f"randomness that was spent within the first {EARLY_SHARE:.0%} of the run")
def spent_early(run: Features) -> Observation | None:
    spent = randomness_is_spent.detect(run)
    return spent if spent and spent.steps[0] <= EARLY_SHARE * spent.steps[1] else None


@symptom(f"an entropy or std that is still at {STILL_RANDOM:.0%} of its most")
def still_random(run: Features) -> Observation | None:
    randomness = run.randomness
    if randomness is None or len(randomness.curve) < 2 or randomness.has_narrowed:
        return None
    curve = randomness.curve
    evidence = (
        f"{randomness.words} went from {figure(curve.first)} to {figure(curve.final)}: the policy "
        "is no less random than it began."
        if curve.final >= curve.first
        else f"{randomness.words} has only gone from {figure(curve.first)} to "
        f"{figure(curve.final)}, so the policy is still near its start."
    )
    return Observation(evidence, curve.span, randomness.signal)


@symptom("an entropy or std that has only begun to fall")
def barely_narrowed(run: Features) -> Observation | None:
    randomness = run.randomness
    if randomness is None or randomness.curve.late >= randomness.curve.first:
        return None
    seen = still_random.detect(run)
    return seen and replace(seen, onset=randomness.curve.end)


@symptom("an entropy or std that is higher at the end than early on, or in the middle")
def randomness_rises(run: Features) -> Observation | None:
    randomness = run.randomness
    if randomness is None or randomness.spent_since() is not None:
        return None
    curve = randomness.curve
    if curve.late <= min(curve.early, curve.middle):
        return None
    return Observation(f"{randomness.words} is rising.", curve.late_span, randomness.signal)


@symptom("an entropy or std that never changes")
def randomness_is_constant(run: Features) -> Observation | None:
    randomness = run.randomness
    if randomness is None or len(randomness.curve) <= 2 or randomness.has_narrowed:
        return None
    curve = randomness.curve
    if figure(curve.highest) != figure(curve.lowest):
        return None
    evidence = f"{randomness.words} stays at {figure(curve.first)}."
    return Observation(evidence, curve.span, randomness.signal)


@symptom(f"an action std that grew {GROWN_STD:g}-fold")
def std_grew(run: Features) -> Observation | None:
    randomness = run.randomness
    if randomness is None or not randomness.is_gaussian:
        return None
    std = randomness.curve
    if std.last <= std.first or std.final < GROWN_STD * std.first:
        return None
    evidence = f"{randomness.words} grew from {figure(std.first)} to {figure(std.final)}."
    since = std.first_where(std.values >= GROWN_STD * std.first)
    return Observation(evidence, (since, std.end), randomness.signal)


@symptom(f"an action std that grew to over {EXPLODED_STD:g}")
def std_exploded(run: Features) -> Observation | None:
    randomness = run.randomness
    if randomness is None or randomness.curve.last < EXPLODED_STD * max(randomness.full, 1):
        return None
    return std_grew.detect(run)


@symptom(f"an entropy coefficient of {LARGE_BONUS} or more, saved or implied by the losses")
def bonus_is_large(run: Features) -> Observation | None:
    if run.randomness is None or (run.entropy_coefficient or 0) < LARGE_BONUS:
        return None
    return of_setting(run, f"{_coefficient(run)}; 0.01 or less is usual.")


@symptom("a negative entropy coefficient")
def bonus_is_negative(run: Features) -> Observation | None:
    if run.randomness is None or (run.entropy_coefficient or 0) > NEGATIVE_BONUS:
        return None
    return of_setting(run, f"{_coefficient(run)}, which punishes exploring: check its sign.")


@symptom(f"an ε that stays above {STILL_RANDOM}")
def acts_at_random(run: Features) -> Observation | None:
    epsilon = run.curves.get(SignalName.EXPLORATION_RATE)
    if epsilon is None or not STILL_RANDOM < epsilon.lowest <= epsilon.highest <= 1:
        return None
    evidence = f"ε is still {figure(epsilon.last)}, so nearly every action is random."
    return Observation(evidence, epsilon.span, SignalName.EXPLORATION_RATE)


@symptom("a discrete policy's entropy that never changes")
def choices_never_change(run: Features) -> Observation | None:
    is_discrete = run.randomness is not None and not run.randomness.is_gaussian
    return randomness_is_constant.detect(run) if is_discrete else None


@symptom("a fixed SAC temperature above the reward of a step")
def temperature_is_hot(run: Features) -> Observation | None:
    alpha, length = run.curves.get(SignalName.TEMPERATURE), run.episode_length
    if not (alpha and length and run.returns) or len(alpha) < 2 or alpha.highest > alpha.lowest:
        return None
    reward = abs(run.returns.late) / length
    if alpha.first < max(reward, HOT_TEMPERATURE):
        return None
    evidence = (
        f"The temperature α is fixed at {figure(alpha.first)}, while a step pays about "
        f"{figure(reward)}."
    )
    return Observation(evidence, alpha.span, SignalName.TEMPERATURE)


@symptom(f"a SAC temperature that has grown {RUNAWAY_TEMPERATURE:g}-fold, and is still doubling")
def temperature_runs_away(run: Features) -> Observation | None:
    alpha = run.curves.get(SignalName.TEMPERATURE)
    if alpha is None or alpha.final < RUNAWAY_TEMPERATURE * max(alpha.first, 1):
        return None
    if alpha.final < 2 * alpha.middle:
        return None
    evidence = f"The temperature α grew from {figure(alpha.lowest)} to {figure(alpha.final)}."
    since = alpha.since(alpha.values >= 2 * alpha.lowest) or alpha.begin
    return Observation(evidence, (since, alpha.end), SignalName.TEMPERATURE)


@symptom("a SAC temperature that leapt at a resume")
def temperature_was_reset(run: Features) -> Observation | None:
    alpha = run.curves.get(SignalName.TEMPERATURE)
    if alpha is None or not run.breaks:
        return None
    step = run.breaks[-1].step
    before, after = alpha.before(step), alpha.before(step + 1)
    if after <= RUNAWAY_TEMPERATURE * before:
        return None
    evidence = (
        f"There the temperature α leapt from {figure(before)} to {figure(after)}, so it was not "
        "restored with the model."
    )
    return Observation(evidence, (step, step), SignalName.TEMPERATURE)


def _coefficient(run: Features) -> str:
    how = "is" if run.known("ent_coef") else "that the losses imply is about"
    return f"The entropy coefficient {how} {literal(float(f'{run.entropy_coefficient:.2g}'))}"

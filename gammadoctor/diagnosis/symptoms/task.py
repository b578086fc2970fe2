"""Symptoms in the task: what its reward pays for, its spaces, and whether it changed."""

import re

from gammadoctor.diagnosis import progress
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.phases import Reason
from gammadoctor.diagnosis.symptom import Observation, of_setting, symptom
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.signals import MEASURE_WORDS, SignalName
from gammadoctor.model.words import figure

# Of the first episodes' length. Learning to end them this much sooner is no side effect.
MUCH_SHORTER = 0.25
# Of a step's first reward. Reaching a goal sooner leaves that the same, or improves it.
PAYS_WORSE = 0.1
# Of the points. A briefer spell of success may rest on one or two episodes.
LASTING_SUCCESS = 0.15
# Of all terms' sizes together. A term under this is never paid, to all intents.
UNPAID = 1e-4
# Of GRPO's groups. A group of equal rewards has no advantages, so it gives no gradient.
TIED_SHARE = 0.9
# An action bound. A unit Gaussian never gets this far, and SAC spreads its first actions over it.
WIDE_BOUND = 20.0
# An action bound. Nearly all of SAC's actions are then far outside any range of use near 0.
VERY_WIDE_BOUND = 80.0
# An action bound. Over nine tenths of a unit Gaussian's actions are clipped to it.
NARROW_BOUND = 0.1
# An input. It saturates a fresh network's tanh units on its own, and swamps every other input.
HUGE_INPUT = 1000.0
# The largest input. A fresh network's output then hardly depends on its inputs at all.
TINY_INPUT = 0.001

_TERMS_SHOWN = 3
_GOAL_WORDS = re.compile(r"goal|success|lift|reach|grasp|track|progress|complet|insert|place", re.I)
_NUMBER = re.compile(r"-?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?)")


@symptom("a success rate that collapsed while the return did not")
def success_falls_alone(run: Features) -> Observation | None:
    if SignalName.SUCCESS_RATE not in run.curves or SignalName.RETURN not in run.curves:
        return None
    success, returns = run.judge.by(SignalName.SUCCESS_RATE), run.curves[SignalName.RETURN]
    failure, trend = success.progress.failure, success.trend
    if failure is None or trend is None or trend.best < progress.MOSTLY_SUCCEEDS:
        return None
    then = returns.before(trend.best_step + 1)
    lasted = (trend.curve.values >= progress.MOSTLY_SUCCEEDS).mean()
    if returns.final < then or lasted < LASTING_SUCCESS:
        return None
    evidence = (
        f"The success rate fell from {figure(trend.best)} to {figure(trend.final)}, while the "
        f"return went from {figure(then)} to {figure(returns.final)}: failing pays better."
    )
    return Observation(evidence, failure, SignalName.SUCCESS_RATE)


@symptom("a success rate of a half or more")
def mostly_succeeds(run: Features) -> Observation | None:
    success = run.curves.get(SignalName.SUCCESS_RATE)
    if success is None or (rate := float(success.part(1 / 2).mean())) < progress.MOSTLY_SUCCEEDS:
        return None
    evidence = f"It succeeds in {rate:.0%} of its episodes."
    return Observation(evidence, success.late_span, SignalName.SUCCESS_RATE)


@symptom("a negative return that rises only as episodes shorten, while each step pays worse")
def ending_pays(run: Features) -> Observation | None:
    returns, lengths = run.curves.get(SignalName.RETURN), run.lengths
    if not (returns and lengths) or returns.last >= 0 or not returns.early < returns.late < 0:
        return None
    if not 0 < lengths.late <= MUCH_SHORTER * lengths.early:
        return None
    before, after = returns.early / lengths.early, returns.late / lengths.late
    if after > (1 + PAYS_WORSE) * before:
        return None
    evidence = (
        f"Episodes shrank from {figure(lengths.early)} steps to {figure(lengths.late)}, while the "
        f"reward of a step worsened from {figure(before)} to {figure(after)}. The return rose only "
        "because the episode ends sooner."
    )
    return Observation(evidence, lengths.span, SignalName.EPISODE_LENGTH)


@symptom("a reward term that is named for a goal, and never paid")
def goal_is_unpaid(run: Features) -> Observation | None:
    terms = run.reward_terms
    goals = [name for name in terms if _GOAL_WORDS.search(name)]
    total = sum(max(each.highest, -each.lowest) for each in terms.values()) if goals else 0
    unpaid = [n for n in goals if max(terms[n].highest, -terms[n].lowest) < UNPAID * total]
    if not unpaid:
        return None
    evidence = f"Never paid: {', '.join(unpaid[:_TERMS_SHOWN])}."
    return Observation(evidence, terms[unpaid[0]].span, None)


@symptom("penalty terms that outweigh the reward terms at the end")
def penalties_outweigh(run: Features) -> Observation | None:
    sizes = {name: curve.late for name, curve in run.reward_terms.items()}
    if sum(sizes.values()) >= 0 or not any(size >= 0 for size in sizes.values()):
        return None

    def side(sign: int) -> str:
        own = sorted((n for n in sizes if sign * sizes[n] > 0), key=lambda n: -abs(sizes[n]))
        named = ", ".join(f"{name} {figure(sizes[name])}" for name in own[:_TERMS_SHOWN])
        return figure(sum(sizes[name] for name in own)) + (f" ({named})" if own else "")

    evidence = f"At the end the penalties add up to {side(-1)}, and the rewards to {side(1)}."
    term = next(iter(run.reward_terms.values()))
    from_the_start = sum(curve.early for curve in run.reward_terms.values()) < 0
    return Observation(evidence, term.span if from_the_start else term.late_span, None)


@symptom(f"equal rewards within {TIED_SHARE:.0%} of GRPO's groups")
def groups_are_tied(run: Features) -> Observation | None:
    tied = run.curves.get(SignalName.TIED_GROUPS)
    if tied is None or (share := float(tied.values.mean())) < TIED_SHARE:
        return None
    evidence = f"In {share:.0%} of groups all completions got one reward, which gives no gradient."
    return Observation(evidence, tied.span, SignalName.TIED_GROUPS, tied.end)


@symptom("a jump of the return at a resume, a new lesson or a new episode limit")
def jumps_at_a_break(run: Features) -> Observation | None:
    jumps = [
        each for each in run.breaks if each.reason == Reason.RESUME or each.after != each.before
    ]
    if not jumps or run.measure is None:
        return None
    jump = max(jumps, key=lambda each: abs(each.after - each.before))
    failure = run.progress.failure
    if run.progress.phases[-1].progress.outcome == Outcome.COLLAPSED and failure:
        return None  # It failed later, within one task.
    evidence = (
        f"At {jump.reason}, at {run.at(jump.step)}, the {MEASURE_WORDS[run.measure_name]} went "
        f"straight from {figure(jump.before)} to {figure(jump.after)}."
    )
    onset = run.measure.steps[max(0, int(run.measure.steps.searchsorted(jump.step)) - 1)]
    return Observation(evidence, (jump.step, run.measure.end), run.measure_name, int(onset))


@symptom("a return that mirrors another policy's")
def mirrors_an_opponent(run: Features) -> Observation | None:
    logged, signal = run.reading.run, run.reading.signals.get(SignalName.RETURN)
    if logged.part is None or signal is None or run.measure is None:
        return None
    own = signal.series.values
    before, _, after = signal.tag.partition(logged.part.name)
    for tag, series in logged.scalars.items():
        is_twin = tag != signal.tag and tag.startswith(before) and tag.endswith(after)
        if is_twin and len(series) == len(own) and (series.values + own).std() < own.std() / 2:
            evidence = (
                f"Its return mirrors {tag}: what one gains the other loses, so it cannot show "
                "whether this policy improves."
            )
            return Observation(evidence, run.measure.span, SignalName.RETURN)
    return None


@symptom("another policy that learns in the same task")
def others_learn(run: Features) -> Observation | None:
    measure = run.measure
    if run.reading.run.part is None or measure is None or run.trend is None:
        return None
    # Against an opponent that keeps up, the return swings about 0.
    reach = min(measure.highest, -measure.lowest)
    if reach < measure.size or abs(measure.values.mean()) > reach / 2:
        return None
    evidence = (
        "Other policies learn in the same log, and the return swings about 0. If they are "
        "opponents, it cannot show whether any of them improves."
    )
    return Observation(evidence, measure.span, run.measure_name)


@symptom(
    f"action bounds in the saved model that exclude 0, reach ±{WIDE_BOUND:g} "
    f"or lie within ±{NARROW_BOUND:g}"
)
def bounds_are_off(run: Features) -> Observation | None:
    lows, highs = (_numbers(run, name) for name in ("action_low", "action_high"))
    for low, high in zip(lows, highs, strict=False):
        bounds = f"An action runs from {figure(low)} to {figure(high)}"
        # Off-policy learners squash their actions into the bounds, wherever those lie.
        is_narrow = 0 < (high - low) / 2 < NARROW_BOUND
        if not run.algorithm.off_policy and (low > 1 or high < -1 or is_narrow):
            return of_setting(run, f"{bounds}, so nearly all of a fresh policy's are clipped.")
        if WIDE_BOUND <= (high - low) / 2 < float("inf"):
            how = "spreads its actions over all" if run.algorithm.off_policy else "tries little"
            return of_setting(run, f"{bounds}, and a fresh policy {how} of that.")
    return None


@symptom(f"an off-policy learner whose action bounds reach ±{VERY_WIDE_BOUND:g}")
def actions_are_spread_wide(run: Features) -> Observation | None:
    lows, highs = (_numbers(run, name) for name in ("action_low", "action_high"))
    widest = max(((high - low) / 2 for low, high in zip(lows, highs, strict=False)), default=0)
    is_wide = run.algorithm.off_policy and widest >= VERY_WIDE_BOUND
    return bounds_are_off.detect(run) if is_wide else None


@symptom(f"an input of {HUGE_INPUT:,.0f} or more in the saved model's last observation")
def inputs_are_huge(run: Features) -> Observation | None:
    size = run.known("largest_input") or 0
    evidence = f"The model's last observation holds an input of {figure(size)}; about 1 is best."
    return of_setting(run, evidence) if size >= HUGE_INPUT else None


@symptom(f"no input above {TINY_INPUT} in the saved model's last observation")
def inputs_are_tiny(run: Features) -> Observation | None:
    size = run.known("largest_input") or 0
    evidence = f"No input in the model's last observation exceeds {figure(size)}; about 1 is best."
    return of_setting(run, evidence) if 0 < size < TINY_INPUT else None


@symptom("normalised observations")
def inputs_are_normalised(run: Features) -> Observation | None:
    return of_setting(run, "Observations are normalised.") if run.known("norm_obs") else None


@symptom("normalised rewards")
def rewards_are_normalised(run: Features) -> Observation | None:
    return of_setting(run, "Rewards are normalised.") if run.known("norm_reward") else None


def _numbers(run: Features, name: str) -> list[float]:
    """Read an array as NumPy prints it."""
    setting = run.settings.get(name)
    return [float(each) for each in _NUMBER.findall(str(setting.value))] if setting else []

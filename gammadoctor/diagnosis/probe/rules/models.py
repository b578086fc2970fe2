"""What a saved model shows when it is played."""

from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.diagnosis.probe import critic
from gammadoctor.diagnosis.probe.facts import Facts, Found, Outcome, Unchecked, rule
from gammadoctor.diagnosis.probe.measures import CLIP, Rewards, lead
from gammadoctor.model.recording import SavedModel
from gammadoctor.model.words import figure, literal

# Of what the better of the two gains on a random policy.
WIDE_GAP = 0.3
# Of the size of the returns.
FAR_OFF = 0.5

_NONE = "no checkpoint was given"


@rule("a model without its normaliser")
def normaliser(facts: Facts) -> Outcome:
    if not facts.recording.models:
        yield Unchecked(_NONE)
    for model in (each for each in facts.recording.models if not each.normaliser):
        strange = _strange_input(facts, model)
        if not (strange or model.was_wrapped):
            continue
        evidence = f"{model.name} was trained under VecNormalize. " if model.was_wrapped else ""
        evidence += strange
        if model.passed_over:
            listed = ", ".join(model.passed_over[:3])
            evidence += f"Which statistics are its own is not clear, or they do not fit: {listed}."
        else:
            evidence += "No statistics were found beside it, so it was played on raw observations."
        inputs = np.abs(model.last_inputs)
        may_be_raw = inputs.max(initial=0) > CLIP or (not strange and _lead(facts, model.name) > 2)
        remedy = Remedy(
            "save_normaliser",
            "Keep the normaliser with the model",
            "If you have the file, put it beside the model. If not, train again, and call "
            "env.save('vecnormalize.pkl') beside model.save: the statistics are not in the zip.",
        )
        yield Found(
            "normaliser_missing",
            "The model's normaliser " + ("was not found" if may_be_raw else "is missing"),
            evidence,
            "Its inputs look raw, so it may have normalised only rewards. Its critic's values are "
            "then on another scale than the returns."
            if may_be_raw
            else "It has only ever seen normalised inputs. On raw ones its actions mean nothing, "
            "however well it trained.",
            "It may have been trained with other wrappers or arguments than these.",
            [remedy],
            not may_be_raw,
        )


@rule("a model that is worse than random, or only works when sampled")
def performance(facts: Facts) -> Outcome:
    if not facts.recording.models:
        yield Unchecked(_NONE)
    for model in facts.recording.models:
        greedy, sampled = (facts.play.named(e) for e in (model.name, f"{model.name}, sampled"))
        if greedy:
            yield from _against_random(facts, model, greedy, sampled or greedy)
            yield from _sampled_against_greedy(facts, greedy, sampled or greedy)
            yield from _of_the_critic(model, sampled or greedy)


def _strange_input(facts: Facts, model: SavedModel) -> str:
    """Name an input of its training that this environment cannot have given."""
    last, (least, greatest) = np.array(model.last_inputs), facts.play.seen
    if not last.size or np.abs(last).max() > CLIP:
        return ""
    declared = facts.recording.inputs
    low, high = np.array([(each.low, each.high) for each in declared]).T
    span = greatest - least
    # An input that never varied here may do so for a policy that gets further.
    floor = np.where(span > 0, least - span, np.where(least != 0, least - abs(least) / 2, -np.inf))
    roof = np.where(span > 0, greatest + span, np.where(least != 0, least + abs(least) / 2, np.inf))
    floor = np.maximum(floor, np.minimum(low, least) - 1e-6)
    roof = np.minimum(roof, np.maximum(high, greatest) + 1e-6)
    excess = np.maximum(floor - last, last - roof) * [each.kind == "number" for each in declared]
    row, at = divmod(int(np.nan_to_num(excess, nan=0).argmax()), len(declared))
    if not excess[row, at] > 0:
        return ""
    return (
        f"In training its network saw {figure(last[row, at])} for {declared[at].name}, which here "
        f"runs from {figure(least[at])} to {figure(greatest[at])}. "
    )


def _lead(facts: Facts, name: str) -> float:
    policy = facts.play.named(name)
    return lead(policy.returns(1), facts.play.random.returns(1)) if policy else 0.0


def _against_random(facts: Facts, model: SavedModel, *both: Rewards) -> Iterator[Found]:
    best, random = max(both, key=_mean), facts.play.random
    evidence = (
        f"{model.name} earns {figure(_mean(best))} at best, and a random policy "
        f"{figure(_mean(random))}."
    )
    if (margin := _lead(facts, best.name)) < -2:
        remedy = Remedy(
            "match_training",
            "Play it as it was trained",
            "Probe your own command, so that it meets the same wrappers. If it does as badly "
            "there, open its log: it may have collapsed before it was saved.",
        )
        why = "It has learned something, but not for this reward or these observations."
        alike = (
            "A gamma that is too low teaches a policy that is good only at the discounted return."
        )
        yield Found(
            "worse_than_random", "The model is worse than random", evidence, why, alike, [remedy]
        )
    elif margin < 2:
        why = "Either it has not learned, or more episodes are needed to show it."
        yield Found.note("worse_than_random", "The model is no clear gain on random", evidence, why)


def _sampled_against_greedy(facts: Facts, greedy: Rewards, sampled: Rewards) -> Iterator[Found]:
    margin, gap = lead(sampled.returns(1), greedy.returns(1)), _mean(sampled) - _mean(greedy)
    gain = max(_mean(sampled), _mean(greedy)) - _mean(facts.play.random)
    if abs(margin) <= 3 or abs(gap) < WIDE_GAP * gain:
        return
    evidence = (
        f"{greedy.name} earns {figure(_mean(sampled))} with sampled actions and "
        f"{figure(_mean(greedy))} with greedy ones."
    )
    if gap < 0:
        why = "Its training curve is of sampled actions, and so understates it. Deploy it greedily."
        yield Found.note("evaluation_gap", "The model does far better when greedy", evidence, why)
    else:
        remedy = Remedy(
            "sample_actions",
            "Evaluate and deploy it with sampled actions",
            "Pass deterministic=False, or train on until the policy has settled.",
        )
        why = (
            "It relies on its own noise, as to get out of loops. EvalCallback is greedy by default."
        )
        yield Found(
            "evaluation_gap",
            "The model works only when sampled",
            evidence,
            why,
            "",
            [remedy],
            _lead(facts, sampled.name) > 2,
        )


def _of_the_critic(model: SavedModel, policy: Rewards) -> Iterator[Found]:
    found = critic.of(policy.episodes, model.gamma)
    if found is None or (model.was_wrapped and not model.normaliser):
        return
    if abs(found.bias) > FAR_OFF * np.sqrt((found.earned**2).mean()):
        why = (
            "A critic lags its policy while that still improves, and errs on states that are new "
            "to it."
        )
        if model.was_wrapped is None and found.bias > 0:
            why = "Values that are too high are the usual fault of Q-learning."
        why += " SAC's include its entropy bonus." * (model.algorithm in ("SAC", "TQC", "CrossQ"))
        yield Found.note(
            "critic_not_fitting",
            "The critic is far off",
            f"At its own γ {literal(model.gamma)}, {model.name} expects "
            f"{figure(found.predicted.mean())} "
            f"of a state on average, and earns {figure(found.earned.mean())}.",
            why,
        )


def _mean(policy: Rewards) -> float:
    return float(policy.returns(1).mean())

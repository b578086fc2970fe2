"""Matches a home-made trainer's tags to signals by their words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gammadoctor.dialects.dialect import Dialect
from gammadoctor.dialects.spell import Spelling, Syntax, same
from gammadoctor.model.signals import SignalName

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_REWARD = "reward rewards rew rews return returns ret score scores"
_EPISODE = "episode episodes episodic ep eps epi total cumulative game"
_EVALUATION = "eval evaluation test testing"
_LOSS = "loss losses error mse"
_SPREAD = "std stddev var variance min max median best worst"
_SETTING = "coef coeff coefficient weight scale target beta alpha bonus temperature threshold"
_NOT_A_RETURN = (
    f"{_LOSS} {_SPREAD} {_SETTING} intrinsic pred predicted value values discounted norm "
    "normalized "
    "normalised scaled shaped clipped len length model accuracy margin margins f auc bleu dice "
    "inception fid time instantaneous batch"
)


@dataclass(frozen=True)
class _Rule:
    """A tag matches if it has a word of each of `needs`, and none of `bars`."""

    needs: tuple[str, ...]
    bars: str = ""
    likes: str = ""

    def fit(self, words: set[str]) -> float | None:
        groups = [set(group.split()) for group in self.needs]
        if words & set(self.bars.split()) or not all(words & group for group in groups):
            return None
        extra = words.difference(*groups, self.likes.split(), ("mean", "avg", "average", "train"))
        return bool(words & set(self.likes.split())) - 0.4 * len(extra)


_RULES: dict[SignalName, tuple[_Rule, ...]] = {
    SignalName.RETURN: (_Rule((_REWARD,), f"{_NOT_A_RETURN} {_EVALUATION} step", _EPISODE),),
    SignalName.EVAL_RETURN: (_Rule((_REWARD, _EVALUATION), _NOT_A_RETURN, _EPISODE),),
    SignalName.STEP_REWARD: (
        _Rule(("reward rew", "step instantaneous batch"), f"{_SPREAD} {_LOSS}"),
    ),
    SignalName.EPISODE_LENGTH: (
        _Rule(
            ("length lengths len duration steps", "episode episodic ep eps game"),
            f"{_SPREAD} total",
        ),
    ),
    SignalName.EXPLAINED_VARIANCE: (_Rule(("explained expl exp", "variance var")), _Rule(("ev",))),
    SignalName.VALUE_LOSS: (
        _Rule(("value vf v vl critic q qf td baseline", _LOSS), f"{_SPREAD} {_SETTING}"),
        _Rule(("vloss qloss closs",)),
    ),
    SignalName.POLICY_LOSS: (
        _Rule(("policy pg pi actor surrogate", _LOSS), f"{_SPREAD} entropy value"),
    ),
    SignalName.ENTROPY: (_Rule(("entropy ent",), f"{_SPREAD} {_SETTING} cross"),),
    SignalName.STD: (
        _Rule(("std stddev sigma", "policy action actions actor noise"), "log min max loss"),
    ),
    SignalName.GRADIENT_NORM: (
        _Rule(("grad grads gradient gradients", "norm norms l"), "clip clipped threshold penalty"),
        _Rule(("gradnorm gnorm",)),
    ),
    SignalName.KL: (_Rule(("kl approxkl",), f"{_SPREAD} {_SETTING} penalty", "approx"),),
    SignalName.CLIP_FRACTION: (_Rule(("clip clipped", "frac fraction")), _Rule(("clipfrac",))),
    SignalName.LEARNING_RATE: (_Rule(("lr",)), _Rule(("learning", "rate"))),
    SignalName.Q_VALUE: (
        _Rule(("q qf qvalue qvalues",), f"{_LOSS} std min grad lr", "value values"),
    ),
}

HOME_MADE = Dialect(
    name="",
    fingerprints=(),
    signals={},
    defaults={"": {"gamma": 0.99}},
    spelling=Spelling(
        Syntax.ASSIGNMENTS,
        "{settings}",
        same("gamma gae_lambda learning_rate ent_coef batch_size n_steps tau max_grad_norm"),
        recipes={"norm_reward": "env = gymnasium.wrappers.NormalizeReward(env, gamma={gamma})"},
    ),
)


def words(tag: str) -> set[str]:
    """'Train/meanReward100' has train, mean, reward and 100."""
    return {word.lower() for word in _WORD.findall(tag[:200])}


def guess(tags: Iterable[str], wanted: Iterable[SignalName] = SignalName) -> dict[SignalName, str]:
    """The likeliest tag for each wanted signal that has one."""
    worded = {tag: words(tag) for tag in sorted(tags) if not tag.startswith("hparams/")}
    found = {}
    for name in wanted:
        fits = {
            tag: fit
            for rule in _RULES.get(name, ())
            for tag, its in worded.items()
            if (fit := rule.fit(its)) is not None
        }
        if fits:
            found[name] = max(fits, key=fits.__getitem__)
    return found


def names_episodes(tag: str) -> bool:
    """Whether a tag says that it sums over an episode."""
    return bool(words(tag) & {*_EPISODE.split(), "return", "returns"})


def looks_like_rl(guessed: dict[SignalName, str], tags: Iterable[str]) -> bool:
    """Classifiers log scores, GANs critic losses and VAEs a KL: each alone proves nothing."""
    learner = guessed.keys() & {
        SignalName.VALUE_LOSS,
        SignalName.POLICY_LOSS,
        SignalName.ENTROPY,
        SignalName.Q_VALUE,
    }
    rewards = [
        guessed[n]
        for n in (SignalName.RETURN, SignalName.EVAL_RETURN, SignalName.STEP_REWARD)
        if n in guessed
    ]
    if any(not words(tag) & {"score", "scores"} or names_episodes(tag) for tag in rewards):
        return True
    explores = any(words(tag) & {"epsilon", "episode"} for tag in tags)
    return len(learner) + bool(rewards) + explores >= 2

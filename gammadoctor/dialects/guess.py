"""Matches tags that no library accounts for to signals, by their words."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from gammadoctor.dialects.dialect import Dialect
from gammadoctor.dialects.spell import Spelling, Syntax, same
from gammadoctor.dialects.tag_words import words
from gammadoctor.model.algorithms import Family
from gammadoctor.model.signals import SignalName

Guesses = Mapping[SignalName, Sequence[str]]  # For each signal, its likely tags, best first.

HOME_MADE = Dialect(
    name="",
    fingerprints=(),
    signals={},
    defaults={"": {"gamma": 0.99}},
    policy_tags=(r"(?i)(?:.*[/_ -])??((?:agent|player|policy)[_ -]?\d{1,3})(?:[/_ -].*)?",),
    reward_terms="(?:Episode/)?(?:Episode[ _]Reward/|rew_)(?!(?:mean|total|sum|avg)$)(.+)",
    how_to_log={
        SignalName.RETURN: 'writer.add_scalar("episode_return", total_reward, step)',
        SignalName.EXPLAINED_VARIANCE: "fit = 1 - (returns - values).var() / returns.var()\n"
        'writer.add_scalar("explained_variance", fit, step)',
        SignalName.VALUE_LOSS: 'writer.add_scalar("value_loss", value_loss.item(), step)',
        SignalName.ENTROPY: 'writer.add_scalar("entropy", distribution.entropy().mean(), step)',
        SignalName.GRADIENT_NORM: "norm = torch.nn.utils.clip_grad_norm_(parameters, max_norm)\n"
        'writer.add_scalar("grad_norm", norm.item(), step)',
    },
    spelling=Spelling(
        Syntax.ASSIGNMENTS,
        "# Under whatever names your script gives them:\n{settings}",
        same("gamma gae_lambda learning_rate ent_coef batch_size tau target_update_interval"),
        recipes={
            "norm_reward": "# Outside whatever logs the return, with your agent's gamma:\n"
            "env = gymnasium.wrappers.NormalizeReward(env, gamma=gamma)",
            "norm_obs": "# Save its statistics with the model:\n"
            "env = gymnasium.wrappers.NormalizeObservation(env)",
        },
    ),
)

_REWARD = "reward rew rwd return ret rreturn score"
_EPISODE = "episode episodic ep eps epi game traj trajectory"
_SUMMED = f"{_EPISODE} total cumulative cum accumulated sum return ret"
_EVALUATION = "eval evaluation evaluate evaluator test testing validation valid val greedy"
_LOSS = "loss error mse"
_SPREAD = "std stddev stdev sd var variance min max minimum maximum best worst highest lowest high"
_SETTING = "coef coeff coefficient weight scale target beta alpha bonus temperature threshold"
_NOT_A_RETURN = (
    f"{_LOSS} {_SPREAD} {_SETTING} intrinsic int curiosity pred predicted value discounted norm "
    "normalized normalised scaled shaped shaping clipped len length model accuracy margin margins "
    "f auc bleu dice inception fid mae rmse fake instantaneous batch buffer replay penalty cost "
    "chosen rejected expert opponent initial imagined q gae count"
)
_PLAIN = frozenset(
    re.findall(
        r"\w+",
        "mean avg average median train training rollout chart charts metric metrics data stat "
        "stats perf performance environment env agent player info global per iter iteration epoch "
        "step steps timestep timesteps summary scalar scalars raw true real extrinsic ext main "
        "result results log loss network all",
    )
)
_SMOOTHED = frozenset(("running", "moving", "smooth", "smoothed", "ema", "rolling", "last"))
_OF_RL = frozenset(
    re.findall(
        r"\w+",
        "reward rew rwd return episode episodic policy actor agent epsilon rollout env q td "
        "advantage replay elo",
    )
)
_OF_OTHER_LEARNING = frozenset(
    re.findall(
        r"\w+",
        "accuracy acc f auc precision recall mae rmse map iou dice bleu rouge wer perplexity ppl "
        "psnr ssim fid recon reconstruction elbo gen generator discriminator dis fake nll cross",
    )
)
_OF_EPOCHS = frozenset(("val", "valid", "validation", "epoch"))  # Some RL scripts have them too.
_OF_PREFERENCE_LEARNING = frozenset(("chosen", "rejected"))  # DPO calls its logits rewards.


class _Rule:
    """Matches a tag that has a word from each of `needs`, and none of `bars`.

    A `strict` rule also refuses every word that it does not expect.
    """

    def __init__(self, *needs: str, bars: str = "", likes: str = "", strict: bool = False) -> None:
        self._strict = strict
        self._needs = [frozenset(group.split()) for group in needs]
        self._bars = frozenset(bars.split())
        self._likes = frozenset(likes.split())
        self._expected = _PLAIN.union(self._likes, *self._needs)

    def score(self, tag: str) -> float | None:
        """Rate how well a tag fits: each word that has no business there counts against it."""
        found = words(tag)
        if found & self._bars or not all(found & group for group in self._needs):
            return None
        odd = [word for word in found - self._expected if not word.isdigit()]
        if odd and self._strict:
            return None
        smoothed = any(word in _SMOOTHED or (word.isdigit() and len(word) > 1) for word in found)
        liked = bool(found & self._likes)
        return 0.3 * liked - 0.4 * len(odd) - 0.2 * smoothed - self.names_a_part(tag)

    def names_a_part(self, tag: str) -> bool:
        """Whether a tag only lies in the signal's group, as `Episode_Reward/track` does."""
        last = words(tag.rpartition("/")[2])
        unknown = any(not word.isdigit() for word in last - self._expected)
        return unknown and not last & self._needs[0]


_RULES: Mapping[SignalName, tuple[_Rule, ...]] = {
    SignalName.RETURN: (
        _Rule(_REWARD, bars=f"{_NOT_A_RETURN} {_EVALUATION}", likes=_SUMMED),
        _Rule("r", _SUMMED, bars=f"{_NOT_A_RETURN} {_EVALUATION}"),
    ),
    SignalName.EVAL_RETURN: (
        _Rule(_REWARD, _EVALUATION, bars=_NOT_A_RETURN, likes=_SUMMED),
        _Rule("r", _EVALUATION, bars=_NOT_A_RETURN, likes=_SUMMED),
    ),
    SignalName.SUCCESS_RATE: (
        _Rule(
            "success succ win won winning solved",
            bars=f"{_SPREAD} {_LOSS} {_REWARD} time count num consecutive length opponent",
            likes=f"rate ratio percent percentage is {_EPISODE}",
        ),
    ),
    SignalName.ELO: (_Rule("elo", bars=f"{_SPREAD} opponent delta change"),),
    SignalName.STEP_REWARD: (
        _Rule("reward rew", "step instantaneous batch", bars=f"{_SPREAD} {_LOSS} {_SUMMED}"),
    ),
    SignalName.EPISODE_LENGTH: (
        _Rule("length len duration steps timesteps", _EPISODE, bars=f"{_SPREAD} total {_REWARD}"),
        _Rule("num", "frames", "mean"),
    ),
    SignalName.EXPLAINED_VARIANCE: (_Rule("explained expl exp", "variance var"), _Rule("ev")),
    SignalName.VALUE_LOSS: (
        _Rule("value vf v vl critic q qf td baseline dqn", _LOSS, bars=f"{_SPREAD} {_SETTING}"),
        _Rule("closs"),
        _Rule("value", "function", bars=_SPREAD),
    ),
    SignalName.POLICY_LOSS: (
        _Rule("policy pg pi actor action", _LOSS, bars=f"{_SPREAD} entropy value"),
        _Rule("surrogate aloss ploss", bars=_SPREAD),
    ),
    SignalName.TOTAL_LOSS: (_Rule("loss", likes="total", strict=True),),
    SignalName.ENTROPY: (
        _Rule("entropy ent", bars=f"{_SPREAD} {_SETTING} cross temprature state"),
    ),
    SignalName.STD: (
        _Rule("std stddev sigma", "policy action actor noise", bars="log min max loss"),
    ),
    SignalName.TEMPERATURE: (_Rule("alpha temperature temp", bars=f"{_LOSS} log lr grad"),),
    SignalName.EXPLORATION_RATE: (
        _Rule("epsilon", bars="clip"),
        _Rule("exploration explore", "rate eps"),
    ),
    SignalName.GRADIENT_NORM: (
        _Rule("grad gradient", "norm l", bars="clip clipped threshold penalty"),
        _Rule("gnorm"),
    ),
    SignalName.KL: (
        _Rule(
            "kl",
            bars=f"{_SPREAD} {_SETTING} {_REWARD} loss penalty ref reference objective prior dyn "
            "model",
            likes="approx",
        ),
    ),
    SignalName.CLIP_FRACTION: (_Rule("clip clipped", "frac fraction", bars="vf value"),),
    SignalName.LEARNING_RATE: (_Rule("lr"), _Rule("learning", "rate")),
    SignalName.Q_VALUE: (
        _Rule("q qf", bars=f"{_LOSS} std min grad lr", likes="value"),
        _Rule("value", "estimate estimates estimated", bars=f"{_LOSS} {_SPREAD}"),
    ),
}
_PER_STEP = re.compile(r"step[_ -]?rew(ard)?(?![a-z])|rew(ard)?s?[_ -]?per[_ -]?step", re.I)


def guess(tags: Iterable[str], wanted: Iterable[SignalName] = SignalName) -> Guesses:
    """Rank the tags that could be each wanted signal."""
    usable = sorted(tag for tag in tags if not tag.startswith("hparams/"))
    found = {name: ranked for name in wanted if (ranked := _ranked(name, usable))}
    if family(found) == Family.Q_LEARNING and SignalName.TOTAL_LOSS in found:  # It has only one.
        found.setdefault(SignalName.VALUE_LOSS, found.pop(SignalName.TOTAL_LOSS))
    return found


def _ranked(name: SignalName, tags: Sequence[str]) -> list[str]:
    if name == SignalName.RETURN:
        tags = [tag for tag in tags if not _PER_STEP.search(tag)]
    scores: dict[str, float] = {}
    for rule in _RULES.get(name, ()):
        fits = {tag: score for tag in tags if (score := rule.score(tag)) is not None}
        # Of several parts of one group, none is the whole.
        parts = Counter(tag.rpartition("/")[0] for tag in fits if rule.names_a_part(tag))
        for tag, score in fits.items():
            if not (rule.names_a_part(tag) and parts[tag.rpartition("/")[0]] > 1):
                scores[tag] = max(score, scores.get(tag, score))
    return sorted(scores, key=lambda tag: -scores[tag])


def is_plainly_not_rl(tags: Collection[str]) -> bool:
    """Whether the tags speak of another kind of learning, and never of reinforcement."""
    found = frozenset[str]().union(*map(words, tags))
    if found >= _OF_PREFERENCE_LEARNING:
        return True
    is_other = found & _OF_OTHER_LEARNING or (found & _OF_EPOCHS and "score" not in found)
    return bool(is_other) and not found & _OF_RL


def family(guesses: Guesses) -> Family:
    """Tell a home-made trainer's family of algorithms from what it logs."""
    has_actor = SignalName.POLICY_LOSS in guesses
    critic = frozenset[str]().union(*map(words, guesses.get(SignalName.VALUE_LOSS, ())))
    learns_q = SignalName.Q_VALUE in guesses or bool(critic & {"q", "qf", "td", "dqn"})
    twin_critics = "2" in critic
    estimates_kl = any("approx" in words(tag) for tag in guesses.get(SignalName.KL, ()))
    if estimates_kl or guesses.keys() & {SignalName.CLIP_FRACTION, SignalName.EXPLAINED_VARIANCE}:
        return Family.POLICY_GRADIENT
    if SignalName.TEMPERATURE in guesses and (has_actor or learns_q):
        return Family.SOFT_ACTOR_CRITIC
    if not has_actor:
        greedy = learns_q or SignalName.EXPLORATION_RATE in guesses
        return Family.Q_LEARNING if greedy else Family.UNKNOWN
    if learns_q or twin_critics:
        soft = SignalName.ENTROPY in guesses
        return Family.SOFT_ACTOR_CRITIC if soft else Family.DETERMINISTIC_ACTOR
    on_policy = guesses.keys() & {SignalName.ENTROPY, SignalName.KL, SignalName.STD}
    return Family.POLICY_GRADIENT if on_policy else Family.UNKNOWN


def may_measure_progress(tags: Iterable[str]) -> list[str]:
    """Rank the tags that are no loss, setting or counter: the return may be among them."""
    unlikely = frozenset(
        f"{_LOSS} lr learning epsilon entropy kl grad gradient fps sps time clip variance alpha "
        "threshold coef std hparams updates epoch iterations memory".split()
    )
    likely = frozenset(
        f"{_REWARD} {_SUMMED} r success win duration length fitness profit gain goal".split()
    )
    rest = [tag for tag in sorted(tags) if not words(tag) & unlikely]
    return sorted(rest, key=lambda tag: -len(words(tag) & likely))


def named_agents(tags: Collection[str]) -> list[str]:
    """Find the names that head one and the same return tag: predator/reward, prey/reward."""
    known = _PLAIN.union(_OF_RL, _SMOOTHED, f"{_EVALUATION} {_SUMMED} {_SPREAD} worker".split())
    heads: dict[str, list[str]] = {}
    for tag in _ranked(SignalName.RETURN, sorted(tags)):
        head, _, rest = tag.partition("/")
        if head.replace("_", "").isalpha() and not words(head) & known and words(rest) - _PLAIN:
            heads.setdefault(rest, []).append(head)
    return next((names for names in heads.values() if len(names) > 1), [])


def says_sum(tag: str) -> bool:
    """Whether a tag is called a sum, and not of one episode."""
    is_sum = words(tag) & {"total", "cumulative", "cum", "accumulated", "sum"}
    return bool(is_sum) and not (says_mean(tag) or words(tag) & {*_EPISODE.split()})


def says_mean(tag: str) -> bool:
    """Whether a tag is called a mean, which may be of one batch or of recent episodes."""
    return says_running_mean(tag) or bool(words(tag) & {"mean", "avg", "average"})


def says_running_mean(tag: str) -> bool:
    """Whether a tag is called a mean of recent episodes."""
    return bool(words(tag) & {*_SMOOTHED, "100"})

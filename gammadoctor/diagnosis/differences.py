"""What differs between two runs: their settings, or else the words of their names."""

import re
from collections.abc import Mapping
from functools import lru_cache

from gammadoctor.diagnosis.summary import Summary
from gammadoctor.dialects.published import ENVIRONMENT_ID
from gammadoctor.model.diagnosis import Differences
from gammadoctor.model.hyperparameters import HYPERPARAMETERS
from gammadoctor.model.run import Value

_OF_A_LAUNCH = re.compile(
    r"\d{2,4}[-_.]\d\d[-_.]\d{2,4}[\d_T:.-]*|\d{8,}|[A-Z][a-z]{2}\d\d_[\d-]+|\(attempt \d+\)"
    r"|(?<![a-z])(seed|run|trial|rep|s)[-_=]?\d+|(?<=[a-z\d])_\d{1,3}$"
    r"|(?<![a-z\d.])[a-z](?![a-z\d=]|_\d)",  # A lone letter only numbers it.
    re.I,
)
_WORD = re.compile(r"([a-z]+)(?:[_=]?(\d+(?:\.\d+)?(?:e-?\d+)?))?", re.I)
# Runs are compared on equal steps, so these do not matter.
_BUDGET = re.compile(
    r"^steps$|timesteps$|t_max$|max_(steps|iterations|epochs)$|interval$(?<!update_interval)"
)
_OF_THE_TASK = re.compile(
    r"^(?!norm|clip_|standardise|use_).*(rew(ard)?s?(\b|_)|env_(args|kwargs|config)|env_wrapper"
    r"|task|curriculum|terrain|difficulty|commands|opponent|max_episode|episode_length|time_limit"
    r"|action_(low|high))|^(easy|medium|hard|level|map|shaped|sparse|dense|env|size)$",
    re.I,
)


def between(own: Summary, other: Summary) -> Differences:
    """Compare the settings that both runs saved. Where those agree, compare their names."""
    mine, theirs = own.configuration, other.configuration
    if own.trainer[1] != other.trainer[1]:  # Their other settings differ as a matter of course.
        task = {name: (mine[name], theirs[name]) for name in _differing(mine, theirs)}
        task = {name: pair for name, pair in task.items() if _OF_THE_TASK.search(name)}
        return {"algorithm": (own.trainer[1], other.trainer[1]), **task}
    found = {name: (mine[name], theirs[name]) for name in _differing(mine, theirs)}
    if found:
        return found
    mine, theirs = _words(own.name), _words(other.name)
    pairs = {word: (mine.get(word, False), theirs.get(word, False)) for word in mine | theirs}
    return {word: pair for word, pair in pairs.items() if pair[0] != pair[1]}


def changes_the_task(differences: Differences) -> bool:
    """Whether a difference is one of the reward or the environment, so returns do not compare."""
    return any(map(_OF_THE_TASK.search, differences))


def in_the_trainers_words(differences: Differences) -> Differences:
    """Leave out our name for a setting that also stands under the trainer's own."""
    theirs = [pair for name, pair in differences.items() if name not in HYPERPARAMETERS]
    return {
        name: pair
        for name, pair in differences.items()
        if name not in HYPERPARAMETERS or not any(_are_equal(pair, each) for each in theirs)
    }


def _are_equal(one: tuple[Value, Value], other: tuple[Value, Value]) -> bool:
    return list(map(str, one)) == list(map(str, other))


def _differing(mine: Mapping[str, Value], theirs: Mapping[str, Value]) -> list[str]:
    return [
        name
        for name, value in mine.items()
        if theirs.get(name, value) != value and not _BUDGET.search(name)
    ]


@lru_cache(maxsize=1024)
def _words(name: str) -> dict[str, Value]:
    """Read 'ppo_lr0.01_rtg' as ppo, lr = 0.01 and rtg."""
    plain = _OF_A_LAUNCH.sub("", ENVIRONMENT_ID.sub("", name))
    return {word: float(number) if number else True for word, number in _WORD.findall(plain)}

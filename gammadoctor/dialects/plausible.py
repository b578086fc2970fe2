"""Holds a tag that was guessed by its words, or chosen by the user, against its values."""

from collections.abc import Iterator, Sequence

import numpy as np

from gammadoctor.dialects import guess
from gammadoctor.dialects.dialect import Tag
from gammadoctor.dialects.tag_words import words
from gammadoctor.model.algorithms import Algorithm, Family
from gammadoctor.model.run import Run, Series
from gammadoctor.model.signals import Form, SignalName

_LEAST_TO_ADD_UP = 30  # Points.
_SPARSE_SHARE = 0.02  # Of the points of the run's fullest tag. Less is a summary, not a curve.
# Elsewhere these words mean something else: PPO's clip is also called epsilon.
_ONLY_IN = {
    SignalName.TEMPERATURE: (Family.SOFT_ACTOR_CRITIC,),
    SignalName.EXPLORATION_RATE: (Family.Q_LEARNING, Family.DETERMINISTIC_ACTOR),
    SignalName.KL: (Family.POLICY_GRADIENT,),
}


def ways(
    name: SignalName, tags: Sequence[str], run: Run, algorithm: Algorithm
) -> Iterator[tuple[str, Tag]]:
    """Keep the guesses that the algorithm and the values bear out."""
    if algorithm.family not in _ONLY_IN.get(name, (algorithm.family,)):
        return
    fullest = max((len(run.scalars[tag]) for tag in tags), default=0)
    for tag in sorted(tags, key=lambda tag: _is_a_running_sum(name, tag, run)):
        series = run.scalars[tag]
        if len(series) < min(fullest, max(2, _SPARSE_SHARE * fullest)):
            continue
        if name == SignalName.SUCCESS_RATE and not _is_a_rate(tag, series):
            continue
        if name == SignalName.EPISODE_LENGTH and _is_a_counter(series):
            continue
        if name == SignalName.ENTROPY and algorithm.off_policy and _is_called_loss(tag):
            continue  # SAC's "entropy loss" trains its temperature.
        yield tag, way_of(name, tag, run)


def way_of(name: SignalName, tag: str, run: Run) -> Tag:
    """Undo what the values give away: a negated entropy, a rate in per cent, or a running sum."""
    values = run.scalars[tag].values
    if _is_a_running_sum(name, tag, run):
        return Tag(tag, form=Form.INCREMENT)
    if name == SignalName.ENTROPY and _is_called_loss(tag) and values[0] < 0:
        return Tag(tag, -1)
    if name == SignalName.SUCCESS_RATE and (values > 1).any():
        return Tag(tag, 0.01)
    return Tag(tag)


def _is_called_loss(tag: str) -> bool:
    return "loss" in tag.rpartition("/")[2].lower()


def _is_a_rate(tag: str, series: Series) -> bool:
    most = 100 if words(tag) & {"rate", "percent", "percentage", "pct"} else 1
    return not ((series.values < 0) | (series.values > most)).any()


def _is_a_running_sum(name: SignalName, tag: str, run: Run) -> bool:
    """Whether a return is summed over all of training: it starts as one move, and adds up."""
    values = run.scalars[tag].values
    if name != SignalName.RETURN or len(values) < _LEAST_TO_ADD_UP or not guess.says_sum(tag):
        return False
    with np.errstate(all="ignore"):
        moves = np.diff(values)
        sizes = np.abs(moves)
        adds_up = abs(values[-1]) > sizes.sum() / 2 and abs(values[0]) <= sizes.max()
        return bool(adds_up and (sizes > 0).mean() > 0.9 and moves.std() > 1e-3 * sizes.mean())


def _is_a_counter(series: Series) -> bool:
    values = series.values
    never_falls = len(values) > 2 and (values[1:] >= values[:-1]).all()
    return bool(never_falls and values[-1] > values[-len(values) // 10 - 1] > values[0])


def is_a_curve(series: Series) -> bool:
    return bool(np.fmax.reduce(series.values) > np.fmin.reduce(series.values))

"""Finds the terms of a reward among the numbers in `info`, by whether they add up to it."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from gammadoctor.model.episodes import Episodes
from gammadoctor.model.run import Floats

REST = "the rest"
_LIKE_A_TERM = re.compile(r"rew|cost|penal|bonus|(^|/)r_", re.IGNORECASE)
_LIKE_A_COST = re.compile(r"cost|penal", re.IGNORECASE)
_EXACT = 1e-4  # Of the rewards' size: what single precision leaves over.
_MOST_STEPS = 5000  # Of each policy, evenly spread, from which the weights are found.


def weights(played: Sequence[Episodes]) -> dict[str, float]:
    """Return what each term is multiplied by in the reward; nothing if no terms show."""
    names = list(dict.fromkeys(name for each in played for name in each.info))
    if not names:
        return {}
    table = np.concatenate([_table(each, names) for each in played if each.info])
    rewards, columns = table[:, 0], dict(zip(names, table[:, 1:].T, strict=True))
    columns = {
        name: values
        for name, values in columns.items()
        if np.isfinite(values).all() and not _is_nil(rewards - values, rewards)
    }
    named = {name: values for name, values in columns.items() if _LIKE_A_TERM.search(name)}
    plain = {
        name: -1.0 if _LIKE_A_COST.search(name) and values.min() >= 0 else 1.0
        for name, values in named.items()
    }
    for found in (plain, _fitted(named, rewards), _fitted(columns, rewards)):
        if found and not np.ptp(left := rewards - _sum(found, columns)) > _EXACT * _size(rewards):
            return found
    left = rewards - _sum(plain, columns)
    return plain if left.var() < rewards.var() / 2 else {}


def of(episodes: Episodes, found: Mapping[str, float]) -> dict[str, Floats]:
    """Split the first episodes' rewards into their terms, and whatever those leave."""
    count = len(next(iter(episodes.info.values()), ()))
    if not (found and count):
        return {}
    rewards = episodes.rewards[:count]
    terms = {k: np.nan_to_num(w * episodes.info.get(k, 0 * rewards)) for k, w in found.items()}
    rest = rewards - sum(terms.values())
    return terms if _is_nil(rest, rewards) else {**terms, REST: rest}


def _table(episodes: Episodes, names: Sequence[str]) -> Floats:
    count = len(next(iter(episodes.info.values())))
    ends = episodes.bounds[1:][episodes.bounds[1:] <= count] - 1  # Where bonuses are paid.
    kept = np.union1d(np.arange(0, count, 1 + count // _MOST_STEPS), ends)
    columns = [episodes.rewards, *(episodes.info.get(name, np.zeros(count)) for name in names)]
    return np.column_stack([each[kept] for each in columns])


def _fitted(columns: Mapping[str, Floats], rewards: Floats) -> dict[str, float]:
    """Fit the weights, beside a constant. A term that is never paid keeps a weight of 1."""
    if not columns or len(rewards) < 5 * len(columns):
        return {}
    sizes = np.array([_size(each) or 1 for each in columns.values()])
    table = np.column_stack([*columns.values()]) / sizes
    for inputs in (table, np.column_stack([table, np.ones(len(table))])):
        fit = np.linalg.lstsq(inputs, rewards, rcond=1e-6)[0]
        if _is_nil(rewards - inputs @ fit, rewards):
            break
    return {
        name: float(weight / size) if values.any() else 1.0
        for (name, values), weight, size in zip(columns.items(), fit, sizes, strict=False)
        if abs(weight) > _EXACT * _size(rewards) or (_LIKE_A_TERM.search(name) and not values.any())
    }


def _sum(found: Mapping[str, float], columns: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(weight * columns[name] for name, weight in found.items()))


def _size(values: Floats) -> float:
    return float(np.abs(values).max())


def _is_nil(values: Floats, beside: Floats) -> bool:
    return _size(values) <= _EXACT * _size(beside)

"""Discounted sums over recorded episodes. `bounds` are where they begin and end."""

import numpy as np

from gammadoctor.jit import compiled
from gammadoctor.model.run import Floats, Ints

_NEGLIGIBLE = 1e-290  # Arithmetic on anything smaller is a hundred times slower.


def returns(rewards: Floats, bounds: Ints, gamma: float) -> tuple[Floats, float, float]:
    """Each episode's return from its first step; the mean and RMS of returns from every step."""
    firsts = np.empty(len(bounds) - 1)
    return firsts, *_returns(rewards, bounds, gamma, firsts)


@compiled
def _returns(rewards: Floats, bounds: Ints, gamma: float, firsts: Floats) -> tuple[float, float]:
    total = squares = 0.0
    for episode in range(len(firsts)):
        value = 0.0
        for step in range(bounds[episode + 1] - 1, bounds[episode] - 1, -1):
            value = rewards[step] + gamma * value
            if step & 63 == 0 and abs(value) < _NEGLIGIBLE:
                value = 0.0
            total += value
            squares += value * value
        firsts[episode] = value
    return total / len(rewards), (squares / len(rewards)) ** 0.5


def returns_to_go(rewards: Floats, bounds: Ints, gamma: float, beyond: Floats) -> Floats:
    """The return from every step. `beyond` is what follows each episode's last."""
    found = np.empty(len(rewards))
    _returns_to_go(rewards, bounds, gamma, beyond, found)
    return found


@compiled
def _returns_to_go(
    rewards: Floats, bounds: Ints, gamma: float, beyond: Floats, found: Floats
) -> None:
    for episode in range(len(beyond)):
        value = beyond[episode]
        for step in range(bounds[episode + 1] - 1, bounds[episode] - 1, -1):
            value = rewards[step] + gamma * value
            found[step] = value = value if abs(value) > _NEGLIGIBLE else 0.0


@compiled
def advantage_spread(
    rewards: Floats, bounds: Ints, terminated: Floats, gamma: float, lam: float, value: float
) -> float:
    """The std of GAE advantages under a critic that predicts `value` for every state.

    `terminated` is 1 for each episode that ended for good; the others are bootstrapped.
    """
    total = squares = 0.0
    for episode in range(len(bounds) - 1):
        advantage = -gamma * value * terminated[episode]
        for step in range(bounds[episode + 1] - 1, bounds[episode] - 1, -1):
            advantage += rewards[step] - (1 - gamma) * value
            total += advantage
            squares += advantage * advantage
            advantage *= gamma * lam
    mean = total / len(rewards)
    return float(max(squares / len(rewards) - mean * mean, 0.0) ** 0.5)


@compiled
def normaliser_scale(rewards: Floats, bounds: Ints, gamma: float) -> float:
    """What VecNormalize comes to divide rewards by: the std of their running discounted sum."""
    total = squares = 0.0
    for episode in range(len(bounds) - 1):
        running = 0.0
        for step in range(bounds[episode], bounds[episode + 1]):
            running = gamma * running + rewards[step]
            if step & 63 == 0 and abs(running) < _NEGLIGIBLE:
                running = 0.0
            total += running
            squares += running * running
    mean = total / len(rewards)
    return float((max(squares / len(rewards) - mean * mean, 0.0) + 1e-8) ** 0.5)

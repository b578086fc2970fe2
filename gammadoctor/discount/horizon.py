"""What one gamma means: closed formulas."""

import math

from gammadoctor.model.errors import InputError


def checked_gamma(gamma: float, name: str = "gamma") -> float:
    """The value itself, if it can be a discount factor or a GAE lambda."""
    if not 0 <= gamma <= 1:
        raise InputError(f"{name} is {gamma:g} but must be between 0 and 1; try 0.99.")
    return gamma


def gamma_from(text: str, name: str = "gamma") -> float:
    """A gamma as typed. Between 0 and 1, a comma can only be a decimal one."""
    try:
        return checked_gamma(float(text.replace(",", ".")), name)
    except ValueError:
        raise InputError(
            f"{name} is {text!r} but must be a number between 0 and 1; try 0.99."
        ) from None


def effective_horizon(gamma: float) -> float:
    """1/(1-γ), rounded to shed the error of the subtraction.

    >>> effective_horizon(0.99), effective_horizon(1)
    (100.0, inf)
    """
    return math.inf if checked_gamma(gamma) == 1 else float(f"{1 / (1 - gamma):.9g}")


def gamma_for_horizon(steps: float) -> float:
    """The inverse of `effective_horizon`.

    >>> gamma_for_horizon(20)
    0.95
    """
    if not steps >= 1:
        raise InputError(f"The horizon is {steps:g} but must be at least 1 step; try 100.")
    return 1 - 1 / steps


def time_constant(gamma: float) -> float:
    """The steps after which a reward's weight is 1/e.

    >>> round(time_constant(0.8), 2), round(time_constant(0.99), 2)
    (4.48, 99.5)
    """
    return 0.0 if gamma == 0 else math.inf if gamma == 1 else -1 / math.log(gamma)


def least_gamma(delay: float, weight: float) -> float:
    """The least gamma under which a reward `delay` steps away keeps that weight.

    >>> round(least_gamma(1000, 0.1), 4)
    0.9977
    """
    return float(weight ** (1 / delay)) if delay else 0.0


def return_bound(gamma: float, reward: float, steps: float = math.inf) -> float:
    """The return of that reward at every step.

    >>> round(return_bound(0.99, -1, 200), 2), round(return_bound(0.98, 1), 6)
    (-86.6, 50.0)
    """
    if reward == 0:
        return 0.0
    return reward * steps if gamma == 1 else reward * (1 - gamma**steps) / (1 - gamma)


def advantage_noise(
    gamma: float, lam: float, value: float, reward: float, steps: float = math.inf
) -> float:
    """The std of GAE's first advantage when values and rewards carry independent noise.

    The first value enters whole; each later one only with the weight γ(1-λ)(γλ)ᵏ.

    >>> [round(advantage_noise(gamma, 0.95, 0.1, 0.01), 3) for gamma in (0.99, 0.95)]
    [0.105, 0.103]
    """
    later = (gamma * (1 - lam) * value) ** 2 + reward**2
    return math.sqrt(value**2 + return_bound((gamma * lam) ** 2, later, steps))

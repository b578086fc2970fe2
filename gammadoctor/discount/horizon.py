"""What one gamma means: closed formulas."""

import math

from gammadoctor.model.errors import InputError


def checked_gamma(gamma: float, name: str = "gamma") -> float:
    """The value itself, if it can be a discount factor or a GAE lambda."""
    if not 0 <= gamma <= 1:
        raise InputError(f"{name} is {gamma:g} but must be between 0 and 1; try 0.99.")
    return gamma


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

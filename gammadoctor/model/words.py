"""Numbers as they are written in a sentence."""

import math
import re
from functools import lru_cache

from gammadoctor.model.run import Value


def figure(value: float) -> str:
    """Three significant digits, without an exponent for everyday sizes."""
    if 999.5 <= abs(value) < 1e6:
        return f"{value:,.0f}"
    if 1e6 <= abs(value) < 999.5e9:
        return count(value)
    return _short_exponent(f"{value + 0.0:.3g}")


def count(value: float) -> str:
    """A number of steps: 2,048, 221k, 1.5M."""
    for size, suffix, least in ((1e9, "B", 999.5e6), (1e6, "M", 999_500), (1e3, "k", 10_000)):
        if least <= abs(value) < 999.5e9:
            return f"{value / size:.3g}{suffix}"
    return f"{value:,.0f}" if abs(value) < 1e6 else figure(value)


def times(number: int) -> str:
    """'twice', '3 times'."""
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def literal(value: Value) -> str:
    """A setting's value as people type it: 3e-4, 0.9999, True."""
    if isinstance(value, float) and 0 < abs(value) < 1e-3:
        mantissa, exponent = f"{value:.5e}".split("e")
        return f"{float(mantissa):g}e{int(exponent)}"
    return repr(float(f"{value:.7g}")) if isinstance(value, float) else str(value)


def nines(gamma: float, most: float = 9.0) -> float:
    """A gamma's place on an axis that is fine near 1: 0.9 is at 1, 0.99 at 2."""
    return min(most, -math.log10(max(1 - gamma, 1e-300)) + 0.0)


def gamma_text(gamma: float) -> str:
    """Three digits beyond the leading nines."""
    return (
        f"{gamma:.{4 + int(nines(gamma, 12))}f}".rstrip("0").rstrip(".")
        if gamma >= 1e-3
        else f"{gamma:.3g}"
    )


def horizon_steps(steps: float) -> str:
    """An effective horizon: 1.4 steps, 100 steps."""
    if math.isinf(steps):
        return "an unlimited number of steps"
    return (
        "1 step"
        if steps < 1.05
        else f"{steps:.2g} steps"
        if steps < 9.95
        else f"{steps:,.0f} steps"
    )


@lru_cache(maxsize=256)
def natural_order(name: str) -> tuple[str, ...]:
    """A sort key that puts PPO_2 before PPO_10."""
    return tuple(part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", name))


def _short_exponent(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else text

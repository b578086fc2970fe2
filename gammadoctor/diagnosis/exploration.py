"""Reads how random a policy is: by its std if it is Gaussian, else by its entropy."""

import math
from dataclasses import dataclass

import numpy as np

from gammadoctor.diagnosis.curve import Curve, Curves
from gammadoctor.dialects.translate import Reading
from gammadoctor.model.signals import SignalName

# Of a discrete policy's most. It then takes its favourite of two actions 99 times in 100.
SPENT_ENTROPY = 0.1
# Of a Gaussian policy's first std. Policies that learn well end at a tenth or more.
SPENT_STD = 0.03
# Of a fresh policy's entropy or std. A policy that is learning gives up more than a tenth.
STILL_RANDOM = 0.9
# Nats. One dimension of a unit Gaussian, 1.419, lies 0.033 from four even actions.
UNIT_GAUSSIAN_TOLERANCE = 0.02

_UNIT_GAUSSIAN_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)
_LARGEST_EXPONENT = 300


@dataclass(frozen=True)
class Randomness:
    """The randomness of an on-policy actor.

    Attributes:
        signal: What was logged.
        curve: The std of a Gaussian, even if only its entropy was logged; else the entropy.
        full: The level of a fresh policy, as far as the log shows it.
    """

    signal: SignalName
    curve: Curve
    is_gaussian: bool
    full: float

    @property
    def words(self) -> str:
        if not self.is_gaussian:
            return "The entropy"
        implied = self.signal == SignalName.ENTROPY
        return "The action std that the entropy implies" if implied else "The action std"

    @property
    def left(self) -> float:
        """The share of a fresh policy's that remains late in the run."""
        return self.curve.late / self.full

    @property
    def has_narrowed(self) -> bool:
        return self.left < STILL_RANDOM

    def spent_since(self) -> int | None:
        """Find the step from which next to none is left."""
        curve = self.curve
        if self.is_gaussian:
            limit = SPENT_STD * self.full
            return curve.since(curve.values < limit) if curve.last < limit else None
        if self.left >= SPENT_ENTROPY:
            return None
        return curve.since(curve.values < 2 * SPENT_ENTROPY * self.full)


def randomness(reading: Reading, curves: Curves) -> Randomness | None:
    """Read the policy's randomness, unless noise is added to it or it is steered to a target."""
    std, entropy = curves.get(SignalName.STD), curves.get(SignalName.ENTROPY)
    if reading.algorithm.off_policy:
        return None
    if std is not None and std.first > 0:
        return Randomness(SignalName.STD, std, True, std.first)
    if entropy is None:
        return None
    is_a_loss_term = reading.home_made or reading.signals[SignalName.ENTROPY].factor != 1
    if is_a_loss_term and not entropy.values.any():  # Its coefficient is 0.
        return None
    if not _is_gaussian(reading, entropy):
        # The first point follows the first update, which may already have spent it.
        return Randomness(SignalName.ENTROPY, entropy, False, max(entropy.highest, math.log(2)))
    dimensions = max(1, round(entropy.first / _UNIT_GAUSSIAN_ENTROPY))
    logs = entropy.values / dimensions - _UNIT_GAUSSIAN_ENTROPY
    implied = Curve(entropy.steps, np.exp(logs.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)))
    return Randomness(SignalName.ENTROPY, implied, True, implied.first)


def _is_gaussian(reading: Reading, entropy: Curve) -> bool:
    """Whether an entropy does what no discrete policy's can.

    Its start alone tells only for one dimension: two have 2.838 nats, and 17 actions 2.833.
    """
    if entropy.lowest < -UNIT_GAUSSIAN_TOLERANCE or entropy.late > 2 + 2 * entropy.first:
        return True
    if SignalName.STD in reading.dialect.signals:  # The library would have logged its std.
        return False
    dimensions = max(1, round(entropy.first / _UNIT_GAUSSIAN_ENTROPY))
    distance = abs(entropy.first / dimensions - _UNIT_GAUSSIAN_ENTROPY)
    rests_at_zero = entropy.late < UNIT_GAUSSIAN_TOLERANCE * dimensions
    exceeds_its_start = entropy.highest > entropy.first + UNIT_GAUSSIAN_TOLERANCE * dimensions
    starts_as_unit = distance < UNIT_GAUSSIAN_TOLERANCE and not rests_at_zero
    return starts_as_unit and (dimensions == 1 or exceeds_its_start)

"""One run as the rules see it: its curves, its outcome, and what follows from them."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from gammadoctor.diagnosis.curve import LARGEST, Curve, quantile
from gammadoctor.diagnosis.outcome import judge
from gammadoctor.dialects.translate import Reading
from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.diagnosis import Outcome
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName
from gammadoctor.model.words import count

UNIT_GAUSSIAN_ENTROPY = 1.4189  # Nats for each action dimension at σ = 1.


class Case:
    """The facts that checks and causes share."""

    def __init__(self, reading: Reading, settings: Settings) -> None:
        self.reading = reading
        self.curves: dict[SignalName, Curve] = {}
        for name, signal in reading.signals.items():
            series = signal.series
            if not np.abs(series.values).max() <= LARGEST:
                series = series[np.isfinite(series.values)]
                series.values.clip(-LARGEST, LARGEST, out=series.values)
            if len(series):
                self.curves[name] = Curve(series.steps, series.values, signal.form)
        self.settings = {**settings, **self._logged_settings(settings)}
        planned = number(settings, "steps") if reading.step_unit == "steps" else None
        planned = planned if planned and planned < 1e9 else None  # Billions mean "until I stop it".
        self.course = judge(reading.signals, self.curves, planned)
        self.troubled = self.course.outcome in (Outcome.COLLAPSED, Outcome.STALLED)

    def curve(self, name: SignalName) -> Curve | None:
        return self.curves.get(name)

    def known(self, setting: str) -> float | None:
        """A numeric setting, unless it is only assumed."""
        return number(self.settings, setting, known_only=True)

    def at(self, step: float) -> str:
        """'221k steps'."""
        return f"{count(step)} {self.reading.step_unit}"

    @property
    def gamma(self) -> float:
        """Known or assumed."""
        gamma = number(self.settings, "gamma")
        return 0.99 if gamma is None else gamma

    @property
    def horizon(self) -> float:
        return effective_horizon(self.gamma)

    @property
    def learned(self) -> bool:
        return self.course.outcome == Outcome.LEARNED

    @property
    def meagre(self) -> bool:
        """It rose, but by less than half the return's size."""
        start, final = self.course.start or 0.0, self.course.final or 0.0
        return self.learned and final - start < 0.5 * max(abs(start), abs(final))

    @property
    def creeping(self) -> bool:
        """A meagre rise that is still going on."""
        return self.meagre and not self.course.plateau

    @cached_property
    def returns(self) -> Curve | None:
        return self.curves[self.course.signal] if self.course.signal else None

    @cached_property
    def episode_length(self) -> float | None:
        """At its longest, as that is the task which a good policy faces."""
        lengths = self.curve(SignalName.EPISODE_LENGTH)
        length = quantile(lengths.values, 0.9) if lengths else self.known("max_episode_steps")
        return length if length and length >= 1 else None

    @cached_property
    def value_size(self) -> float | None:
        """About the largest value that the raw rewards can add up to, under this gamma."""
        if self.returns is None:
            return None
        size = quantile(np.abs(self.returns.values), 0.95)
        lengths = self.curve(SignalName.EPISODE_LENGTH)
        # Bootstrapping through time limits carries values past the end of an episode.
        return (
            size * max(1.0, min(self.horizon, 1000) / max(1.0, lengths.late)) if lengths else size
        )

    @cached_property
    def squared_error(self) -> Curve | None:
        """The value loss as a squared error, where it can be read as one."""
        loss = self.curve(SignalName.VALUE_LOSS)
        if loss is None or loss.form == Form.CROSS_ENTROPY:
            return None
        if loss.form == Form.HUBER:  # x²/2 up to 1, then x - 1/2.
            size = np.abs(loss.values)
            squared = np.where(size < 0.5, 2 * size, (size + 0.5) ** 2)
            return Curve(loss.steps, np.minimum(squared, LARGEST), loss.form)
        return loss

    @cached_property
    def std(self) -> Curve | None:
        """The action noise of an on-policy Gaussian, as logged or as its entropy implies."""
        logged, entropy = self.curve(SignalName.STD), self.curve(SignalName.ENTROPY)
        if self.reading.off_policy or (logged is not None and logged.first <= 0):
            return None
        if logged is not None or entropy is None:
            return logged
        dimensions = max(1, round(entropy.first / UNIT_GAUSSIAN_ENTROPY))
        # ln 4 = 1.386 is the nearest that a discrete policy's start comes to one dimension's.
        starts_as_unit = (
            abs(entropy.first - dimensions * UNIT_GAUSSIAN_ENTROPY) < 0.02 * dimensions**0.5
        )
        starts_as_unit &= not 0 <= entropy.late < 0.02 * dimensions  # A Gaussian has no floor at 0.
        # No discrete policy has less than none, or gains much on its uniform start.
        if not (
            starts_as_unit or entropy.values.min() < -0.01 or entropy.late > 2 + 2 * entropy.first
        ):
            return None
        logs = entropy.values / dimensions - UNIT_GAUSSIAN_ENTROPY
        return Curve(entropy.steps, np.exp(logs.clip(-300, 300)))

    @cached_property
    def entropy_share(self) -> Curve | None:
        """A discrete on-policy actor's entropy, as a share of the most that it had."""
        entropy = self.curve(SignalName.ENTROPY)
        if entropy is None or self.std is not None or self.reading.off_policy:
            return None
        if not entropy.values.any():  # A loss term whose coefficient is 0.
            return None
        # The first point follows the first update, which may already have spent it.
        return Curve(entropy.steps, entropy.values / max(entropy.highest, math.log(2)))

    @cached_property
    def entropy_coefficient(self) -> float | None:
        """As saved; else what the total loss has left over, where that is clear of the noise."""
        saved = self.known("ent_coef")
        names = (
            SignalName.TOTAL_LOSS,
            SignalName.POLICY_LOSS,
            SignalName.VALUE_LOSS,
            SignalName.ENTROPY,
        )
        parts = [curve.values for name in names if (curve := self.curve(name))]
        if saved is not None or len(parts) < 4 or len({len(part) for part in parts}) > 1:
            return saved
        total, policy, value, entropy = parts
        clear = np.abs(entropy) > np.maximum(0.3, 2 * value)
        if np.count_nonzero(clear) < 3:
            return None
        rest = total - policy - (number(self.settings, "vf_coef") or 0.5) * value
        implied = -rest[clear] / entropy[clear]
        spread = quantile(implied, 0.75) - quantile(implied, 0.25)
        return quantile(implied) if spread < 0.05 + 0.3 * abs(quantile(implied)) else None

    @cached_property
    def usual_learning_rate(self) -> float:
        rate = self.reading.dialect.defaults_for(self.reading.algorithm).get("learning_rate")
        return rate if isinstance(rate, float) else 3e-4

    @property
    def hasty(self) -> bool:
        """Whether the learning rate is known to be far above what such networks are trained at."""
        limit, logged = (
            max(5e-3, 10 * self.usual_learning_rate),
            self.curve(SignalName.LEARNING_RATE),
        )
        # An adaptive schedule may touch such a rate while the KL is small, and leave it again.
        return (self.known("learning_rate") or 0) >= limit and (
            logged is None or logged.level(0) >= limit / 3
        )

    @cached_property
    def carries_on(self) -> bool:
        """Whether it was trained before the log begins, and has only held its return since.

        A fresh critic explains nothing of its first rollout. A return of zero or less may be a
        failure that was resumed, so that is not taken on trust.
        """
        fit, start, final = (
            self.curve(SignalName.EXPLAINED_VARIANCE),
            self.course.start,
            self.course.final,
        )
        trained = (
            fit is not None and self.reading.algorithm == "PPO" and min(fit.first, fit.late) >= 0.99
        )
        return (
            trained
            and self.course.outcome == Outcome.STALLED
            and (final or 0) >= 0.9 * (start or 0) > 0
        )

    def take_as_learned(self) -> None:
        """For a run that `carries_on`, once no cause has been found in it."""
        self.course, self.troubled = replace(self.course, outcome=Outcome.LEARNED), False

    def _logged_settings(self, settings: Settings) -> Settings:
        rates = self.curve(SignalName.LEARNING_RATE)
        if rates is None or number(settings, "learning_rate", known_only=True) is not None:
            return {}
        tag = self.reading.signals[SignalName.LEARNING_RATE].tag
        return {"learning_rate": Setting(float(f"{rates.part(0, 0.1).max():.6g}"), tag)}

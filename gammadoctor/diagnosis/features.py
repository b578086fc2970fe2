"""Every measurement of one run, each made once. Any of them may be unknown."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gammadoctor.diagnosis import budget, exploration
from gammadoctor.diagnosis.curve import LARGEST, Curve, finite_curve, quantile
from gammadoctor.diagnosis.non_finite import non_finite
from gammadoctor.diagnosis.progress import Judge, Judgement, Standing, reward_per_step
from gammadoctor.dialects.published import environment_of, published
from gammadoctor.dialects.spell import SetUp
from gammadoctor.dialects.translate import Reading
from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.algorithms import Family
from gammadoctor.model.diagnosis import Behind, Outcome, Published, Span
from gammadoctor.model.run import Series
from gammadoctor.model.settings import ASSUMED, Setting, Settings, number
from gammadoctor.model.signals import Form, Signal, SignalName
from gammadoctor.model.words import count

_USUAL_GAMMA, _USUAL_LEARNING_RATE, _USUAL_VF_COEF = 0.99, 3e-4, 0.5
_RATES_THAT_ADAPT = 20  # An adaptive schedule has moved within so many updates.
_LONGEST_HORIZON = 1000  # Values take longer than any run to build up further.


class Features:
    """What symptoms, checks and remedies read, so that their words cannot disagree."""

    def __init__(self, reading: Reading, behind: Behind | None = None) -> None:
        self.behind = behind
        self.reading, self.algorithm = reading, reading.algorithm
        self.curves = {
            name: curve
            for name, signal in reading.signals.items()
            if (curve := finite_curve(signal.series, signal.form))
        }
        self.budget = budget.measure(reading, self.curves)
        self.randomness = exploration.randomness(reading, self.curves)
        self.judge = Judge(reading, self.curves, self.budget, self.randomness)
        self.broken = non_finite(reading.signals)
        judgement = self._by_the_step(self.judge.judgement())
        self.progress, self.standing = judgement.progress, judgement.standing
        self.measure, self.trend, self.breaks = judgement.curve, judgement.trend, judgement.breaks
        if behind and self.standing == Standing.UNJUDGED:  # Its one level is not the ceiling.
            self.progress = replace(self.progress, outcome=Outcome.STALLED)
            self.standing = Standing.STALLED
        if self.broken:
            failure = min(self.broken.values())
            self.progress = replace(self.progress, outcome=Outcome.NON_FINITE, failure=failure)
            self.standing = Standing.BROKE
        self.settings = {**reading.settings, **self._logged_settings()}

    def known(self, setting: str) -> float | None:
        """Return a numeric setting, unless it is only assumed."""
        return number(self.settings, setting, known_only=True)

    def at(self, step: float) -> str:
        """Write a step with its unit: '221k steps'."""
        return f"{count(step)} {self.reading.step_unit}"

    def over(self, steps: Span) -> str:
        """Write a range of steps with its unit: '100k to 221k steps'."""
        return f"{count(steps[0])} to {self.at(steps[1])}"

    @property
    def gamma_setting(self) -> Setting:
        """Known or assumed."""
        return self.settings.get("gamma") or Setting(_USUAL_GAMMA, ASSUMED)

    @property
    def gamma(self) -> float:
        return float(str(self.gamma_setting.value))

    @property
    def horizon(self) -> float:
        return effective_horizon(self.gamma)

    @property
    def learned(self) -> bool:
        return self.progress.outcome == Outcome.LEARNED

    @property
    def failed(self) -> bool:
        return self.standing in (Standing.COLLAPSED, Standing.STALLED)

    @property
    def measure_name(self) -> SignalName:
        return self.progress.signal or SignalName.RETURN

    @property
    def returns(self) -> Curve | None:
        """Of whole episodes, whatever measures progress."""
        return self.curves.get(SignalName.RETURN) or self.curves.get(SignalName.EVAL_RETURN)

    @property
    def lengths(self) -> Curve | None:
        return self.curves.get(SignalName.EPISODE_LENGTH)

    @property
    def fit(self) -> Curve | None:
        return self.curves.get(SignalName.EXPLAINED_VARIANCE)

    @cached_property
    def kl(self) -> Curve | None:
        """Of an on-policy learner's updates, unless its library was told not to work it out."""
        kl = self.curves.get(SignalName.KL)
        return kl if kl and not self.algorithm.off_policy and kl.values.any() else None

    @cached_property
    def episode_length(self) -> float | None:
        """At its longest, as that is the task which a good policy faces."""
        lengths = self.lengths
        length = quantile(lengths.values, 0.9) if lengths else self.known("max_episode_steps")
        return length if length and length >= 1 else None

    @cached_property
    def value_size(self) -> float | None:
        """About the largest value that the raw rewards can add up to, under this gamma."""
        if self.returns is None:
            return None
        if self.lengths is None:
            return self.returns.size
        # Bootstrapping through time limits carries values past the end of an episode.
        episodes = min(self.horizon, _LONGEST_HORIZON) / max(1.0, self.lengths.late)
        return self.returns.size * max(1.0, episodes)

    @cached_property
    def squared_error(self) -> Curve | None:
        """The value loss as a squared error, where it can be read as one."""
        loss = self.curves.get(SignalName.VALUE_LOSS)
        if loss is None or loss.form == Form.CROSS_ENTROPY:
            return None
        if loss.form == Form.HUBER:  # x²/2 up to 1, then x - 1/2.
            size = np.abs(loss.values)
            squared = np.where(size < 0.5, 2 * size, (size + 0.5) ** 2)
            return Curve(loss.steps, np.minimum(squared, LARGEST), loss.form)
        return loss

    @cached_property
    def reward_terms(self) -> dict[str, Curve]:
        terms = self.reading.reward_terms.items()
        return {name: curve for name, series in terms if (curve := finite_curve(series))}

    @cached_property
    def entropy_coefficient(self) -> float | None:
        """As saved; else what the total loss has left over, where that is clear of the noise."""
        saved = self.known("ent_coef")
        names = ("total_loss", "policy_loss", "value_loss", "entropy")
        parts = [curve.values for name in names if (curve := self.curves.get(SignalName(name)))]
        if saved is not None or len(parts) < len(names) or len(set(map(len, parts))) > 1:
            return saved
        if self.reading.home_made:  # Its total may be made up in any way.
            return None
        total, policy, value, entropy = parts
        clear = np.abs(entropy) > np.maximum(0.3, 2 * value)
        if np.count_nonzero(clear) < 3:
            return None
        rest = total - policy - (number(self.settings, "vf_coef") or _USUAL_VF_COEF) * value
        implied = -rest[clear] / entropy[clear]
        spread = quantile(implied, 0.75) - quantile(implied, 0.25)
        return quantile(implied) if spread < 0.05 + 0.3 * abs(quantile(implied)) else None

    @cached_property
    def usual_learning_rate(self) -> float:
        rate = self.reading.dialect.defaults_for(self.algorithm.name).get("learning_rate")
        return rate if isinstance(rate, float) else _USUAL_LEARNING_RATE

    @property
    def rate_is_adaptive(self) -> bool:
        return bool(number(self.settings, "adaptive_rate"))

    @cached_property
    def published(self) -> Published | None:
        """For a raw return on a standard environment, unless its settings show another task."""
        is_raw = self.measure_name in (SignalName.RETURN, SignalName.EVAL_RETURN)
        is_changed = self.known("reward_multiplier") not in (None, 1) or self.known(
            "max_episode_steps"
        )
        if self.measure is None or not is_raw or is_changed:
            return None
        return published(environment_of(self.reading.run, self.settings), self.algorithm.name)

    @property
    def set_up(self) -> SetUp:
        return SetUp(self.reading.spelling, self.algorithm, self.settings, self.reading.saved)

    def _by_the_step(self, judgement: Judgement) -> Judgement:
        """Judge by the reward of a step instead, where only that shows that the run learned."""
        if judgement.progress.outcome == Outcome.LEARNED or SignalName.STEP_REWARD in self.curves:
            return judgement
        curve = reward_per_step(self.curves)
        if curve is None:
            return judgement
        series = Series(curve.steps, curve.values, np.zeros(len(curve)))
        signal = Signal(series, self.reading.signals[SignalName.RETURN].tag, Form.PER_STEP)
        signals = {**self.reading.signals, SignalName.STEP_REWARD: signal}
        reading = replace(self.reading, signals=signals)
        curves = {**self.curves, SignalName.STEP_REWARD: curve}
        other = Judge(reading, curves, self.budget, self.randomness).by(SignalName.STEP_REWARD)
        if other.standing != Standing.LEARNED:
            return judgement
        self.reading, self.curves = reading, curves
        return other

    def _logged_settings(self) -> Settings:
        """Read from the curves what is in force, where nothing saved says so."""
        found, signals = {}, self.reading.signals
        if rates := self.curves.get(SignalName.LEARNING_RATE):
            source = signals[SignalName.LEARNING_RATE].tag
            if number(self.reading.settings, "learning_rate", known_only=True) is None:
                rate = float(f"{rates.part(0, 0.1).max():.6g}")
                found["learning_rate"] = Setting(rate, source)
            is_unsaved = not number(self.reading.settings, "adaptive_rate", known_only=True)
            if rates.highest > rates.first and _turns(rates) > 2 * max(
                1, len(self.reading.run.launches)
            ):
                found["adaptive_rate"] = Setting(True, source)
            elif is_unsaved and len(rates) > _RATES_THAT_ADAPT and rates.highest == rates.lowest:
                found["adaptive_rate"] = Setting(False, source)
        alpha = self.curves.get(SignalName.TEMPERATURE)
        if alpha and self.algorithm.family == Family.SOFT_ACTOR_CRITIC and len(alpha) > 1:
            is_tuned = alpha.highest > alpha.lowest
            value = "auto" if is_tuned else float(f"{alpha.first:.6g}")
            found["ent_coef"] = Setting(value, signals[SignalName.TEMPERATURE].tag)
        return found


def _turns(curve: Curve) -> int:
    """Count how often a curve changes direction."""
    moves = np.sign(np.diff(curve.values))
    return int(np.count_nonzero(np.diff(moves[moves != 0])))

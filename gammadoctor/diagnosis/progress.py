"""Chooses what measures a run's progress, and judges its outcome by that."""

import math
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from gammadoctor.diagnosis import budget, phases
from gammadoctor.diagnosis.budget import Budget
from gammadoctor.diagnosis.curve import Curve, Curves
from gammadoctor.diagnosis.exploration import Randomness
from gammadoctor.diagnosis.noise import after_warm_up, customary_running_mean, stretches
from gammadoctor.diagnosis.phases import Break, Reason
from gammadoctor.diagnosis.trend import Trend
from gammadoctor.dialects import guess
from gammadoctor.dialects.translate import Reading
from gammadoctor.model.diagnosis import Outcome, Phase, Progress
from gammadoctor.model.signals import SignalName

# Points. Fewer leave too few differences to estimate the noise from.
LEAST_POINTS = 5
# Environment steps. Before this no library has made enough updates to explain any change.
LEAST_STEPS = 500
# Of the measure's size. A run that gained less has learned, but may be held back.
WEAK_GAIN = 0.5
# Of the last step. A log that begins later than this carries on from earlier training.
LATE_START = 0.2
# Explained variance at the first update. A fresh critic explains nothing of its first rollout.
TRAINED_FIT = 0.9
# Steps. Where each step pays, episodes shorter than this are what failing at once looks like.
SURVIVAL = 30
# Success rate. From here on the task is done more often than not, whatever the return does.
MOSTLY_SUCCEEDS = 0.5
# Times the first episodes' length. Where every step costs, living this much longer hides learning.
LONGER_LIFE = 20.0
# Episodes. They fill a library's running mean only three times over.
SCARCE_EPISODES = 300
# ELO points that count as the measure's size: 200 more win three games in four.
ELO_SCALE = 200.0

_MEASURES = (
    SignalName.ELO,  # In self-play the return sums to nothing, however strong the players.
    SignalName.RETURN,
    SignalName.EVAL_RETURN,
    SignalName.SUCCESS_RATE,
    SignalName.STEP_REWARD,
)


class Standing(Enum):
    """An outcome as finely as the evidence table needs it. The values are for the manual."""

    BROKE = "broke down"
    COLLAPSED = "collapsed"
    STALLED = "stalled"
    SHORT = "is too short"
    UNJUDGED = "has no usable measure of progress"
    HOLDING = "holds the level that it resumed at"
    CREEPING = "gained little and still rises"
    CAPPED = "gained little and levelled off"
    LEARNED = "learned"


@dataclass(frozen=True)
class Judgement:
    """A run's progress, with what the symptoms need to know of it.

    Attributes:
        curve: The measure's points that were judged.
        breaks: Where the task changed.
    """

    progress: Progress
    standing: Standing
    curve: Curve | None = None
    trend: Trend | None = None
    breaks: tuple[Break, ...] = ()


class Judge:
    """Judges one run."""

    def __init__(
        self, reading: Reading, curves: Curves, spent: Budget, randomness: Randomness | None
    ) -> None:
        self._reading, self._curves = reading, curves
        self._budget, self._randomness = spent, randomness
        self._judged: dict[SignalName, Judgement] = {}

    def judgement(self) -> Judgement:
        """Judge by the first measure with enough points, unless another shows what that hides."""
        logged = [name for name in _MEASURES if name in self._curves]
        if not logged:
            return Judgement(Progress(Outcome.UNKNOWN), Standing.UNJUDGED)
        name = next((n for n in logged if len(self._curves[n]) >= LEAST_POINTS), logged[0])
        first = self.by(name)
        if first.progress.outcome == Outcome.LEARNED or name == SignalName.ELO or first.breaks:
            return first
        for other in (SignalName.SUCCESS_RATE, SignalName.EVAL_RETURN):
            if other in logged and self._shows_learning(other):
                return self.by(other)
        return first

    def by(self, name: SignalName) -> Judgement:
        """Judge by one logged measure."""
        if name not in self._judged:
            self._judged[name] = self._judge(name)
        return self._judged[name]

    def _shows_learning(self, name: SignalName) -> bool:
        progress = self.by(name).progress
        is_high = name != SignalName.SUCCESS_RATE or (progress.final or 0) >= MOSTLY_SUCCEEDS
        return progress.outcome == Outcome.LEARNED and is_high

    def _judge(self, name: SignalName) -> Judgement:
        signal, curve = self._reading.signals[name], self._curves[name]
        resumed_at = phases.resumes(self._reading.run, signal)
        if signal.window:
            lengths = self._curves.get(SignalName.EPISODE_LENGTH)
            curve = phases.without_refills(curve, lengths, resumed_at)
        elif signal.guessed and guess.says_mean(signal.tag):
            curve = after_warm_up(curve)
        whole = self._of_curve(name, curve)
        breaks = phases.breaks(whole.trend, self._curves, resumed_at) if whole.trend else []
        return self._in_phases(name, curve, whole, breaks) if breaks else whole

    def _in_phases(
        self, name: SignalName, curve: Curve, whole: Judgement, breaks: list[Break]
    ) -> Judgement:
        """Judge each phase by itself: levels on two sides of a break do not compare."""
        firsts = curve.steps.searchsorted([each.settled for each in breaks]).tolist()
        lasts = curve.steps.searchsorted([each.step for each in breaks]).tolist()
        bounds = zip([0, *firsts], [*lasts, len(curve)], [None, *breaks], strict=True)
        parts = [(curve[a:b], after) for a, b, after in bounds if b > a]
        judged = [self._of_curve(name, part, is_phase=True) for part, _ in parts]
        listed = tuple(
            Phase(part.span, after.reason if after else "", each.progress)
            for (part, after), each in zip(parts, judged, strict=True)
        )
        chosen = whole
        if any(each.reason != Reason.RESUME for each in breaks):
            learned = [each for each in judged if each.progress.outcome == Outcome.LEARNED]
            if judged[-1].standing == Standing.COLLAPSED:
                chosen = judged[-1]
            elif learned:
                chosen = replace(learned[-1], standing=Standing.LEARNED)
            elif breaks[-1].reason == Reason.LIMIT or whole.standing == Standing.COLLAPSED:
                chosen = judged[-1]
        elif (final := judged[-1].progress.final or 0) < (breaks[-1].before + breaks[-1].after) / 2:
            fallen = replace(
                whole.progress,
                outcome=Outcome.COLLAPSED,
                best=breaks[-1].before,
                final=final,
                failure=(breaks[-1].step, curve.end),
                held=False,
            )
            chosen = replace(whole, progress=fallen, standing=Standing.COLLAPSED)
        progress = replace(chosen.progress, phases=listed)
        return replace(chosen, progress=progress, breaks=tuple(breaks))

    def _of_curve(self, name: SignalName, curve: Curve, is_phase: bool = False) -> Judgement:
        steps = self._budget.steps
        too_few = len(curve) < LEAST_POINTS or curve.end == curve.begin
        if too_few or (steps is not None and steps < LEAST_STEPS):
            progress = Progress(Outcome.TOO_SHORT, name, curve.first, curve.highest, curve.last)
            return Judgement(progress, Standing.SHORT, curve)
        signal = self._reading.signals[name]
        running = budget.running_mean(self._reading, self._curves, curve, signal.window)
        if self._reading.home_made or signal.guessed:
            running = customary_running_mean(curve, guess.says_running_mean(signal.tag))
        scales = {SignalName.ELO: ELO_SCALE, SignalName.SUCCESS_RATE: 1.0}
        lengths = self._curves.get(SignalName.EPISODE_LENGTH)
        is_even = lengths is not None and lengths.lowest == lengths.highest
        trend = Trend(curve, stretches(curve, running), scales.get(name), is_even)
        carries_on = not is_phase and self._carries_on(name, trend)
        outcome, standing = self._outcome(name, trend, carries_on)
        failure = (trend.fall_begins(), curve.end) if outcome == Outcome.COLLAPSED else None
        held = standing == Standing.HOLDING
        progress = Progress(
            outcome, name, trend.start, trend.best, trend.final, failure, trend.plateau, held
        )
        return Judgement(progress, standing, curve, trend)

    def _outcome(
        self, name: SignalName, trend: Trend, carries_on: bool
    ) -> tuple[Outcome, Standing]:
        is_average = bool(self._reading.signals[name].window)
        collapsed = trend.collapsed and (is_average or not trend.fell_at_the_last_point)
        # What it gained before the log begins is unknown, so only a deep fall counts.
        only_wavers = collapsed and carries_on and not trend.fell_far
        collapsed = collapsed and not only_wavers
        if collapsed or only_wavers or not (trend.rose or self._rose_on_few_episodes(trend)):
            if self._budget.is_small and not (collapsed and trend.rose and self._budget.updates):
                return Outcome.TOO_SHORT, Standing.SHORT
            if collapsed:
                return Outcome.COLLAPSED, Standing.COLLAPSED
            if carries_on:
                outcome = Outcome.LEARNED if self._holds_well(name, trend) else Outcome.STALLED
                return outcome, Standing.HOLDING
            if self._is_uninformative(trend.curve):
                return Outcome.UNKNOWN, Standing.UNJUDGED
            return Outcome.STALLED, Standing.STALLED
        is_a_return = name not in (SignalName.ELO, SignalName.SUCCESS_RATE)
        if is_a_return and not carries_on and trend.share(trend.start, trend.final) < WEAK_GAIN:
            return Outcome.LEARNED, Standing.CAPPED if trend.plateau else Standing.CREEPING
        return Outcome.LEARNED, Standing.LEARNED

    def _rose_on_few_episodes(self, trend: Trend) -> bool:
        """Whether a likely rise will do, as long episodes are few and the policy has changed."""
        spent, randomness = self._budget, self._randomness
        if randomness is None or spent.episodes is None or not spent.many_updates:
            return False
        return spent.episodes < SCARCE_EPISODES and randomness.has_narrowed and trend.probably_rose

    def _is_uninformative(self, curve: Curve) -> bool:
        """Whether a return is one positive number throughout, in episodes that are no failures."""
        lengths = self._curves.get(SignalName.EPISODE_LENGTH)
        is_spent = self._randomness is not None and self._randomness.spent_since() is not None
        if is_spent or (lengths is not None and lengths.late < SURVIVAL):
            return False
        paid = curve.values[curve.values.astype(bool).argmax() :]  # It may start as a placeholder.
        return curve.last > 0 and bool((paid == curve.last).all())

    def _carries_on(self, name: SignalName, trend: Trend) -> bool:
        """Whether the policy was trained before the log begins."""
        begin = min(curve.begin for curve in self._curves.values())
        spacing = (trend.curve.end - trend.curve.begin) / (len(trend.curve) - 1)
        if begin > max(LATE_START * self._budget.end, LEAST_POINTS * spacing):
            return True
        if self._budget.was_trained_before:
            return True
        fit = self._curves.get(SignalName.EXPLAINED_VARIANCE)
        is_fit = fit is not None and SignalName.KL in self._curves and fit.first >= TRAINED_FIT
        return is_fit and self._holds_well(name, trend)

    def _holds_well(self, name: SignalName, trend: Trend) -> bool:
        """Whether a level that is merely held looks like that of a policy which does its task."""
        success = self._curves.get(SignalName.SUCCESS_RATE)
        if success is not None:
            return float(success.part(0.5).mean()) >= MOSTLY_SUCCEEDS
        lengths = self._curves.get(SignalName.EPISODE_LENGTH)
        length = lengths.late if lengths else trend.final
        fails_at_once = length < SURVIVAL and math.isclose(trend.final, length, rel_tol=0.1)
        is_spent = self._randomness is not None and self._randomness.spent_since() is not None
        is_high = trend.final > max(abs(trend.best - trend.final), abs(trend.start - trend.final))
        return name != SignalName.ELO and is_high and not (fails_at_once or is_spent)


def reward_per_step(curves: Curves) -> Curve | None:
    """Divide a negative return by its episodes' length, where those have grown very much longer.

    Every step then costs, so the return falls as the agent learns to survive.
    """
    returns, lengths = curves.get(SignalName.RETURN), curves.get(SignalName.EPISODE_LENGTH)
    if returns is None or lengths is None or returns.first >= 0 or returns.last >= 0:
        return None
    if lengths.late < LONGER_LIFE * max(lengths.first, 1):
        return None
    sizes = np.maximum(np.interp(returns.steps, lengths.steps, lengths.values), 1)
    return Curve(returns.steps, returns.values / sizes)

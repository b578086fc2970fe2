"""How much training stands behind a log: its steps, episodes and updates."""

from dataclasses import dataclass

import numpy as np

from gammadoctor.diagnosis.curve import Curve, Curves
from gammadoctor.diagnosis.noise import RunningMean
from gammadoctor.dialects.translate import Reading
from gammadoctor.model.run import Floats
from gammadoctor.model.settings import number
from gammadoctor.model.signals import SignalName

# Environment steps. SAC on Pendulum, as quick as deep RL gets, needs about this many.
FEW_STEPS = 10_000
# Rounds of on-policy updates. At PPO's usual KL of 0.01, fewer can hardly change a policy.
FEW_UPDATES = 20
# Episodes. With fewer, the means of two halves of a run cannot be told apart.
FEW_EPISODES = 30
# Environment steps. In a longer run, a library may log only some of its updates.
EVERY_UPDATE_LOGGED = 200_000
# Planned steps. A billion or more stands for "until I stop it".
PLACEHOLDER_PLAN = 1e9
# Rounds of on-policy updates. PPO's tuned budgets on the classic tasks start at about this many.
MANY_UPDATES = 100

_ENVIRONMENT_UNITS = ("steps", "frames")


@dataclass(frozen=True)
class Budget:
    """Each figure is None where the log cannot show it.

    Attributes:
        end: The last step that anything was logged at, in the run's own unit.
        planned: The step at which it was meant to end.
        was_trained_before: Its saved model has had far more updates than this log accounts for.
    """

    end: int
    planned: float | None
    steps: int | None
    episodes: float | None
    updates: int | None
    was_trained_before: bool

    @property
    def is_small(self) -> bool:
        """Whether a lack of progress would say nothing yet."""
        if self.updates is not None and self.updates < FEW_UPDATES:
            return True
        if self.steps is not None and self.steps < FEW_STEPS:
            return True
        # Very long episodes hold many updates each.
        return self.episodes is not None and self.episodes < FEW_EPISODES and not self.many_updates

    @property
    def many_updates(self) -> bool:
        return (self.updates or 0) >= MANY_UPDATES or (self.steps or 0) >= EVERY_UPDATE_LOGGED


def measure(reading: Reading, curves: Curves) -> Budget:
    """Count what the log shows of its own extent."""
    end = max((curve.end for curve in curves.values()), default=0)
    steps = end if counts_environment_steps(reading) else None
    # A model that is saved in a loop knows only of its last call of learn().
    planned = None if reading.run.continued_in else number(reading.settings, "steps")
    comparable = steps is not None or reading.step_unit == "updates"
    return Budget(
        end,
        planned if planned and comparable and planned < PLACEHOLDER_PLAN else None,
        steps,
        _episodes(curves, steps),
        _updates(reading, curves, end),
        _was_trained_before(reading, end),
    )


def counts_environment_steps(reading: Reading) -> bool:
    """Whether steps are known to be the environment's. A home-made trainer's may be anything."""
    return not reading.home_made and reading.step_unit in _ENVIRONMENT_UNITS


def running_mean(reading: Reading, curves: Curves, curve: Curve, window: int) -> RunningMean | None:
    """Work out how many episodes stand behind each point of a library's running mean."""
    if not window:
        return None
    lengths = curves.get(SignalName.EPISODE_LENGTH)
    if lengths is None or not counts_environment_steps(reading):
        # SB3's off-policy learners log after every fourth episode, and others less often.
        ended = 4 + 4 * np.arange(len(curve), dtype=np.float64)
    else:
        ended = np.maximum(_ended_by(curve, lengths), 1)
    # Each folder's call of learn() empties the mean. If it is seldom full, it has no one window.
    folders = 1 + len(reading.run.continued_in)
    return None if folders > 1 and ended[-1] < 2 * window * folders else RunningMean(window, ended)


def _was_trained_before(reading: Reading, end: int) -> bool:
    """Compare an on-policy model's count of updates, one for each epoch, with the log's steps."""
    names = ("updates_done", "n_steps", "n_envs")
    done, steps, envs = (number(reading.settings, name, known_only=True) for name in names)
    if not (done and steps and envs) or reading.algorithm.off_policy:
        return False
    epochs = number(reading.settings, "n_epochs", known_only=True) or 1
    end = max(end, int(number(reading.settings, "steps_done") or 0))
    return done / epochs > 2 * (end / (steps * envs) + 1)


def _ended_by(curve: Curve, lengths: Curve) -> Floats:
    steps = curve.steps.astype(float)
    sizes = lengths.values
    if len(lengths) != len(curve):
        sizes = np.interp(steps, lengths.steps, sizes)
    steps[1:] -= steps[:-1].copy()
    return np.asarray((steps / np.maximum(sizes, 1)).cumsum())


def _episodes(curves: Curves, steps: int | None) -> float | None:
    lengths = curves.get(SignalName.EPISODE_LENGTH)
    if steps is not None:
        return float(_ended_by(lengths, lengths)[-1]) if lengths else None
    # Whatever its steps count, a short curve that ends at a low step is little training.
    returns = curves.get(SignalName.RETURN) or curves.get(SignalName.EVAL_RETURN)
    return len(returns) if returns and returns.end < FEW_STEPS else None


def _updates(reading: Reading, curves: Curves, end: int) -> int | None:
    if reading.step_unit == "updates":
        return end
    loss = curves.get(SignalName.VALUE_LOSS) or curves.get(SignalName.POLICY_LOSS)
    if loss is None or reading.algorithm.off_policy:
        return None
    is_complete = reading.dialect.logs_every_update or (
        SignalName.KL in curves and end < EVERY_UPDATE_LOGGED
    )
    if not is_complete:
        return None
    if loss.end <= loss.begin:
        return len(loss)
    # A resumed log holds only the last of them.
    return round((len(loss) - 1) * loss.end / (loss.end - loss.begin))

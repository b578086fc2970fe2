"""The quantities that diagnosis reads, in the same units for every library."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from gammadoctor.model.run import Series


class SignalName(StrEnum):
    """A signal's name, as `--map` takes it."""

    RETURN = "return"  # Raw and undiscounted, of training episodes.
    EVAL_RETURN = "eval_return"
    SUCCESS_RATE = "success_rate"  # From 0 to 1.
    ELO = "elo"  # Of a policy that plays against itself.
    STEP_REWARD = "step_reward"  # The mean reward of one step.
    EPISODE_LENGTH = "episode_length"  # In the steps that gamma acts on.
    EXPLAINED_VARIANCE = "explained_variance"
    VALUE_LOSS = "value_loss"  # Mean squared error, unless the signal's `form` says otherwise.
    POLICY_LOSS = "policy_loss"
    TOTAL_LOSS = "total_loss"
    ENTROPY = "entropy"  # In nats, higher for a more random policy.
    STD = "std"
    TEMPERATURE = "temperature"  # SAC's α.
    EXPLORATION_RATE = "exploration_rate"  # The ε of ε-greedy.
    GRADIENT_NORM = "gradient_norm"
    KL = "kl"  # Of one update, never the distance from a reference model.
    CLIP_FRACTION = "clip_fraction"
    LEARNING_RATE = "learning_rate"
    Q_VALUE = "q_value"  # The critic's mean estimate, Q or V.
    CURRICULUM = "curriculum"  # The number of the lesson.
    TIED_GROUPS = "tied_groups"  # The share of GRPO's groups in which all rewards are equal.
    CAPPED_COMPLETIONS = "capped_completions"  # The share that was cut at the length limit.
    NAN_ALARM = "nan_alarm"  # Logged only when a NaN is met, as our callback does.


MEASURE_WORDS = {  # What a sentence calls each measure of progress.
    SignalName.RETURN: "return",
    SignalName.EVAL_RETURN: "evaluation return",
    SignalName.SUCCESS_RATE: "success rate",
    SignalName.ELO: "ELO",
    SignalName.STEP_REWARD: "reward per step",
}


class Form(StrEnum):
    """How a logged number departs from its signal's usual meaning."""

    PLAIN = "plain"
    HUBER = "Huber loss, linear in large errors"
    CAPPED = "capped by the library"
    CROSS_ENTROPY = "a cross-entropy, not a squared error"
    INCREMENT = "the moves of a sum over all of training"
    PER_STEP = "divided by the episode length"


@dataclass(frozen=True, slots=True)
class Signal:
    """A tag's curve after its sign, coefficient and step axis were converted.

    Attributes:
        factor: What the logged values were multiplied by.
        guessed: Matched by its words, rather than known from the library or chosen by the user.
        window: Each point is the mean of the last so many episodes; 0 if not, or if unknown.
        abandoned: Branches that a restart superseded.
        restarts: The steps at which a restart took over.
    """

    series: Series
    tag: str
    form: Form = Form.PLAIN
    factor: float = 1.0
    guessed: bool = False
    window: int = 0
    abandoned: tuple[Series, ...] = ()
    restarts: tuple[int, ...] = ()


Signals = Mapping[SignalName, Signal]

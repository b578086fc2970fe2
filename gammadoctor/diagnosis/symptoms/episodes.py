"""Symptoms in how episodes end, and in how evaluation compares with training."""

import math

import numpy as np

from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.symptom import Observation, of_setting, symptom
from gammadoctor.diagnosis.trend import SIGNIFICANT
from gammadoctor.model.signals import SignalName
from gammadoctor.model.words import figure, horizon_steps

# Steps. No action has time to matter.
AT_ONCE = 2.5
# Of the second half's points. So many at exactly the greatest length show a time limit.
AT_THE_LIMIT = 0.15
# Logged updates. In a GPU simulator the first time-outs come after about 40 rounds.
UPDATES_WITHOUT_AN_EPISODE = 60
# Times the longest earlier wait for an episode to end. Episodes of a learner grow, but by degrees.
OVERDUE = 10.0
# Of the completions. Next to none then reaches its answer.
CAPPED_SHARE = 0.9
# Evaluations. Fewer may be bad luck.
LEAST_EVALUATIONS = 4
# Of the return's size, or of its gain. Greedy actions score higher, seldom this much lower.
EVALUATION_GAP = 0.4
# Of the training return. A guessed tag that is smaller still is in other units, such as per step.
OTHER_UNITS = 0.05


@symptom("episodes of a step or two throughout")
def episodes_end_at_once(run: Features) -> Observation | None:
    lengths = run.lengths
    if lengths is None or not 0 < lengths.typical < AT_ONCE or lengths.late >= AT_ONCE:
        return None
    steps = horizon_steps(lengths.typical)
    return of_setting(run, f"An episode typically lasts {steps}.", SignalName.EPISODE_LENGTH)


@symptom("episodes that grew longer with the return, but still end before any time limit")
def episodes_still_fail(run: Features) -> Observation | None:
    lengths, returns = run.lengths, run.returns
    if not (lengths and returns) or returns.late <= 0 or lengths.late < 2 * lengths.first:
        return None
    if (lengths.part(1 / 2) == lengths.highest).mean() >= AT_THE_LIMIT:
        return None
    evidence = f"Its episodes still end after about {figure(lengths.late)} steps."
    return Observation(evidence, lengths.late_span, SignalName.EPISODE_LENGTH)


@symptom("no return at all from a library that logs one whenever an episode ends")
def no_return_logged(run: Features) -> Observation | None:
    dialect, loss = run.reading.dialect, run.curves.get(SignalName.VALUE_LOSS)
    if not dialect.always_logs_returns or run.returns or run.lengths or loss is None:
        return None
    if len(loss) < (UPDATES_WITHOUT_AN_EPISODE if dialect.logs_every_update else 2):
        return None
    evidence = (
        f"{dialect.name} logs a return whenever an episode ends, and has logged none in "
        f"{run.at(loss.end)}."
    )
    return Observation(evidence, loss.span, None, loss.end)


@symptom("returns that stop for the second half of the run, while the losses go on")
def returns_stop(run: Features) -> Observation | None:
    returns, loss = run.curves.get(SignalName.RETURN), run.curves.get(SignalName.VALUE_LOSS)
    if not (returns and loss) or loss.end - returns.end < returns.end - returns.begin:
        return None
    if run.reading.signals[SignalName.RETURN].guessed:  # It may count other steps.
        return None
    longest_wait = float(np.diff(returns.steps, prepend=min(returns.begin, loss.begin)).max())
    if loss.end - returns.end <= OVERDUE * max(longest_wait, run.episode_length or 0, 1):
        return None
    evidence = f"No episode has ended since {run.at(returns.end)}, of {run.at(loss.end)}."
    return Observation(evidence, (returns.end, loss.end), SignalName.RETURN)


@symptom(f"{CAPPED_SHARE:.0%} of a language model's completions cut at the length limit")
def completions_are_capped(run: Features) -> Observation | None:
    capped = run.curves.get(SignalName.CAPPED_COMPLETIONS)
    if capped is None or (share := float(capped.part(1 / 2).mean())) < CAPPED_SHARE:
        return None
    evidence = f"In the second half, {share:.0%} of completions were cut at the length limit."
    return Observation(evidence, capped.span, SignalName.CAPPED_COMPLETIONS)


@symptom(f"late evaluations that trail training by {EVALUATION_GAP:.0%} of the return")
def evaluation_trails(run: Features) -> Observation | None:
    trained, tested = run.curves.get(SignalName.RETURN), run.curves.get(SignalName.EVAL_RETURN)
    if trained is None or tested is None or len(tested) < LEAST_EVALUATIONS:
        return None
    late = tested[min(tested.index(1 / 2), len(tested) - 2) :]
    beside = trained.values[trained.steps.searchsorted(late.begin) :]
    if not len(beside):
        return None
    training, evaluation = float(beside.mean()), float(late.values.mean())
    size = max(abs(training), abs(evaluation), training - trained.early)
    error = math.hypot(*(each.std() / math.sqrt(len(each)) for each in (beside, late.values)))
    if training - evaluation <= max(EVALUATION_GAP * size, SIGNIFICANT * error):
        return None
    is_guessed = run.reading.signals[SignalName.EVAL_RETURN].guessed
    if is_guessed and min(trained.size, tested.size) < OTHER_UNITS * max(trained.size, tested.size):
        return None
    evidence = (
        f"From {run.at(late.begin)} on, the return averages {figure(training)} in training and "
        f"{figure(evaluation)} in evaluation."
    )
    return Observation(evidence, late.span, SignalName.EVAL_RETURN)

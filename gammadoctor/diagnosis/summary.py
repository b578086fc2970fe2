"""The little of a diagnosed run that is kept, to set it beside the other runs of its project."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gammadoctor.diagnosis.cohort import configuration
from gammadoctor.dialects.published import environment_of
from gammadoctor.model.diagnosis import Diagnosis, Outcome
from gammadoctor.model.run import Floats, RunKey, Series, Value
from gammadoctor.model.signals import SignalName

_COURSE_POINTS = 32
_RETURNS = (SignalName.RETURN, SignalName.EVAL_RETURN)
# What a policy carries from one call of learn() to the next, the most telling first.
_CARRIED = (SignalName.STD, SignalName.ENTROPY, SignalName.TEMPERATURE, SignalName.Q_VALUE)


@dataclass(frozen=True, slots=True)
class Ends:
    """A signal's first and last values."""

    signal: SignalName
    first: float
    last: float


@dataclass(frozen=True, eq=False, slots=True)
class Course:
    """How a measure went: its start, and its means over parts of the run, by where each ends."""

    start: float
    steps: Floats
    means: Floats


@dataclass(frozen=True, eq=False, slots=True)
class Summary:
    """One run in a few dozen numbers.

    Attributes:
        trainer: Its library and its algorithm.
        times: When it began and when it last logged, by the clock.
        steps: Its first and last step, and the usual distance between two.
        carried: A signal that a resumed policy takes with it.
        courses: Of its measure, and of its returns, by which a sibling may be judged.
        longest: Its longest episodes; `is_limit` if they were cut off there.
        environment: Its id, if that is saved or stands in its path.
    """

    key: RunKey
    name: str
    trainer: tuple[str | None, str | None]
    step_unit: str
    outcome: Outcome
    times: tuple[float, float]
    steps: tuple[int, int, float]
    carried: Ends | None
    measure: Ends | None
    courses: Mapping[SignalName, Course]
    environment: str
    configuration: Mapping[str, Value]
    longest: float = 0.0
    is_limit: bool = False


def summarise(diagnosis: Diagnosis) -> Summary:
    run, signals, name = diagnosis.run, diagnosis.signals, diagnosis.progress.signal
    series = [each.series for each in signals.values()] or list(run.scalars.values())
    fullest = max(series, key=len)
    first, last = int(fullest.steps[0]), max(int(each.steps[-1]) for each in series)
    carried = next((each for each in _CARRIED if each in signals), None)
    return Summary(
        run.key,
        run.name,
        (diagnosis.library, diagnosis.algorithm),
        diagnosis.step_unit,
        diagnosis.outcome,
        (min(run.launches, default=0.0), float(fullest.wall_times[-1])),
        (first, last, (last - first) / (len(fullest) - 1) if len(fullest) > 1 else first),
        _ends(carried, signals[carried].series) if carried else None,
        _ends(name, signals[name].series) if name else None,
        {
            each: _course(signals[each].series, diagnosis.progress.start if each == name else None)
            for each in signals
            if each == name or each in _RETURNS
        },
        environment_of(run, diagnosis.settings),
        configuration(diagnosis),
        *(_longest(lengths.series) if (lengths := signals.get(SignalName.EPISODE_LENGTH)) else ()),
    )


def _longest(lengths: Series) -> tuple[float, bool]:
    longest = float(np.fmax.reduce(lengths.values))
    return longest, longest.is_integer() and int((lengths.values == longest).sum()) > 1


def _ends(name: SignalName, series: Series) -> Ends:
    return Ends(name, float(series.values[0]), float(series.values[-1]))


def _course(series: Series, start: float | None) -> Course:
    count = min(_COURSE_POINTS, len(series))
    edges = np.arange(count + 1) * len(series) // count
    with np.errstate(all="ignore"):
        means = np.add.reduceat(series.values, edges[:-1]) / (edges[1:] - edges[:-1])
    steps, means = np.array([series.steps[edges[1:] - 1], means])[:, np.isfinite(means)]
    return Course(float(series.values[0]) if start is None else start, steps, means)

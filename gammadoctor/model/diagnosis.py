"""What diagnosis concludes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from gammadoctor.model.run import Run, Series, Value
from gammadoctor.model.settings import Setting, Settings
from gammadoctor.model.signals import SignalName, Signals

Span = tuple[int, int]
Differences = Mapping[str, tuple[Value, Value]]  # This run's value, and the other's.


class Outcome(StrEnum):
    NOT_RL = "not_rl"
    NON_FINITE = "non_finite"
    UNKNOWN = "unknown"
    TOO_SHORT = "too_short"
    LEARNED = "learned"
    COLLAPSED = "collapsed"
    STALLED = "stalled"


class Severity(StrEnum):
    """From the worst to the best."""

    CRITICAL = "critical"
    WARNING = "warning"
    UNKNOWN = "unknown"
    OK = "ok"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Status(StrEnum):
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    NOT_LOGGED = "not_logged"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class Progress:
    """What happened to the return, or to what measures progress in its place.

    The levels are means over a stretch of steps.

    Attributes:
        signal: The curve that was judged.
        failure: From the beginning of the fall, or the first NaN, to the end.
        plateau: Whether the last third of the run added next to nothing.
        held: It was trained before the log begins, and has kept its level since.
        phases: If the task changed on the way, each part as judged by itself.
    """

    outcome: Outcome
    signal: SignalName | None = None
    start: float | None = None
    best: float | None = None
    final: float | None = None
    failure: Span | None = None
    plateau: bool = False
    held: bool = False
    phases: tuple["Phase", ...] = ()


@dataclass(frozen=True)
class Phase:
    """A part of a run in which the task stayed the same.

    Attributes:
        begun_by: 'a resume', say; empty for the first.
    """

    steps: Span
    begun_by: str
    progress: Progress


@dataclass(frozen=True)
class Check:
    """One step of the checklist.

    Attributes:
        rule: The classic rule of thumb, to show beside our reading.
        signal: The curve to plot; a stand-in if the status is NOT_LOGGED.
        how_to_log: Code or a setting that would log what is missing.
    """

    id: str
    title: str
    rule: str
    status: Status
    evidence: str
    steps: Span | None = None
    signal: SignalName | None = None
    how_to_log: str = ""


@dataclass(frozen=True)
class Finding:
    """Something that was seen, with what it means.

    Attributes:
        symptoms: Findings that this one explains, folded under it.
    """

    id: str
    title: str
    severity: Severity
    steps: Span
    evidence: str
    why: str
    look_alikes: str
    signal: SignalName | None = None
    symptoms: tuple["Finding", ...] = ()


@dataclass(frozen=True)
class Fix:
    """A prescription: at most three settings, or none if the remedy lies in the user's code.

    Attributes:
        changes: New values under the names that `--set` takes.
        before: The present values, where they are known or can be assumed.
        code: The changes in the spelling of the user's library.
    """

    id: str
    title: str
    reason: str
    changes: Mapping[str, Value] = field(default_factory=dict)
    changes_objective: bool = False
    before: Settings = field(default_factory=dict)
    code: str = ""


@dataclass(frozen=True)
class Horizon:
    """How far gamma looks, in steps, against how long an episode lasts."""

    gamma: Setting
    steps: float
    episode_length: float | None


@dataclass(frozen=True)
class Behind:
    """Another run of the same task that did clearly better.

    Attributes:
        steps: Where they were compared; `own` and `theirs` are their means there.
        differences: As the trainer names them; `settings` has our names too.
        environment: Empty if the task is only inferred from their folder and their starts.
    """

    path: Path
    name: str
    steps: Span
    own: float
    theirs: float
    differences: Differences
    settings: Differences
    environment: str


@dataclass(frozen=True)
class Published:
    """What a tuned agent scored on a standard environment, after so many steps."""

    environment: str
    algorithm: str
    mean_return: float
    steps: int
    source: str


@dataclass(frozen=True)
class Trial:
    """A job that tested changes to a run.

    Attributes:
        proven: The changes that it showed to help, if any.
        tried: Each arm's changes, with what came of them in a few words.
    """

    job: str
    summary: str
    proven: Mapping[str, object]
    tried: tuple[tuple[Mapping[str, object], str], ...]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Everything that is said of one run.

    Attributes:
        step_unit: What the signals' steps count, in the plural.
        advice: What else to try, where no setting says it.
        saved: The whole saved configuration, under the trainer's own names.
        candidates: If nothing measures its progress, the tags that might, likeliest first.
        files: Each file that its settings were read from, with why that is taken for its own.
        is_firm: Its cause is more than possible, and has a setting to change.
    """

    run: Run
    library: str | None
    algorithm: str | None
    step_unit: str
    signals: Signals
    settings: Settings
    notices: tuple[str, ...]
    progress: Progress
    severity: Severity
    headline: str
    horizon: Horizon | None
    checklist: tuple[Check, ...]
    cause: str | None
    findings: tuple[Finding, ...]
    fixes: tuple[Fix, ...]
    advice: tuple[str, ...]
    saved: Mapping[str, Value] = field(default_factory=dict)
    candidates: tuple[str, ...] = ()
    reward_terms: Mapping[str, Series] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    behind: Behind | None = None
    published: Published | None = None
    trials: tuple[Trial, ...] = ()
    is_firm: bool = False

    @property
    def outcome(self) -> Outcome:
        return self.progress.outcome

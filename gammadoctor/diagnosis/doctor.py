"""Puts a diagnosis together: the outcome first, then causes, checklist and fixes."""

import math
from collections.abc import Iterator

import numpy as np

from gammadoctor.diagnosis import normaliser, prescription
from gammadoctor.diagnosis.advice import advise
from gammadoctor.diagnosis.case import Case
from gammadoctor.diagnosis.cause import Cause, Remedy, Sighting
from gammadoctor.diagnosis.causes import CAUSES, UNDETERMINED
from gammadoctor.diagnosis.checks import STEPS
from gammadoctor.diagnosis.headline import NOT_RL, headline
from gammadoctor.diagnosis.ranking import Ranked, rank
from gammadoctor.dialects.translate import Reading
from gammadoctor.discount.horizon import checked_gamma
from gammadoctor.model.diagnosis import (
    Check,
    Course,
    Diagnosis,
    Finding,
    Fix,
    Horizon,
    Outcome,
    Severity,
    Status,
)
from gammadoctor.model.settings import ENTERED, Setting, Settings, number
from gammadoctor.model.words import literal


def examine(reading: Reading, gamma: float | None = None) -> Diagnosis:
    """Diagnose a run. `gamma` is used only if the run stores none."""
    settings, notices = _with_gamma(reading, gamma)
    if not reading.is_rl:
        return _not_rl(reading)
    with np.errstate(all="ignore"):
        case = Case(reading, settings)
        seen = {cause.id: s for cause in CAUSES if (s := cause.detect(case))}
        if not seen and case.carries_on:
            case.take_as_learned()
        ranked = rank(CAUSES, seen) or rank([UNDETERMINED], _undetermined(case))
        checklist = tuple(step.check(case, seen) for step in STEPS)
        remedies = [remedy for each in ranked for remedy in each.cause.prescribe(case)]
        severity = _severity(case, ranked)
        findings = [
            _finding(each, severity if each is ranked[0] else Severity.WARNING) for each in ranked
        ]
        if mismatch := normaliser.mismatch(case):
            findings.append(mismatch[0])
            remedies += [mismatch[1]] if ranked else []
            notices.append(mismatch[0].evidence)
        fixes = _fixes(case, remedies)
        cause = ranked[0].cause if ranked else None
        return Diagnosis(
            run=reading.run,
            library=reading.dialect.name or None,
            algorithm=reading.algorithm,
            step_unit=reading.step_unit,
            signals=reading.signals,
            settings=case.settings,
            notices=(*reading.run.notices, *reading.notices, *notices, *_guesses(reading)),
            course=case.course,
            severity=severity,
            headline=headline(case, cause),
            horizon=Horizon(settings["gamma"], case.horizon, case.episode_length),
            saved=reading.saved,
            checklist=checklist,
            cause=cause.id if cause else None,
            findings=tuple(findings),
            fixes=fixes,
            advice=tuple(advise(case, cause.id if cause else None, fixes)),
        )


def _with_gamma(reading: Reading, gamma: float | None) -> tuple[Settings, list[str]]:
    if gamma is None:
        return reading.settings, []
    checked_gamma(gamma)
    stored = number(reading.settings, "gamma", known_only=True)
    if stored is None:
        return {**reading.settings, "gamma": Setting(gamma, ENTERED)}, []
    source = reading.settings["gamma"].source
    notice = (
        f"The stored gamma, {literal(stored)} ({source}), is used, not the {literal(gamma)} "
        "entered."
    )
    return reading.settings, [] if math.isclose(stored, gamma, abs_tol=1e-6) else [notice]


def _undetermined(case: Case) -> dict[str, Sighting]:
    sighting = UNDETERMINED.detect(case)
    return {UNDETERMINED.id: sighting} if sighting else {}


def _fixes(case: Case, remedies: list[Remedy]) -> tuple[Fix, ...]:
    if not remedies:
        return ()
    reading = case.reading
    return prescription.fit(
        remedies, case.settings, reading.spelling, reading.algorithm, case.value_size
    )


def _severity(case: Case, ranked: list[Ranked]) -> Severity:
    if case.course.failure or any(s.critical for each in ranked for s in each.sightings):
        return Severity.CRITICAL
    if ranked:
        return Severity.WARNING
    return Severity.OK if case.learned else Severity.UNKNOWN


def _finding(ranked: Ranked, severity: Severity) -> Finding:
    def of(
        cause: Cause, seen: Sighting, severity: Severity, symptoms: tuple[Finding, ...]
    ) -> Finding:
        return Finding(
            cause.id,
            cause.title,
            severity,
            seen.steps,
            seen.evidence,
            cause.why,
            cause.look_alikes,
            seen.signal,
            symptoms,
        )

    symptoms = tuple(of(cause, seen, Severity.WARNING, ()) for cause, seen in ranked.symptoms)
    return of(ranked.cause, ranked.sighting, severity, symptoms)


def _guesses(reading: Reading) -> Iterator[str]:
    guessed = [
        f"{name} = {signal.tag}" for name, signal in reading.signals.items() if signal.guessed
    ]
    if guessed:
        yield f"Guessed from the words in their tags: {', '.join(guessed)}."


def _not_rl(reading: Reading) -> Diagnosis:
    said = "This is not a reinforcement-learning log."
    return Diagnosis(
        run=reading.run,
        library=None,
        algorithm=None,
        step_unit=reading.step_unit,
        signals={},
        settings={},
        notices=reading.run.notices,
        course=Course(Outcome.NOT_RL),
        severity=Severity.UNKNOWN,
        headline=NOT_RL,
        horizon=None,
        checklist=tuple(
            Check(s.signal.value, s.title, s.rule, Status.NOT_APPLICABLE, said) for s in STEPS
        ),
        cause=None,
        findings=(),
        fixes=(),
        advice=(),
    )

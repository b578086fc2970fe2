"""Puts a diagnosis together: features, then causes, checklist and fixes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gammadoctor.diagnosis import evidence, gate, normaliser, ruled_out, trailing
from gammadoctor.diagnosis.advice import advise
from gammadoctor.diagnosis.causes import CAUSES
from gammadoctor.diagnosis.checks import STEPS
from gammadoctor.diagnosis.evidence import Match
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.headline import NOT_RL, headline
from gammadoctor.diagnosis.probed import Probed, joined
from gammadoctor.diagnosis.progress import Standing
from gammadoctor.diagnosis.ranking import Root, rank
from gammadoctor.diagnosis.symptom import Examination, Observation
from gammadoctor.dialects.translate import Reading
from gammadoctor.discount.horizon import checked_gamma
from gammadoctor.model.diagnosis import (
    Behind,
    Check,
    Diagnosis,
    Finding,
    Horizon,
    Outcome,
    Progress,
    Severity,
    Status,
)
from gammadoctor.model.settings import ENTERED, Setting, number
from gammadoctor.model.signals import MEASURE_WORDS, Form, SignalName
from gammadoctor.model.words import figure, literal

_PHASE_WORDS = {Outcome.STALLED: "level", Outcome.TOO_SHORT: "too short to judge"}


def examine(
    reading: Reading,
    gamma: float | None = None,
    behind: Behind | None = None,
    probed: Probed | None = None,
) -> Diagnosis:
    """Diagnose a run. `gamma` is for one that stores none; `behind` is what its siblings show."""
    reading = _with_gamma(reading, gamma)
    if not reading.is_rl:
        return _not_rl(reading)
    with np.errstate(all="ignore"):
        examination = Examination(Features(reading, behind))
        found = _diagnosis(examination, was_probed=probed is not None)
        return joined(found, examination, probed) if probed else found


def _diagnosis(examination: Examination, was_probed: bool) -> Diagnosis:
    run = examination.features
    reading, found = run.reading, evidence.matches(examination)
    roots = rank(found)
    severity = _severity(run, roots)
    findings = [
        _of_root(root, severity if root is roots[0] else Severity.WARNING) for root in roots
    ]
    if (run.failed or run.behind) and not roots:
        findings.append(_undetermined(examination, severity))
    cause = CAUSES[findings[0].id] if findings else None
    remedies = [
        each for root in roots for each in CAUSES[root.match.rule.cause].prescribe(examination)
    ]
    notices = [*reading.run.notices, *reading.notices, *_notices(run)]
    said, advice = headline(run, cause.clause if cause and (roots or not run.behind) else ""), []
    if run.behind:
        remedies += trailing.remedies(run, run.behind)
        said += f" {trailing.sentence(run, run.behind)}"
        advice.append(trailing.caveat(run.behind))
    if mismatch := normaliser.mismatch(run):
        findings.append(mismatch[0])
        remedies += [mismatch[1]] if severity.rank <= Severity.WARNING.rank else []
        notices.append(mismatch[0].evidence)
    fixes = (
        gate.passed(remedies, run.set_up, gate.contradicted(examination), run.value_size)
        if remedies
        else ()
    )
    candidates = reading.candidates() if run.standing == Standing.UNJUDGED else ()
    return Diagnosis(
        run=reading.run,
        library=reading.dialect.name or None,
        algorithm=run.algorithm.name or None,
        step_unit=reading.step_unit,
        signals=reading.signals,
        settings=run.settings,
        notices=tuple(notices),
        progress=run.progress,
        severity=severity,
        headline=said,
        horizon=Horizon(run.gamma_setting, run.horizon, run.episode_length),
        checklist=tuple(step.check(examination, found) for step in STEPS),
        cause=cause.id if cause else None,
        findings=tuple(findings),
        fixes=fixes,
        advice=(
            *advice,
            *advise(examination, cause.id if cause else None, fixes, candidates, was_probed),
        ),
        saved=reading.saved,
        candidates=candidates,
        files=reading.files,
        behind=run.behind,
        published=run.published,
        reward_terms=reading.reward_terms,
        is_firm=bool(roots and fixes and fixes[0].changes)
        and roots[0].match.strength >= evidence.Strength.LIKELY,
    )


def _with_gamma(reading: Reading, gamma: float | None) -> Reading:
    if gamma is None:
        return reading
    checked_gamma(gamma)
    stored = number(reading.settings, "gamma", known_only=True)
    if stored is None:
        return replace(reading, settings={**reading.settings, "gamma": Setting(gamma, ENTERED)})
    if math.isclose(stored, gamma, abs_tol=1e-6):
        return reading
    notice = (
        f"The stored gamma, {literal(stored)} ({reading.settings['gamma'].source}), is used, not "
        f"the {literal(gamma)} entered."
    )
    return replace(reading, notices=(*reading.notices, notice))


def _severity(run: Features, roots: list[Root]) -> Severity:
    cause = roots[0].match.rule.cause if roots else None
    if any(match.rule.critical for root in roots for match in root.family):
        return Severity.CRITICAL
    if run.progress.failure:
        return Severity.WARNING if cause == "task_changed" else Severity.CRITICAL
    if run.standing == Standing.SHORT and cause == "needs_more_steps":
        return Severity.UNKNOWN
    if roots or run.failed or run.behind:
        return Severity.WARNING
    return Severity.OK if run.learned else Severity.UNKNOWN


def _finding(cause_id: str, seen: Observation, severity: Severity) -> Finding:
    cause = CAUSES[cause_id]
    return Finding(
        cause.id,
        cause.title,
        severity,
        seen.steps,
        seen.evidence,
        cause.why,
        cause.look_alikes,
        seen.signal,
    )


def _of_match(match: Match, severity: Severity) -> Finding:
    said = " ".join(dict.fromkeys(each.evidence for each in match.seen))
    return _finding(match.rule.cause, replace(match.seen[0], evidence=said), severity)


def _of_root(root: Root, severity: Severity) -> Finding:
    consequences = tuple(_of_match(each, Severity.WARNING) for each in root.family[1:])
    return replace(_of_match(root.match, severity), symptoms=consequences)


def _undetermined(examination: Examination, severity: Severity) -> Finding:
    run = examination.features
    steps = run.progress.failure or run.curves[run.measure_name].span
    seen = Observation(ruled_out.summary(examination), steps, run.measure_name)
    return _finding("undetermined", seen, severity)


def _notices(run: Features) -> Iterator[str]:
    """Say what was guessed, and why the run was not judged by one plain return."""
    signals, name = run.reading.signals, run.progress.signal
    if guessed := [f"{each} = {signal.tag}" for each, signal in signals.items() if signal.guessed]:
        yield f"Guessed from the words in their tags: {', '.join(guessed)}."
    if name and signals[name].form == Form.PER_STEP:
        yield (
            "Every step costs, so the return falls as the episodes grow longer. It is judged by "
            "the return divided by the episode length."
        )
    elif name and name != SignalName.RETURN and SignalName.RETURN in signals:
        why = "says little in self-play" if name == SignalName.ELO else "does not show this"
        yield f"Judged by the {MEASURE_WORDS[name]} ({signals[name].tag}), as the return {why}."
    if run.measure and len(run.measure) > 1 and run.measure.begin == run.measure.end:
        yield f"All of {signals[run.measure_name].tag} is logged at {run.at(run.measure.end)}."
    for phase in run.progress.phases:
        own, begun = phase.progress, f", after {phase.begun_by}" if phase.begun_by else ""
        yield (
            f"The phase from {run.at(phase.steps[0])}{begun}, by itself: "
            f"{_PHASE_WORDS.get(own.outcome, own.outcome)}, from {figure(own.start or 0)} to "
            f"{figure(own.final or 0)}."
        )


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
        progress=Progress(Outcome.NOT_RL),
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

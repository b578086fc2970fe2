"""Results as strict JSON."""

import json
import math
from dataclasses import asdict
from typing import Any

from gammadoctor.model.diagnosis import Diagnosis, Finding, Fix
from gammadoctor.remote import address
from gammadoctor.report.phrases import verdict

SCHEMA = 1


def dumps(data: Any) -> str:
    """Non-finite numbers become the strings "nan", "inf" and "-inf"."""
    try:
        return json.dumps(data, allow_nan=False) + "\n"
    except ValueError:
        return json.dumps(_strict(data), allow_nan=False) + "\n"


def _strict(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _strict(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_strict(value) for value in data]
    return str(data) if isinstance(data, float) and not math.isfinite(data) else data


def of_diagnosis(diagnosis: Diagnosis) -> dict[str, Any]:
    run, progress, horizon = diagnosis.run, diagnosis.progress, diagnosis.horizon
    behind = diagnosis.behind
    return {
        "path": address.shown(run.path),
        "name": run.name,
        "attempt": run.attempt,
        "policy": run.part and run.part.name,
        "library": diagnosis.library,
        "algorithm": diagnosis.algorithm,
        "points": run.points,
        "notices": [{"message": notice} for notice in diagnosis.notices],
        "gamma": horizon and {"value": horizon.gamma.value, "source": horizon.gamma.source},
        "effective_horizon": horizon and horizon.steps,
        "episode_length": horizon and horizon.episode_length,
        "outcome": diagnosis.outcome,
        "progress": progress.signal
        and {"signal": progress.signal, "tag": diagnosis.signals[progress.signal].tag},
        "candidates": diagnosis.candidates,
        "phases": [
            {
                "steps": each.steps,
                "begun_by": each.begun_by or None,
                "outcome": each.progress.outcome,
            }
            for each in progress.phases
        ],
        "severity": diagnosis.severity,
        "verdict": verdict(diagnosis),
        "step_unit": diagnosis.step_unit,
        "failure_steps": progress.failure,
        "return": {"start": progress.start, "best": progress.best, "final": progress.final},
        "checklist": [
            {
                "check": check.id,
                "status": check.status,
                "evidence": check.evidence,
                "steps": check.steps,
                "classic_rule": check.rule,
                "how_to_log": check.how_to_log or None,
            }
            for check in diagnosis.checklist
        ],
        "findings": [of_finding(finding) for finding in diagnosis.findings],
        "cause": diagnosis.cause,
        "fixes": [of_fix(fix) for fix in diagnosis.fixes],
        "trials": [
            {"job": each.job, "summary": each.summary, "proven": dict(each.proven) or None}
            for each in diagnosis.trials
        ],
        "behind": behind
        and {"path": address.shown(behind.path), "differences": dict(behind.differences)},
        "published": diagnosis.published and asdict(diagnosis.published),
        "folders": [address.shown(each) for each in (run.path, *run.continued_in)],
        "files": [{"name": name, "why": why} for name, why in diagnosis.files.items()],
        "advice": diagnosis.advice,
        "settings": {
            k: {"value": v.value, "source": v.source} for k, v in diagnosis.settings.items()
        },
        "signals": {k: {"tag": v.tag, "guessed": v.guessed} for k, v in diagnosis.signals.items()},
    }


def of_finding(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "title": finding.title,
        "severity": finding.severity,
        "steps": finding.steps,
        "evidence": finding.evidence,
        "why": finding.why,
        "look_alikes": finding.look_alikes,
        "symptoms": [of_finding(symptom) for symptom in finding.symptoms],
    }


def of_fix(fix: Fix) -> dict[str, Any]:
    return {
        "id": fix.id,
        "title": fix.title,
        "changes": dict(fix.changes),
        "before": {name: each.value for name, each in fix.before.items()},
        "assumed": [name for name, each in fix.before.items() if not each.known],
        "changes_objective": fix.changes_objective,
        "reason": fix.reason,
        "code": fix.code,
    }

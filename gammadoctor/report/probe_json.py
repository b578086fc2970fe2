"""A probe as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from gammadoctor.diagnosis.probe import critic
from gammadoctor.diagnosis.probe.measures import AtGamma, Rewards
from gammadoctor.diagnosis.probe.survey import Survey, Verdict
from gammadoctor.report import as_json, probes


def of_probe(survey: Survey, verdict: Verdict, gammas: Sequence[float]) -> dict[str, Any]:
    recording, allowed = survey.recording, survey.gamma_range
    policies = [_of_policy(survey, each, gammas, verdict.gae_lambda) for each in survey.policies]
    return {
        "schema": as_json.SCHEMA,
        "env": recording.environment.name,
        "layers": recording.layers,
        "settings": dict(recording.trained.settings),
        "gamma": verdict.gamma,
        "verdict": verdict.headline,
        "severity": verdict.severity,
        "episodes": policies[0]["episodes"],
        "returns": policies[0]["returns"],
        "cause": verdict.cause,
        "findings": [as_json.of_finding(finding) for finding in verdict.findings],
        "fixes": [as_json.of_fix(fix) for fix in verdict.fixes],
        "advice": verdict.advice,
        "cleared": verdict.cleared,
        "unchecked": dict(verdict.unchecked),
        "gamma_range": [each and each.gamma for each in (allowed.low, allowed.high)],
        "policies": policies,
        "models": [
            {"name": each.name, "gamma": each.gamma, "normaliser": each.normaliser or None}
            for each in recording.models
        ],
        "misrankings": [asdict(each) for each in survey.misrankings],
        "notices": [{"message": notice} for notice in probes.notices(survey)],
        "error": recording.error or None,
    }


def _of_policy(
    survey: Survey, policy: Rewards, gammas: Sequence[float], lam: float
) -> dict[str, Any]:
    episodes = policy.episodes
    return {
        "name": policy.name,
        "kind": episodes.kind,
        "episodes": len(episodes),
        "lengths": episodes.lengths.tolist(),
        **probes.endings(episodes),
        "success_rate": None if episodes.succeeded is None else float(episodes.succeeded.mean()),
        "reward_density": policy.density,
        "reward_delay": policy.delay,
        "returns": [_at(survey, policy, policy.at(gamma, lam)) for gamma in gammas],
        "observations": dict(
            zip(("mean", "std", "min", "max"), episodes.observations.tolist(), strict=True)
        ),
    }


def _at(survey: Survey, policy: Rewards, now: AtGamma) -> dict[str, Any]:
    found = critic.of(policy.episodes, now.gamma)
    return {
        "gamma": now.gamma,
        **probes.summary(now.returns),
        "target_rms": now.target_rms,
        "advantage_spread": now.advantage_spread,
        "clipped_share": now.clipped_share,
        "terms": survey.term_returns(policy, now.gamma),
        "critic": found
        and {
            "predicted": float(found.predicted.mean()),
            "earned": float(found.earned.mean()),
            "explained_variance": found.explained_variance,
        },
    }

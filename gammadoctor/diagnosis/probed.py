"""What a probe of a run's environment adds to that run's diagnosis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gammadoctor.diagnosis import gate
from gammadoctor.diagnosis.cause import Remedy
from gammadoctor.diagnosis.features import Features
from gammadoctor.diagnosis.headline import headline
from gammadoctor.diagnosis.remedies import LADDER
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.model.diagnosis import Diagnosis, Finding, Severity

GAMMAS = (0.0, 0.5, 0.8, *LADDER, 1.0)  # At which a probe's findings are kept.

# The rest are of a model that was probed, or of the critic, which a log shows better.
OF_THE_ENVIRONMENT = frozenset(
    [
        "reset_leaks_state",
        "episodes_end_at_once",
        "observation_aliased",
        "environment_fails",
        "action_scale",
        "observation_outside_space",
        "observation_scale",
        "observation_constant",
        "no_episode_ends",
        "no_signal",
        "reward_misaligned",
        "horizon_too_short",
        "time_limit_as_termination",
    ]
)
_OF_ONE_GAMMA = ("reward_misaligned", "horizon_too_short")
_DISPROVED_BY_LEARNING = ("no_signal", "observation_constant", "episodes_end_at_once")


@dataclass(frozen=True)
class Fault:
    """One that a learner with this gamma would meet. `off_policy` is None for any learner."""

    finding: Finding
    remedies: Sequence[Remedy]
    gamma: float
    off_policy: bool | None


@dataclass(frozen=True)
class Probed:
    """The latest probe of a run's environment.

    Attributes:
        source: 'A probe of Pendulum-v1 on 3 May'.
        is_bare: It was matched by name alone, so the run may have had wrappers that it lacked.
    """

    source: str
    faults: Sequence[Fault]
    is_bare: bool = False


def joined(diagnosis: Diagnosis, examination: Examination, probed: Probed) -> Diagnosis:
    """Add a probe's faults. They lead if the run failed and its log gives no firm cause."""
    run = examination.features
    faults = _faults_for(run, probed)
    if not faults:
        held = " that holds for this run's settings and curves" * bool(probed.faults)
        said = f"{probed.source} found no fault{held}."
        return replace(diagnosis, notices=(*diagnosis.notices, said))
    first, theirs = faults[0].finding, {each.finding.id: each.finding for each in faults}
    own = [
        replace(e, evidence=f"{e.evidence} {theirs.pop(e.id).evidence}") if e.id in theirs else e
        for e in diagnosis.findings
    ]
    remedies = (remedy for each in faults for remedy in each.remedies)
    fixes = gate.passed(remedies, run.set_up, gate.contradicted(examination))
    is_misled = run.learned and first.id == "reward_misaligned"  # It learned what it was paid for.
    is_open = diagnosis.cause in (None, "undetermined", "needs_more_steps", "local_optimum")
    leads = (not run.learned and not diagnosis.is_firm) or (is_misled and is_open)
    if not leads:
        more = [fix for fix in fixes if all(fix.id != each.id for each in diagnosis.fixes)]
        return replace(
            diagnosis, findings=(*own, *theirs.values()), fixes=(*diagnosis.fixes, *more)
        )
    findings = [*theirs.values(), *(each for each in own if each.id != "undetermined")]
    older = [fix for fix in diagnosis.fixes if all(fix.id != each.id for each in fixes)]
    clause = f"a probe of its environment finds a fault ({first.title[0].lower()}{first.title[1:]})"
    is_named = diagnosis.cause == first.id
    return replace(
        diagnosis,
        severity=min(diagnosis.severity, Severity.WARNING, key=lambda each: each.rank),
        headline=diagnosis.headline if is_named else headline(run, clause),
        cause=first.id,
        findings=tuple(sorted(findings, key=lambda each: each.id != first.id)),
        fixes=(*fixes, *older),
        advice=() if diagnosis.cause == "undetermined" else diagnosis.advice,
        is_firm=bool(fixes and fixes[0].changes),
    )


def _faults_for(run: Features, probed: Probed) -> list[Fault]:
    """Keep the faults that hold for this run's learner, and that its log does not rule out."""
    gamma = min(max(run.gamma, 0), 1)
    around = max(e for e in GAMMAS if e <= gamma), min(e for e in GAMMAS if e >= gamma)
    nearest = min(around, key=lambda each: abs(each - run.gamma))
    own = [each for each in probed.faults if each.off_policy in (None, run.algorithm.off_policy)]
    held = {(each.finding.id, each.gamma) for each in own}
    return [
        replace(each, finding=_credited(each.finding, run, probed))
        for each in own
        if each.gamma == nearest and all((each.finding.id, gamma) in held for gamma in around)
        if not _is_ruled_out(each.finding.id, run)
    ]


def _is_ruled_out(fault: str, run: Features) -> bool:
    if fault == "observation_scale":
        return bool(run.known("norm_obs"))
    if fault == "no_episode_ends":
        return run.returns is not None
    return fault in _DISPROVED_BY_LEARNING and run.learned


def _credited(finding: Finding, run: Features, probed: Probed) -> Finding:
    is_assumed = finding.id in _OF_ONE_GAMMA and run.known("gamma") is None
    caveat = " It was probed without any wrappers that this run had." * probed.is_bare
    return replace(
        finding,
        steps=(0, run.budget.end),
        evidence=(
            f"{probed.source} found this{' for an assumed gamma' * is_assumed}. {finding.evidence}"
        ),
        look_alikes=(finding.look_alikes + caveat).strip(),
    )

"""A job as blocks and as JSON."""

import math
from collections.abc import Iterator
from typing import Any

from gammadoctor.jobs.job import Arm, Job
from gammadoctor.model.words import count, figure, literal
from gammadoctor.report import as_json, searches, trial_words
from gammadoctor.report.outline import Block, Code, Heading, Paragraph, Table
from gammadoctor.trials import results, specs
from gammadoctor.trials.results import ArmResult, Result
from gammadoctor.trials.standing import Standing
from gammadoctor.trials.statistics import IMPROVED, INCONCLUSIVE


def arm_table(result: Result) -> Table:
    def bounds(arm: ArmResult) -> str:
        gain = arm.gain
        if gain is None:
            return ""
        verdict = "not proven" if result.reproduces is False else gain.verdict
        is_bounded = math.isfinite(gain.lower)
        return (
            f"{verdict} ({figure(gain.lower)} to {figure(gain.upper)})" if is_bounded else verdict
        )

    rows = [
        (
            arm.arm.name,
            f"{figure(arm.mean)} ± {figure(arm.spread)}" if arm.survivors else "",
            "" if arm.explained_variance is None else f"{arm.explained_variance:.2f}",
            f"{arm.diverged} of {len(arm.scores)}",
            bounds(arm),
        )
        for arm in result.arms
    ]
    return Table(
        ("Arm", "Return ± std", "Expl. var.", "Diverged", f"Gain over {result.arms[0].arm.name}"),
        rows,
    )


def run_table(standing: Standing) -> Table:
    said = {folder: each.headline for folder, each in standing.diagnoses.items()}
    rows = [
        (
            f"{run.arm.name}, seed {run.seed}",
            run.state,
            count(run.step) if run.step else "",
            run.device,
            run.error or said.get(run.folder, ""),
        )
        for run in standing.progress.runs
    ]
    return Table(("Run", "State", "Step", "Device", "Diagnosis"), rows)


def to_keep(standing: Standing) -> Arm | None:
    """Find the arm whose changes are worth making permanent in the user's command."""
    job, result = standing.job, standing.result
    if result is None or (result.reproduces is False and job.kind != "train"):
        return None
    arm = results.best_arm(job, result) if job.kind == "sweep" else result.best.arm
    gain = next(each.gain for each in result.arms if each.arm == arm)
    return (
        arm if arm.code and (job.kind == "train" or (gain and gain.verdict == IMPROVED)) else None
    )


def is_compared(standing: Standing) -> bool:
    """Whether a job has a table of arms to show."""
    job = standing.job
    return bool(standing.result) and job.kind != "train" and not (job.search and not job.arms[1:])


def of_setup(standing: Standing) -> Iterator[Block]:
    job, result = standing.job, standing.result
    yield Paragraph(f"{trial_words.trainer(job)}.", "Trainer:")
    for arm in job.arms:
        if arm.changes and job.kind != "sweep":
            yield Paragraph(trial_words.diff(job, arm), f"{arm.name}:")
    if settings := [
        f"{name} {literal(value)}" for name, value in job.settings.items() if value != ""
    ]:
        yield Paragraph(", ".join(settings), "Baseline:")
    where = f"Slurm, {job.devices[0]}" if job.cluster else ", ".join(job.devices)
    where += f" of {job.host}" * bool(job.host)
    yield Paragraph(f"{_budget(job)}, on {where} ({job.device_reason}).", "Budget:")
    if job.search:
        used = f"It took {count(job.search.steps_used)} steps."
        yield Paragraph(searches.budget(job) if job.planning else used, "Search:")
    if result is not None and len(result.arms) > 1:
        yield Paragraph(trial_words.method(job, result), "Method:")
    yield from map(Paragraph, standing.notes)
    if job.host:
        yield Paragraph(f"On {job.host}. `jobs fetch` copies them beside the logs.", "Models:")
    yield Paragraph(str(job.folder / "runs"), "Logs:" if job.host else "Logs and checkpoints:")
    if job.command and (not job.host or (job.folder / "files").exists()):
        yield Paragraph(str(job.folder / "files"), "What the command saved:")


def of_job(standing: Standing) -> Iterator[Block]:
    job, result = standing.job, standing.result
    yield Heading(f"{trial_words.title(job)} ({job.id})", 1)
    yield Paragraph(trial_words.headline(standing))
    if result and result.reproduces is not False and (said := trial_words.reproduction(standing)):
        yield Paragraph(said)
    yield from map(Paragraph, so_far(standing))
    if result is not None and is_compared(standing):
        yield Heading("Arms")
        yield arm_table(result)
        if wants_more_seeds(standing):
            yield Paragraph(f"To try more seeds: gammadoctor jobs more {job.id}")
    if arm := to_keep(standing):
        yield Heading(
            "To keep the fix" if job.search and job.kind == "cure" else f"To keep {arm.name}"
        )
        yield Code(arm.code)
    if job.search:
        yield Heading("What it tried")
        yield from searches.of_tried(job)
    yield Heading("Runs")
    yield run_table(standing)
    yield Heading("Set-up")
    yield from of_setup(standing)


def so_far(standing: Standing) -> list[str]:
    """Say what an unfinished search has learned, and what it is trying."""
    job = standing.job
    if standing.result or not job.search:
        return []
    trying = searches.trying(standing.progress) if standing.progress.active else []
    return [each for each in (searches.learned(job), *trying) if each]


def wants_more_seeds(standing: Standing) -> bool:
    result = standing.result
    is_open = result and result.verdict == INCONCLUSIVE and result.reproduces is not False
    return bool(is_open) and standing.job.kind == "cure" and len(standing.job.arms) > 1


def job_json(standing: Standing) -> dict[str, Any]:
    job, progress, result = standing.job, standing.progress, standing.result
    scored = {each.arm.name: each for each in result.arms} if result else {}
    gammas = results.recommendation(job, result)

    def of_arm(arm: Arm) -> dict[str, Any]:
        found: dict[str, Any] = {
            "name": arm.name,
            "changes": dict(arm.changes),
            "code": arm.code or None,
        }
        if each := scored.get(arm.name):
            found["returns"] = each.survivors
            found["mean"], found["std"] = (
                (each.mean, each.spread) if each.survivors else (None, None)
            )
            found["diverged_seeds"] = each.diverged
            found["explained_variance"] = each.explained_variance
            found["gain"] = vars(each.gain) if each.gain else None
        return found

    return {
        "schema": as_json.SCHEMA,
        "id": job.id,
        "kind": job.kind,
        "env": job.environment.name or None,
        "command": job.command and list(job.command.words),
        "host": job.host or None,
        "project": job.command and job.command.project,
        "stands_in_for": job.stands_in_for or None,
        "state": progress.state,
        "error": progress.error or None,
        "progress": progress.share,
        "seconds_left": progress.seconds_left,
        "folder": str(job.folder),
        "settings": dict(job.settings),
        "steps": job.steps or None,
        "seeds": list(job.seeds),
        "devices": list(job.devices),
        "device_reason": job.device_reason,
        "notices": [{"message": note} for note in standing.notes],
        "summary": trial_words.headline(standing),
        "verdict": result.verdict if result and job.kind != "train" else None,
        "reproduces": result and result.reproduces,
        "best": result.best.arm.name if result else None,
        "recommended_gamma": gammas and gammas.gamma,
        "gamma_range": gammas and [gammas.low, gammas.high],
        "search": searches.as_json(job),
        "least_gain": result.least_gain if result else None,
        "arms": [of_arm(arm) for arm in job.arms],
        "runs": [
            {"arm": run.arm.name, "seed": run.seed, "state": run.state, "step": run.step}
            | {"device": run.device or None, "error": run.error or None, "folder": str(run.folder)}
            | {
                "diagnosis": found.headline
                if (found := standing.diagnoses.get(run.folder))
                else None
            }
            for run in progress.runs
        ],
    }


def _budget(job: Job) -> str:
    if not job.steps:
        return "As many steps as the command takes"
    said = f"{count(job.steps)} steps a run"
    is_whole = (job.command is None or job.command.sb3) and specs.budget(job) > 1.05 * job.steps
    return f"{said}, or {count(specs.budget(job))} in whole rollouts" if is_whole else said

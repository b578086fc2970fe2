"""The sentences that say what a job is, how it stands and what it showed."""

import os
import shlex

from gammadoctor.jobs.job import Arm, Command, Job
from gammadoctor.jobs.progress import Progress
from gammadoctor.model.words import count, figure, literal
from gammadoctor.report import searches
from gammadoctor.trials import catalogue, results, scoring
from gammadoctor.trials.results import ArmResult, Result
from gammadoctor.trials.standing import Standing
from gammadoctor.trials.statistics import IMPROVED, INCONCLUSIVE, WORSE


def title(job: Job) -> str:
    what = {"train": "Run", "cure": "Trial", "sweep": "Gamma sweep"}.get(job.kind, job.kind)
    if job.search and job.kind == "cure":
        what = "Search for a fix"
    if job.command:
        script = next((each for each in job.command.words if each.endswith((".py", ".sh"))), "")
        words = [os.path.basename(script)] if script else command_words(job.command)[:3]
        return f"{what}: {' '.join(words)}" + (
            f" on {job.environment.title}" if job.environment.name else ""
        )
    return f"{what}: {_algorithm(job)} on {job.environment.title}"


def command_words(command: Command) -> list[str]:
    """Return the command as the user would type it in its environment."""
    first, *rest = command.words
    return [os.path.basename(first) if "python" in os.path.basename(first) else first, *rest]


def trainer(job: Job) -> str:
    if job.command:
        return f"{shlex.join(job.command.words)}, in a snapshot of {job.command.project}"
    return f"the built-in one: Stable-Baselines3's {_algorithm(job)} on {job.environment.name}"


def diff(job: Job, arm: Arm) -> str:
    changes = {
        k: v for k, v in arm.changes.items() if k != "norm_gamma" or v != arm.changes.get("gamma")
    }
    was = {
        name: f" {literal(job.settings[name])}"
        for name in changes
        if name in job.settings and job.kind != "sweep"
    }
    return ", ".join(
        f"{name}{was.get(name, '')} → {literal(value)}" for name, value in changes.items()
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def state(progress: Progress) -> str:
    """'running, 71%, 40 s left'."""
    if progress.state == "finished" or (
        all(run.over for run in progress.runs) and not progress.job.planning
    ):
        return progress.state
    parts, running = [progress.state], [run for run in progress.runs if run.state == "running"]
    if progress.job.steps or progress.share:
        is_of_baseline = progress.job.planning and not progress.job.search
        parts.append(f"{progress.share:.0%}{' of the baseline' * is_of_baseline}")
    if progress.away:
        parts.append("when its server was last reached")
    elif silent := max((run.silent for run in running), default=0):
        parts.append(f"but a run has made no progress for {duration(silent)}, and may have hung")
    elif running and all(run.scoring for run in running):
        parts.append("waiting for the script to end" if progress.job.command else "scoring")
    elif progress.state == "running" and (left := progress.seconds_left):
        is_open = progress.job.search is not None and progress.job.planning
        parts.append(f"{'up to ' * is_open}{duration(left)} left")
    return ", ".join(parts)


def headline(standing: Standing) -> str:
    job, result = standing.job, standing.result
    if result is None or standing.progress.state == "failed":
        said = state(standing.progress)
        return f"{said[0].upper()}{said[1:]}. {standing.progress.error}".strip()
    if result.reproduces is False:
        return f"{reproduction(standing)} So nothing is proven."
    said = {"train": _of_run, "sweep": _of_sweep}.get(job.kind, _of_trial)(job, result)
    if job.stands_in_for:
        return f"With a stand-in for {job.stands_in_for}, which proves nothing for it. {said}"
    return said


def reproduction(standing: Standing) -> str:
    """Say whether the baseline behaved like the user's run; nothing if there is none to ask of."""
    job, result = standing.job, standing.result
    if not (job.origin and result and scoring.unchanged_arm(job)):
        return ""
    if (found := result.scores.reproduction) is None:
        return f"The baseline and {job.origin.name} have no stretch of returns to compare."
    levels = (
        f"{figure(found.ours)} against its {figure(found.theirs)}, "
        f"over {count(found.begin)} to {count(found.end)} steps"
    )
    if not found.holds:
        return f"The baseline does not reproduce {job.origin.name}: it averaged {levels}."
    whole = job.origin.steps[-1]
    part = f" That run went on to {count(whole)} steps." if found.end < 0.8 * whole else ""
    return f"The baseline reproduces {job.origin.name}: {levels}.{part}"


def method(job: Job, result: Result) -> str:
    tried = len(result.arms) - 1
    return (
        f"A seed's score is its mean raw return {_scored_over(job, result)}. One that diverged has "
        "none, and counts against its arm. Bounds are Welch's, one-sided at 95%, corrected for the "
        f"{tried} arm{'s' * (tried > 1)} tried. Improved means a lower bound above "
        f"{figure(result.least_gain)}, or clearly fewer seeds that diverge."
    )


def outcome(standing: Standing, arm: ArmResult) -> str:
    """Say in a few words what came of one arm."""
    assert standing.result and arm.gain
    if standing.result.reproduces is False:
        return "not proven, as the baseline did not reproduce this run"
    first = standing.result.arms[0]
    said = f"{arm.gain.verdict}. It {_score(arm)}, where {first.arm.name} {_score(first)}"
    return f"{said}, but only with a stand-in" if standing.job.stands_in_for else said


def is_proven(standing: Standing) -> bool:
    """Whether a trial found a cure for the user's own run."""
    job, result = standing.job, standing.result
    is_theirs = not job.stands_in_for and (job.origin is None or bool(result and result.reproduces))
    return bool(result and result.verdict == IMPROVED and is_theirs)


def mark(standing: Standing) -> tuple[str, str]:
    """Return a sign and a tone for how a job stands."""
    progress, result, kind = standing.progress, standing.result, standing.job.kind
    if progress.state == "failed" or (result and result.verdict == WORSE and kind == "cure"):
        return "✖", "bad"
    if progress.active:
        return "►", ""
    is_settled = result and (kind == "train" or result.verdict != INCONCLUSIVE)
    is_sound = result and result.reproduces is not False and not standing.job.stands_in_for
    return ("✔", "good") if is_settled and is_sound else ("▲", "warn")


def _algorithm(job: Job) -> str:
    known = catalogue.algorithm_named(job.settings["algo"])
    return known.name if known else ""


def _scored_over(job: Job, result: Result) -> str:
    if job.command:
        return f"in the last fifth of {count(result.scores.steps)} steps of training"
    return f"over {job.evaluation_episodes} fresh episodes"


def _score(arm: ArmResult) -> str:
    if not arm.survivors:
        return "diverged on every seed"
    lost = f" and diverged on {arm.diverged} of {len(arm.scores)} seeds" if arm.diverged else ""
    return f"scored {figure(arm.mean)}{lost}"


def _of_run(job: Job, result: Result) -> str:
    if not result.best.survivors:
        return "It diverged."
    return (
        f"Finished, with a mean return of {figure(result.best.mean)} {_scored_over(job, result)}."
    )


def _of_sweep(job: Job, result: Result) -> str:
    if (found := results.recommendation(job, result)) is None:
        return "Inconclusive: every seed diverged at every gamma."
    return searches.recommended(result, found)


def _of_trial(job: Job, result: Result) -> str:
    base, *others = result.arms
    if not others and job.search:
        return searches.nothing_helped(job)
    if not others:
        return f"Inconclusive: no fix was found to try. The baseline {_score(base)}."
    best = result.best if result.best.gain else max(others, key=results.rank)
    if not (best.survivors or base.survivors):
        return "Inconclusive: every seed of every arm diverged."
    name = f"with {searches.changes(best.arm)}, it" if job.search else best.arm.name
    scores = f"{name} {_score(best)}, where the baseline {_score(base)}"
    if not (best.diverged or base.diverged):
        scores = f"{name} {_score(best)} against the baseline's {figure(base.mean)}"
    if result.verdict == IMPROVED and best.gain:
        is_bounded = best.gain.lower > 0
        return (
            f"Improved: {scores}{f', a gain of at least {figure(best.gain.lower)}' * is_bounded}."
        )
    if result.verdict == WORSE:
        return f"Worse: {scores}. Keep the baseline."
    seeds = len(job.seeds)
    few = f"{seeds} seed{'s' * (seeds > 1)}"
    if results.rank(best) <= results.rank(base):
        return f"Inconclusive: {scores}, so it showed no gain on {few}."
    return f"Inconclusive: {scores}, which {few} cannot show to be a real gain."

"""Works out what each run of a job is told to do."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from gammadoctor.jobs.job import Arm, Command, Job
from gammadoctor.jobs.projects import sent_along
from gammadoctor.model.errors import InputError
from gammadoctor.trials import edits
from gammadoctor.worker.protocol import CommandSpec, Spec


def of(job: Job, arm: Arm, seed: int) -> Spec:
    """Return all that a worker, or an exported script, needs for one run."""
    settings, environment = {**job.settings, **arm.changes}, job.environment
    if job.host and not job.command:
        environment = replace(environment, name=sent_along(environment.name, job.folder))
    if job.host and "potential" in settings:
        settings["potential"] = sent_along(settings["potential"], job.folder)
    spec = Spec(settings=settings, steps=job.steps, seed=seed)
    if job.command:
        command = of_command(job.command, arm, seed)
        if "potential" in command["changes"]:
            command["changes"]["potential"] = settings["potential"]
        if job.command.is_limited:
            command["most_steps"] = budget(
                replace(job, settings=settings) if job.kind == "train" else job
            )
        return {**spec, "command": command}
    # On-policy learners finish their last rollout. Longer rollouts must not buy extra steps.
    if (own := rollout(settings)) != rollout(job.settings) and job.kind != "train":
        spec["steps"] = budget(job) // own * own
    return {**spec, "env": asdict(environment), "evaluation_episodes": job.evaluation_episodes}


def of_command(command: Command, arm: Arm, seed: int) -> CommandSpec:
    seeded = [replace(each, value=seed) for each in command.seed]
    words, files = edits.applied(
        command, [*command.base.edits, *arm.edits, *command.steps, *seeded]
    )
    return CommandSpec(
        words=words,
        project=command.project,
        variables=dict(command.variables),
        files=files,
        sb3=command.sb3,
        changes={**command.base.hooked, **arm.hooked},
        device=command.device,
        calls=command.calls,
        stretch=command.stretch,
        most_steps=0,
        rehearsal=False,
    )


def rollout(settings: Mapping[str, Any]) -> int:
    """Count the steps between two rounds of updates."""
    steps = settings.get("n_steps", {"ppo": 2048, "a2c": 5}.get(settings["algo"], 1))
    return int(settings.get("n_envs", 1) * (steps if "buffer_size" not in settings else 1))


def budget(job: Job) -> int:
    """Count the steps that the baseline takes, which end with a whole rollout."""
    usual = rollout(job.settings)
    return -(-job.steps // usual) * usual


def require_fair(job: Job, arm: Arm) -> None:
    """Refuse an arm that could not be compared with the baseline."""
    own = rollout({**job.settings, **arm.changes})
    if job.steps and job.kind != "train" and own > budget(job):
        raise InputError(
            f"One rollout of {arm.name} takes {own:,} steps, but the baseline has only "
            f"{budget(job):,}; give --steps {own} or more."
        )
    if arm.changes.get("reward_multiplier") == 0:
        raise InputError("With a reward_multiplier of 0 there is no return to compare.")

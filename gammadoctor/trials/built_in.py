"""Plans a job for the built-in trainer, which is Stable-Baselines3 on a bare environment."""

from dataclasses import replace

from gammadoctor import typed
from gammadoctor.jobs.job import Arm, Job
from gammadoctor.jobs.probing import running
from gammadoctor.jobs.probing.probe import Probe
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import interpreters
from gammadoctor.trials import baseline, catalogue, devices
from gammadoctor.trials.request import DEFAULT_STEPS, Request


def planned(job: Job, request: Request) -> Job:
    """Fill in the environment, the baseline and the interpreter."""
    assert request.environment
    environment, overrides = request.environment, catalogue.checked(request.settings)
    environment = typed.environment(environment) if isinstance(environment, str) else environment
    found = baseline.Baseline(settings=overrides)
    if request.run:
        found = baseline.recovered(request.run, overrides)
        limit = environment.max_episode_steps or found.max_episode_steps
        environment = replace(environment, max_episode_steps=limit)
        if found.env not in ("", environment.name):
            found.notes.append(f"The log is of {found.env}, but {environment.title} is trained.")
    return replace(
        job,
        environment=environment,
        settings=catalogue.complete(found.settings),
        steps=job.steps or found.steps or DEFAULT_STEPS,
        python=interpreters.named(request.python, for_training=True, host=job.host),
        notes=found.notes,
        stands_in_for=found.stands_in_for,
    )


def prepared(job: Job, arm: Arm) -> Arm:
    """Refuse an arm with a setting that its algorithm lacks."""
    catalogue.complete({**job.settings, **arm.changes})
    return arm


def placed(job: Job, device: str) -> Job:
    """Choose the devices, once it is known that the environment can be made."""
    python = interpreters.inspect(job.python, host=job.host)
    python.require(interpreters.FOR_TRAINING)
    if job.cluster:  # The login node's GPUs and simulators say nothing of the compute nodes'.
        placement = devices.on_cluster(device, job.cluster, python, is_sb3=True)
    else:
        # A few steps now find a wrong name or a missing package while the user is still looking.
        trial = running.record(
            Probe(
                job.environment,
                job.python,
                1,
                max_steps=1,
                hang_seconds=60,
                thorough=False,
                host=job.host,
            )
        )
        if trial.error:
            raise InputError(trial.error)
        arms = [{**job.settings, **arm.changes} for arm, *_ in job.runs()]
        placement = devices.place(
            device, arms, trial.images, lambda: interpreters.inspect(job.python, True, job.host)
        )
    return replace(job, devices=placement.devices, device_reason=placement.reason)

"""What `train`, `cure` and `sweep` share: their options, the baseline, and waiting."""

import argparse
import os
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gammadoctor.cli import jobs
from gammadoctor.cli.console import add_environment, add_format, add_whole, assignment, notice
from gammadoctor.model.errors import InputError

if TYPE_CHECKING:
    from gammadoctor.jobs.store import Job
    from gammadoctor.model.diagnosis import Diagnosis

DEFAULT_STEPS = 100_000


def add_arguments(parser: argparse.ArgumentParser, seeds: int) -> None:
    from gammadoctor.jobs.catalogue import SETTINGS

    add_environment(parser)
    option = parser.add_argument
    option(
        "--from-run", metavar="PATH", type=Path, help="start from this run's settings and diagnosis"
    )
    option(
        "--set",
        metavar="NAME=VALUE",
        type=assignment,
        action="append",
        default=[],
        help="a setting of the baseline",
    )
    add_whole(
        parser,
        "--steps",
        1,
        10**12,
        help=f"for each run (default: as --from-run, else {DEFAULT_STEPS})",
    )
    add_whole(parser, "--seeds", 1, 200, default=seeds)
    add_whole(parser, "--seed", 0, 10**6, metavar="S", default=0, help="the first seed")
    add_whole(parser, "--eval-episodes", 1, 10_000, default=20)
    option("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    option("--wait", action="store_true", help="stay until it ends, and print the result")
    option("--slurm", action="store_true", help="send the runs to Slurm as a job array")
    option("--partition", default="", help="with --slurm")
    add_whole(parser, "--gpus", 0, 64, default=0, help="with --slurm, for each run")
    option("--time-limit", metavar="H:MM:SS", default="", help="with --slurm, for each run")
    add_format(parser)
    parser.epilog = textwrap.fill(
        f"settings: {', '.join(SETTINGS)}, normalize, preset=conservative", 90
    )


def baseline_job(args: argparse.Namespace, kind: str) -> tuple["Job", "Diagnosis | None"]:
    """A job with no arms yet, and the diagnosis of `--from-run` under the overrides."""
    from gammadoctor.jobs import baseline, catalogue, interpreters, typed
    from gammadoctor.jobs.store import Cluster, Job

    given = {name: typed.value(text) for name, text in args.set}
    first = typed.whole_number(given.pop("seed", args.seed), "seed", 0, 10**6)
    overrides = catalogue.checked(given)
    if not args.slurm and (args.partition or args.gpus or args.time_limit):
        raise InputError("--partition, --gpus and --time-limit are for Slurm; add --slurm.")
    environment = typed.environment(args.env, args.env_kwarg, args.max_episode_steps)
    diagnosis, found = None, baseline.Baseline(settings=overrides)
    if args.from_run:
        diagnosis = _diagnosed(args.from_run, overrides)
        found = baseline.recovered(diagnosis, overrides)
        environment = replace(
            environment, max_episode_steps=environment.max_episode_steps or found.max_episode_steps
        )
        if found.env not in ("", environment.name):
            found.notes.append(f"The log is of {found.env}, but {environment.title} is trained.")
    job = Job(
        kind,
        environment,
        catalogue.complete(found.settings),
        arms=(),
        steps=args.steps or found.steps or DEFAULT_STEPS,
        seeds=list(range(first, first + args.seeds)),
        python=interpreters.named(args.python, for_training=True),
        cwd=os.getcwd(),
        cluster=Cluster(args.partition, args.gpus, args.time_limit) if args.slurm else None,
        evaluation_episodes=args.eval_episodes,
        notes=found.notes,
    )
    return job, diagnosis


def launch(job: "Job", args: argparse.Namespace) -> int:
    from gammadoctor.jobs import control

    job = control.launch(job, args.device)
    for note in job.notes:
        notice(note)
    notice(
        f"Started job {job.id} on {', '.join(job.devices)} ({job.device_reason}). Follow it with "
        f"`gammadoctor jobs show {job.id}`."
    )
    return jobs.show(job, args)


def _diagnosed(path: Path, overrides: dict[str, object]) -> "Diagnosis":
    from gammadoctor import api
    from gammadoctor.model.run import Value
    from gammadoctor.model.settings import ENTERED, Setting
    from gammadoctor.report.phrases import verdict

    settings = {
        name: Setting(value, ENTERED)
        for name, value in overrides.items()
        if isinstance(value, Value)
    }
    found = api.map_diagnoses(lambda each: each, [path], overrides=settings)
    if len({each.run.path for each in found}) > 1:
        raise InputError(
            f"{path} holds {len(found)} runs; name one of them, such as {found[0].run.path}."
        )
    diagnosis = max(found, key=lambda each: each.run.points)
    notice(verdict(diagnosis))
    return diagnosis

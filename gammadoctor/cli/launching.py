"""What `train`, `cure` and `sweep` share: their options, and the request that those make."""

import argparse
import dataclasses
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gammadoctor.cli import jobs
from gammadoctor.cli.console import (
    add_environment,
    add_format,
    add_whole,
    assignment,
    environment,
    logs_path,
    notice,
)
from gammadoctor.model.errors import InputError

if TYPE_CHECKING:
    from gammadoctor.model.diagnosis import Diagnosis


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from gammadoctor.trials.catalogue import SETTINGS

    add_environment(parser)
    option = parser.add_argument
    option(
        "--from-run",
        metavar="PATH",
        type=logs_path,
        help="start from this run's settings and diagnosis",
    )
    option(
        "--set",
        metavar="NAME=VALUE",
        type=assignment,
        action="append",
        default=[],
        help="a setting of the baseline",
    )
    steps_help = "for each run (default: the command's own, else as --from-run, else 100000)"
    add_whole(parser, "--steps", 1, 10**12, help=steps_help)
    add_whole(parser, "--seeds", 1, 200, help="default: 1 for train, else 3")
    add_whole(parser, "--seed", 0, 10**6, metavar="S", default=0, help="the first seed")
    add_whole(parser, "--eval-episodes", 1, 10_000, default=20, help="with ENV")
    option("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    option("--wait", action="store_true", help="stay until it ends, and print the result")
    option("--slurm", action="store_true", help="send the runs to Slurm as a job array")
    option("--partition", default="", help="with --slurm")
    add_whole(parser, "--gpus", 0, 64, default=0, help="with --slurm, for each run")
    option("--time-limit", metavar="H:MM:SS", default="", help="with --slurm, for each run")
    option("--memory", metavar="SIZE", default="", help="with --slurm, for each run, such as 16G")
    option("--account", default="", help="with --slurm")
    option("--qos", default="", help="with --slurm")
    add_format(parser)
    settings = textwrap.fill(f"settings: {', '.join(SETTINGS)}, normalize, preset=conservative", 90)
    parser.epilog = f"{parser.epilog}\n{settings}"


def launch(args: argparse.Namespace, kind: str, **more: Any) -> int:
    """Start the job that the arguments ask for, with these further fields of its request."""
    from gammadoctor import typed
    from gammadoctor.report import searches
    from gammadoctor.runtime.slurm import Cluster
    from gammadoctor.trials import catalogue, launching
    from gammadoctor.trials.request import Request

    given = {name: typed.value(text) for name, text in args.set}
    first, settings = given.pop("seed", args.seed), catalogue.checked(given)
    wishes = {each.name: getattr(args, each.name) for each in dataclasses.fields(Cluster)}
    if not args.slurm and (stray := next(filter(wishes.get, wishes), None)):
        raise InputError(f"--{stray.replace('_', '-')} is for Slurm; add --slurm.")
    request = Request(
        kind,
        command=args.command,
        project=args.project,
        host=args.host,
        environment=environment(args),
        run=diagnosed(args.from_run, settings) if args.from_run else None,
        settings=settings,
        steps=args.steps,
        seeds=args.seeds,
        first_seed=first,
        python=args.python,
        device=args.device,
        cluster=Cluster(**wishes) if args.slurm else None,
        evaluation_episodes=args.eval_episodes,
        **more,
    )
    if args.command:
        notice("Starting your command once, in a snapshot, to see how it trains.")
    job = launching.launch(request)
    for note in job.notes:
        notice(note)
    if job.search:
        notice(searches.budget(job))
    elif job.planning:
        notice("The fixes to test will come from diagnosing the baseline's runs.")
    notice(
        f"Started job {job.id} on {', '.join(job.devices)}{f' of {job.host}' * bool(job.host)} "
        f"({job.device_reason}). Follow it with "
        f"`gammadoctor jobs show {job.id}`."
    )
    return jobs.show(job.id, args)


def diagnosed(path: Path, overrides: dict[str, object]) -> "Diagnosis":
    """Diagnose the one run that --from-run names."""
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

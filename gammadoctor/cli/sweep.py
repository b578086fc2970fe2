"""Train at several gammas, on equal budgets and the same seeds."""

import argparse
from dataclasses import replace

from gammadoctor.cli import launching
from gammadoctor.cli.console import gamma


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launching.add_arguments(parser, seeds=3)
    parser.add_argument(
        "--gamma",
        metavar="G",
        type=gamma,
        action="append",
        required=True,
        help="the others are judged against the first",
    )


def run(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import arms

    gammas = arms.for_gammas(args.gamma)
    job, _ = launching.baseline_job(args, "sweep")
    return launching.launch(replace(job, arms=gammas), args)

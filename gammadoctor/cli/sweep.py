"""Train at several gammas, on equal budgets and the same seeds, and recommend one."""

import argparse

from gammadoctor.cli import launching
from gammadoctor.cli.console import gamma


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launching.add_arguments(parser)
    parser.add_argument(
        "--gamma",
        metavar="G",
        type=gamma,
        action="append",
        default=[],
        help="the others are judged against the first (default: it chooses up to seven)",
    )


def run(args: argparse.Namespace) -> int:
    return launching.launch(args, "sweep", gammas=args.gamma)

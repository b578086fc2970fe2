"""Test candidate fixes against the baseline on equal budgets, or search for one."""

import argparse

from gammadoctor.cli import launching
from gammadoctor.cli.console import add_whole, assignment, notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launching.add_arguments(parser)
    option = parser.add_argument
    option(
        "--fix",
        metavar="ID",
        action="append",
        default=[],
        help="a fix of --from-run, or conservative (default: the top two)",
    )
    option(
        "--try",
        metavar="NAME=VALUE",
        dest="own",
        type=assignment,
        action="append",
        default=[],
        help="a change of your own; together they make one arm",
    )
    option(
        "--search",
        action="store_true",
        help="find a fix by experiment, and confirm it on fresh seeds",
    )
    add_whole(
        parser,
        "--budget",
        2,
        200,
        metavar="RUNS",
        help="of --search, in runs of the baseline's length (default: 12)",
    )
    option(
        "--least-gain",
        metavar="RETURN",
        type=float,
        help="for `improved` (default: 5%% of the baseline's size)",
    )


def run(args: argparse.Namespace) -> int:
    from gammadoctor import typed
    from gammadoctor.trials.statistics import LEAST_SEEDS

    if args.seeds and args.seeds < LEAST_SEEDS:
        notice(f"With fewer than {LEAST_SEEDS} seeds, a trial can only be inconclusive.")
    changes = {name: typed.value(text) for name, text in args.own}
    return launching.launch(
        args,
        "cure",
        fixes=args.fix or None,
        changes=changes,
        least_gain=args.least_gain,
        search=args.search,
        budget=args.budget,
    )

"""Test the candidate fixes against the baseline, on equal budgets and the same seeds."""

import argparse
from dataclasses import replace

from gammadoctor.cli import launching
from gammadoctor.cli.console import assignment, notice
from gammadoctor.model.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launching.add_arguments(parser, seeds=3)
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
        "--least-gain",
        metavar="RETURN",
        type=float,
        help="for `improved` (default: 5%% of the baseline's size)",
    )


def run(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import arms, catalogue, statistics, typed
    from gammadoctor.jobs.store import Arm

    if args.least_gain is not None and not 0 <= args.least_gain < 1e300:
        raise InputError(f"--least-gain is {args.least_gain:g} but must be 0 or more.")
    job, diagnosis = launching.baseline_job(args, "cure")
    offered = arms.candidates(diagnosis.fixes if diagnosis else (), job.settings)
    chosen = arms.chosen(offered, args.fix) if args.fix or not args.own else []
    if args.own:
        chosen.append(
            Arm("custom", catalogue.checked({name: typed.value(text) for name, text in args.own}))
        )
    if args.seeds < statistics.LEAST_SEEDS:
        notice(f"With fewer than {statistics.LEAST_SEEDS} seeds, a trial can only be inconclusive.")
    if not chosen:
        notice("The fixes to test will come from a probe, and from diagnosing the baseline's runs.")
    job = replace(
        job, arms=arms.with_baseline(chosen), planning=not chosen, least_gain=args.least_gain
    )
    return launching.launch(job, args)

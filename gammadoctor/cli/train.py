"""Start one corrected training run in the background."""

import argparse
from dataclasses import replace

from gammadoctor.cli import launching
from gammadoctor.cli.console import notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launching.add_arguments(parser, seeds=1)
    parser.add_argument(
        "--fix", metavar="ID|none", help="which fix of --from-run to apply (default: the first)"
    )


def run(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import arms

    job, diagnosis = launching.baseline_job(args, "train")
    offered = arms.candidates(diagnosis.fixes if diagnosis else (), job.settings)
    fix = [] if args.fix == "none" else arms.chosen(offered, [args.fix] if args.fix else [], most=1)
    if diagnosis and not fix and args.fix != "none":
        notice("Its diagnosis has no setting to change, so it is trained as it was.")
    return launching.launch(replace(job, arms=fix or arms.with_baseline([])), args)

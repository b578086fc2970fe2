"""Start one corrected training run in the background."""

import argparse

from gammadoctor.cli import launching


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launching.add_arguments(parser)
    parser.add_argument(
        "--fix", metavar="ID|none", help="which fix of --from-run to apply (default: the first)"
    )


def run(args: argparse.Namespace) -> int:
    fixes = [] if args.fix == "none" else [args.fix] if args.fix else None
    return launching.launch(args, "train", fixes=fixes)

"""Write the callback that logs gradient norms and settings, for your own SB3 scripts."""

import argparse
from pathlib import Path

from gammadoctor.cli.console import emit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", type=Path)


def run(args: argparse.Namespace) -> int:
    from gammadoctor.trials import scripts

    emit([scripts.callback()], args.output)
    return 0

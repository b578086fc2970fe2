"""Write every scalar point as CSV."""

import argparse
from pathlib import Path

from gammadoctor.cli.console import emit, logs_path, notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", type=logs_path)
    parser.add_argument("--output", metavar="FILE", type=Path)


def run(args: argparse.Namespace) -> int:
    from gammadoctor.logs.loader import load
    from gammadoctor.model.run import Run
    from gammadoctor.report import as_csv

    def with_notices(run: Run) -> Run:
        for each in run.notices:
            notice(f"{run.name}: {each}")
        return run

    emit(as_csv.scalars(map(with_notices, load(args.paths, notice))), args.output)
    return 0

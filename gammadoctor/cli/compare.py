"""Show which reward sequence wins at which gamma.

A trace is a CSV file, or is typed: 0,0,20 or "0 0 20". 0*100 is a hundred zeros. A last ...
repeats the number, or the (group), before it for ever. "name: " may come first.
"""

import argparse

from gammadoctor.cli.console import add_format, emit_as, gamma


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("traces", metavar="TRACE", nargs="+")
    parser.add_argument(
        "--gamma", metavar="G", type=gamma, action="append", help="list the returns at this gamma"
    )
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    from gammadoctor.discount import trace_text
    from gammadoctor.discount.traces import reigns
    from gammadoctor.report import discounting

    traces = trace_text.traces(args.traces)
    contest = traces, reigns(traces), args.gamma or discounting.SHOWN_GAMMAS
    emit_as(
        args.format, lambda: discounting.contest_json(*contest), discounting.of_contest(*contest)
    )
    return 0

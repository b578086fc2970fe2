"""Open the window, on some logs or folders if you like."""

import argparse
import os
import sys

from gammadoctor.cli.console import is_missing, logs_path
from gammadoctor.folders import resource
from gammadoctor.model.errors import InputError

_INSTEAD = "`gammadoctor diagnose PATH` needs no window."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="*", type=logs_path)
    parser.add_argument("--demo", action="store_true", help="open the bundled demo runs")


def run(args: argparse.Namespace) -> int:
    if missing := next(filter(is_missing, args.paths), None):
        raise InputError(f"{missing} is neither a command nor a path; see `gammadoctor --help`.")
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(os.environ.get(name) for name in screens):
        raise InputError(f"There is no display to open the window on. {_INSTEAD}")
    from gammadoctor.ui.requirements import INSTALL

    try:
        from gammadoctor.ui.app import open_window
    except ImportError as error:
        raise InputError(f"Qt cannot be loaded ({error}). {INSTALL} {_INSTEAD}") from error
    return open_window([*args.paths, *([resource("demo")] if args.demo else [])])

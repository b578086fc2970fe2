"""The entry point: picks the command, and turns unusable input into one line and status 2."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence

from gammadoctor import __version__
from gammadoctor.cli import (
    callback,
    compare,
    cure,
    diagnose,
    export,
    horizon,
    jobs,
    probe,
    pythons,
    sweep,
    train,
    window,
)
from gammadoctor.cli.console import Parser, notice
from gammadoctor.model.errors import InputError

_MODULES = (diagnose, export, horizon, compare, probe, train, cure, sweep, jobs, pythons, callback)
COMMANDS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if argv is None:
        _prepare_process()
    arguments = list(sys.argv[1:] if argv is None else argv)
    if argv is None and os.environ.get("GAMMADOCTOR_ASKPASS"):  # ssh has a question.
        from gammadoctor.ui.askpass import ask

        return ask(" ".join(arguments))
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else ""
    command = COMMANDS.get(name, window)
    listing = "\n".join(
        f"  {each:10}{str(module.__doc__).splitlines()[0]}" for each, module in COMMANDS.items()
    )
    parser = Parser(
        prog=f"gammadoctor {name}".strip(),
        description=command.__doc__,
        epilog=None if name else f"commands (each has its own --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"gammadoctor {__version__}")
    command.add_arguments(parser)
    if parser.get_default("command") is not None and "--" in arguments:
        at = arguments.index("--")
        parser.set_defaults(command=arguments[at + 1 :])
        del arguments[at:]
    try:
        return int(command.run(parser.parse_intermixed_args(arguments)))
    except InputError as error:
        notice(str(error).replace("\n", " "))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As after `| head`.
        return 0
    finally:
        if argv is None:
            gc.freeze()  # Spares the exit a collection of all that Numba built.


def _prepare_process() -> None:
    # Under PYTHONUNBUFFERED, a write that a full disk cuts short would raise no error.
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.FileIO):
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(io.FileIO(raw.fileno(), "w", False)))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Imports make many objects and no garbage; collecting less often takes a fifth off the start.
    gc.set_threshold(100_000, 20, 20)

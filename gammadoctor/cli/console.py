"""Arguments, standard output and standard error, as every command uses them."""

import argparse
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NoReturn

from gammadoctor.model.errors import InputError


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, like any other unusable input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`.")


def assignment(text: str) -> tuple[str, str]:
    """NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name.strip(), value


def notice(message: str) -> None:
    """Say something that is not a result."""
    from gammadoctor.report.phrases import printable

    print(f"gammadoctor: {printable(message)}", file=sys.stderr, flush=True)


def emit(pieces: Iterable[str], output: Path | None = None) -> None:
    """Write a result. A file is not touched until there is something to put in it."""
    if output is not None and "tfevents" in output.name:
        raise InputError(f"{output} is named like an event file; choose another name for the output.")
    rest = iter(pieces)
    pieces = chain([next(rest, "")], rest)
    if output is None:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
        return
    try:
        with output.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines(pieces)
    except OSError as error:
        raise InputError(f"{output} cannot be written ({error.strerror}); choose another place.") from error

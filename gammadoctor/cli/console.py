"""Arguments, standard output and standard error, as every command uses them."""

import argparse
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self, TextIO

from gammadoctor.model.errors import InputError
from gammadoctor.remote import address
from gammadoctor.report.saving import save

if TYPE_CHECKING:
    from gammadoctor.model.environment import Environment
    from gammadoctor.report.outline import Block


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, like any other unusable input."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # argparse would take a trace such as -1,-1,10, or -1e3, for an option.
        self._negative_number_matcher = re.compile(r"-[\d.]|-inf")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`.")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        """End after --help or --version, once that text is known to be written."""
        emit([])
        super().exit(status, message)


def assignment(text: str) -> tuple[str, str]:
    """NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name.strip(), value


def gamma(text: str) -> float:
    from gammadoctor.discount.horizon import gamma_from

    return gamma_from(text)


def add_whole(
    parser: argparse.ArgumentParser, flag: str, least: int, most: int, **options: Any
) -> None:
    """An option that takes a whole number in a range."""

    def convert(text: str) -> int:
        from gammadoctor.typed import whole_number

        return whole_number(text, flag, least, most)

    parser.add_argument(flag, type=convert, **{"metavar": "N", **options})


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def logs_path(text: str) -> Path:
    """Take a PATH of logs, which may be an ssh:// address."""
    try:
        return address.place(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None


def is_missing(path: Path) -> bool:
    return not (os.path.exists(path) or address.of(path))


def add_environment(parser: argparse.ArgumentParser) -> None:
    """Add ENV, and the user's own command that can stand in its place."""
    parser.set_defaults(command=[])
    parser.epilog = (
        "In place of ENV, end with -- and your own training command, which is run unedited:\n"
        f"  {parser.prog} ... -- python train.py --zones 3\n"
    )
    parser.add_argument(
        "env",
        metavar="ENV",
        nargs="?",
        help="a Gymnasium id, module:Id or file.py:factory",
    )
    parser.add_argument(
        "--env-kwarg", metavar="NAME=VALUE", type=assignment, action="append", default=[]
    )
    parser.add_argument("--max-episode-steps", metavar="N")
    parser.add_argument(
        "--python", metavar="EXE", help="an interpreter, or its environment's folder"
    )
    parser.add_argument(
        "--project", metavar="DIR", help="the command's folder (default: here), or ssh://HOST/PATH"
    )
    parser.add_argument("--host", default="", help="run on this server, with its --python")


def environment(args: argparse.Namespace) -> "Environment | None":
    """Return the ENV that the arguments name, if any."""
    from gammadoctor import typed

    if args.command and (args.env_kwarg or args.max_episode_steps):
        raise InputError(
            "--env-kwarg and --max-episode-steps are for ENV; a command makes its own."
        )
    if args.project and not args.command:
        raise InputError("--project is the folder of a command; end with -- and that command.")
    if args.env is None:
        return None
    return typed.environment(args.env, args.env_kwarg, args.max_episode_steps)


class ProgressLine:
    """On a terminal, one line that is rewritten; in a log, a new line now and then."""

    def __init__(self) -> None:
        self._terminal, self._shown = sys.stderr.isatty(), ""
        self._next = time.monotonic() + (0.5 if self._terminal else 15)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._terminal and self._shown:
            _tell(f"\r{' ' * len(self._shown)}\r")

    def show(self, text: str) -> bool:
        """Always True, for callers that ask whether to go on."""
        if text != self._shown and time.monotonic() > self._next:
            line = f"\r{text:{len(self._shown)}}" if self._terminal else f"{text}\n"
            _tell(line)
            self._shown, self._next = text, time.monotonic() + (0.2 if self._terminal else 15)
        return True


def notice(message: str) -> None:
    """Say something that is not a result."""
    from gammadoctor.report.phrases import printable

    _tell(f"gammadoctor: {printable(address.as_given(message))}\n")


def _tell(text: str) -> None:
    """Write to standard error. If that fails, the result and the exit status still count."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Send a failed stream nowhere, since Python flushes it once more as it exits."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def emit(pieces: Iterable[str], output: Path | None = None) -> None:
    """Write a result to a file, or to standard output."""
    if output is not None:
        save(pieces, output)
        return
    if sys.stdout is None:
        raise InputError("Standard output is closed; send it to a file or a terminal.")
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(
            f"Standard output cannot be written ({error.strerror}); send it to another place."
        ) from error


def emit_as(form: str, data: Callable[[], dict[str, Any]], blocks: Iterable["Block"]) -> None:
    """Print a result in the form that `add_format` offers. Only that form is worked out."""
    from gammadoctor.report import as_json, text

    if form == "json":
        emit([as_json.dumps({"schema": as_json.SCHEMA, **data()})])
    else:
        emit([text.render(blocks)])

"""List the Pythons that can probe and train, or create one for training.

show EXE    its packages and GPUs
use EXE     train with it from now on
create      make an environment with Stable-Baselines3; this downloads from the network
"""

import argparse
from pathlib import Path

from gammadoctor.cli.console import add_format, emit_as, notice
from gammadoctor.model.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("list", "show", "use", "create"), default="list"
    )
    parser.add_argument("python", metavar="EXE", nargs="?")
    parser.add_argument(
        "--torch",
        default="auto",
        help="for `create`: auto, cpu, cu128 and the like, or default for your package index's "
        "own build",
    )
    parser.add_argument(
        "--folder", type=Path, help="for `create`: where, such as a lab's shared disk"
    )
    parser.add_argument("--host", default="", help="for `list` and `show`: those of this server")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    from gammadoctor import preferences
    from gammadoctor.report.outline import Table
    from gammadoctor.runtime import interpreters, provision

    if args.host and args.action not in ("list", "show"):
        raise InputError("A server's Pythons can be listed and shown; choose one with --python.")
    if args.action == "list":
        found = {python: interpreters.can_train(python) for python in interpreters.known()}
        found = interpreters.on_server(args.host) if args.host else found
        data: dict[str, object] = {
            "pythons": [{"path": path, "can_train": can} for path, can in found.items()]
        }
        table = Table(
            ("Python", "Has SB3"), [(path, "yes" if can else "no") for path, can in found.items()]
        )
    else:
        if args.action == "create":
            args.python = provision.create(notice, args.torch, args.folder)
        python = interpreters.inspect(
            interpreters.named(args.python, True, args.host), devices=True, host=args.host
        )
        if args.action != "show":
            python.require(interpreters.FOR_TRAINING)
            preferences.write("python", python.path)
        data = vars(python)
        table = Table(
            ("Python", python.path),
            [*python.versions.items(), *(python.devices.items() or [("GPU", "none")])],
        )
    emit_as(args.format, lambda: data, [table])
    return 0

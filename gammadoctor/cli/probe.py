"""Play an environment, and find the faults in its code and its reward."""

import argparse
import sys
import threading
from pathlib import Path

from gammadoctor.cli import launching
from gammadoctor.cli.console import (
    ProgressLine,
    add_environment,
    add_format,
    add_whole,
    emit_as,
    environment,
    gamma,
    logs_path,
    notice,
)
from gammadoctor.model.errors import InputError

_GAMMAS = (0.99, 0.95, 0.9)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_environment(parser)
    option = parser.add_argument
    option(
        "--gamma",
        metavar="G",
        type=gamma,
        action="append",
        help=(
            "findings are for the command's or run's own (else 0.99) if it is given, else the first"
        ),
    )
    option("--gae-lambda", metavar="L", type=gamma, default=0.95)
    add_whole(parser, "--episodes", 1, 100_000, default=20)
    add_whole(parser, "--max-steps", 1, 10**7, default=20_000, help="cut an episode here")
    add_whole(
        parser, "--max-seconds", 1, 86_400, metavar="S", default=60, help="cut the probe here"
    )
    add_whole(
        parser,
        "--hang-seconds",
        1,
        86_400,
        metavar="S",
        default=15,
        help="give up on a step after this",
    )
    add_whole(parser, "--seed", 0, 2**31, metavar="S", default=0)
    add_whole(
        parser, "--workers", 1, 256, help="1 for an environment that cannot run twice at once"
    )
    option(
        "--policy",
        metavar="FILE.py:FUNCTION",
        action="append",
        default=[],
        help="also play this function of the observation",
    )
    option(
        "--checkpoint",
        metavar="MODEL.zip",
        type=Path,
        action="append",
        default=[],
        help="also play this SB3 model; loading unpickles it, so it must be one that you trust",
    )
    option(
        "--normaliser",
        metavar="FILE.pkl",
        type=Path,
        help="the model's VecNormalize, if it does not lie beside it",
    )
    option(
        "--from-run",
        metavar="PATH",
        type=logs_path,
        help="a run on this environment: judge for its settings, and add to its diagnosis",
    )
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    from gammadoctor import api, typed
    from gammadoctor.jobs.probing.probe import Probe
    from gammadoctor.runtime import interpreters

    needs_sb3 = bool(args.checkpoint)
    probe = Probe(
        environment(args),
        (args.python or "")
        if args.command
        else interpreters.named(args.python, needs_sb3, args.host),
        args.episodes,
        args.seed,
        [typed.reference(each, "The policy") for each in args.policy],
        args.checkpoint,
        args.max_steps,
        args.max_seconds,
        args.hang_seconds,
        args.workers,
        args.command,
        args.project,
        args.normaliser,
        host=args.host,
    )
    run = launching.diagnosed(args.from_run, {}) if args.from_run else None
    loading = threading.Thread(target=_load_numba)
    loading.start()
    with ProgressLine() as line:
        recording, survey = api.probe(
            probe, run, lambda done, total: line.show(f"{done:,} of {total:,} episodes")
        )
    loading.join()
    if recording.details:
        from gammadoctor.report.phrases import printable

        print(printable(recording.details), file=sys.stderr)
    if survey is None:
        raise InputError(recording.error)

    from gammadoctor.report import probe_json, probes

    own = _GAMMAS[0] if survey.own_gamma is None else survey.own_gamma
    gammas = args.gamma or list(dict.fromkeys((own, *_GAMMAS)))
    report = survey, survey.at(own if own in gammas else gammas[0], args.gae_lambda), gammas
    emit_as(args.format, lambda: probe_json.of_probe(*report), probes.of_probe(*report))
    if recording.error:
        notice(recording.error)
    return int(bool(recording.error))


def _load_numba() -> None:
    """While the workers start."""
    import numpy as np

    from gammadoctor.discount import recurrences

    recurrences.returns(np.zeros(1), np.arange(2), 0.5)

"""Play an environment, and judge its rewards before any training."""

import argparse
import sys
import threading
from pathlib import Path

from gammadoctor.cli.console import (
    ProgressLine,
    add_environment,
    add_format,
    emit,
    gamma,
    notice,
    whole,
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
        help="findings are for 0.99 if it is given, else for the first",
    )
    option("--gae-lambda", metavar="L", type=gamma, default=0.95)
    option("--episodes", metavar="N", type=whole("--episodes", 1, 100_000), default=20)
    option(
        "--max-steps",
        metavar="N",
        type=whole("--max-steps", 1, 10**7),
        default=20_000,
        help="cut an episode here",
    )
    option(
        "--max-seconds",
        metavar="S",
        type=whole("--max-seconds", 1, 86_400),
        default=60,
        help="cut the probe here",
    )
    option(
        "--hang-seconds",
        metavar="S",
        type=whole("--hang-seconds", 1, 86_400),
        default=15,
        help="give up on a step after this",
    )
    option("--seed", metavar="S", type=whole("--seed", 0, 2**31), default=0)
    option(
        "--workers",
        metavar="N",
        type=whole("--workers", 1, 256),
        help="1 for an environment that cannot run twice at once",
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
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import interpreters, probing, typed

    probe = probing.Probe(
        typed.environment(args.env, args.env_kwarg, args.max_episode_steps),
        interpreters.named(args.python, for_training=bool(args.checkpoint)),
        args.episodes,
        args.seed,
        [typed.reference(each, "The policy") for each in args.policy],
        args.checkpoint,
        args.max_steps,
        args.max_seconds,
        args.hang_seconds,
        args.workers,
    )
    loading = threading.Thread(target=_load_numba)
    loading.start()
    with ProgressLine() as line:
        recording = probing.record(
            probe, lambda done, total: line.show(f"{done:,} of {total:,} episodes")
        )
    loading.join()
    if recording.details:
        from gammadoctor.report.phrases import printable

        print(printable(recording.details), file=sys.stderr)
    if not recording.played:
        raise InputError(recording.error)

    from gammadoctor.diagnosis.probe.survey import Survey
    from gammadoctor.report import as_json, probes, text

    gammas, survey = args.gamma or _GAMMAS, Survey(recording)
    report = survey, survey.at(0.99 if 0.99 in gammas else gammas[0], args.gae_lambda), gammas
    emit(
        [
            as_json.dumps(probes.probe_json(*report))
            if args.format == "json"
            else text.render(probes.of_probe(*report))
        ]
    )
    if recording.error:
        notice(recording.error)
    return int(bool(recording.error))


def _load_numba() -> None:
    """While the workers start."""
    import numpy as np

    from gammadoctor.discount import recurrences

    recurrences.returns(np.zeros(1), np.arange(2), 0.5)

"""Show what a gamma means: its horizon, weights and bounds."""

import argparse

from gammadoctor.cli.console import add_format, emit_as, gamma


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gamma", metavar="GAMMA", type=gamma)
    parser.add_argument("--episode-length", metavar="N", type=float)
    parser.add_argument("--gae-lambda", metavar="L", type=float, default=0.95)
    parser.add_argument("--max-reward", metavar="R", type=float, default=1.0)
    parser.add_argument("--delay", metavar="STEPS", type=float, help="how late a reward comes")
    parser.add_argument(
        "--weight",
        metavar="W",
        type=float,
        default=0.1,
        help="what that reward should still be worth",
    )
    parser.add_argument("--dt", metavar="SECONDS", type=float, help="how long a step lasts")
    parser.add_argument(
        "--new-dt", metavar="SECONDS", type=float, help="another step time to convert gamma to"
    )
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    from gammadoctor.discount.figures import Task, figures
    from gammadoctor.report import discounting

    task = Task(
        args.episode_length,
        args.gae_lambda,
        args.max_reward,
        args.delay,
        args.weight,
        args.dt,
        args.new_dt,
    )
    emit_as(
        args.format, lambda: figures(args.gamma, task), discounting.of_figures(args.gamma, task)
    )
    return 0

"""Diagnose every run in some logs, folders or archives."""

import argparse
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gammadoctor.cli.console import assignment, emit, gamma, is_missing, logs_path, notice
from gammadoctor.model.errors import InputError

if TYPE_CHECKING:
    from gammadoctor.model.diagnosis import Diagnosis

_TRIPS = {None: (), "critical": ("critical",), "warning": ("critical", "warning")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", type=logs_path)
    parser.add_argument("--gamma", metavar="G", type=gamma, help="for runs that store none")
    parser.add_argument(
        "--format", choices=("text", "json", "markdown", "html", "csv"), default="text"
    )
    parser.add_argument("--output", metavar="FILE", type=Path)
    parser.add_argument(
        "--fail-on", choices=("warning", "critical"), help="exit with 1 if a run is this bad"
    )
    parser.add_argument(
        "--map",
        metavar="SIGNAL=TAG",
        type=assignment,
        action="append",
        default=[],
        help="say which tag is a signal, such as return=charts/score; -TAG negates it, and no tag "
        "means none",
    )
    parser.add_argument(
        "--watch",
        metavar="SECONDS",
        type=_seconds,
        nargs="?",
        const=2.0,
        help="keep following the logs, and report each change of verdict",
    )


def run(args: argparse.Namespace) -> int:
    from gammadoctor import api
    from gammadoctor.report.formats import FORMATS

    if args.watch:
        return _watch(args)
    form, severities, parts = FORMATS[args.format], set(), []
    on_screen = args.format == "text" and not args.output and sys.stdout.isatty()  # With notices.

    def summarise(diagnosis: "Diagnosis") -> tuple[str, list[str], object]:
        notices = [f"{diagnosis.run.name}: {each}" for each in diagnosis.notices]
        return diagnosis.severity, [] if on_screen else notices, form.part(diagnosis)

    for severity, notices, part in api.map_diagnoses(
        summarise, args.paths, args.gamma, dict(args.map), notice, in_parallel=True
    ):
        severities.add(severity)
        parts.append(part)
        for each in notices:
            notice(each)
    emit([form.whole(parts)], args.output)
    return int(not severities.isdisjoint(_TRIPS[args.fail_on]))


def _seconds(text: str) -> float:
    try:
        if 0.05 <= float(text) <= 86_400:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not 0.05 to 86400 seconds (put paths first)")


def _watch(args: argparse.Namespace) -> int:
    """Print runs as their verdicts change. An output file always holds the latest of them all."""
    from gammadoctor.api import Diagnoser, check_attachment
    from gammadoctor.logs.loader import Logs
    from gammadoctor.project import Describer, LiveProject
    from gammadoctor.report.formats import FORMATS

    if missing := next(filter(is_missing, args.paths), None):
        raise InputError(f"{missing} does not exist; check the path.")
    logs, render = Logs(args.paths), FORMATS[args.format]
    project: LiveProject[Diagnosis] = LiveProject()
    latest: dict[Path, list[Diagnosis]] = {}
    said: set[str] = set()

    def refresh() -> dict[Path, list["Diagnosis"]]:
        diagnoser, is_new = Diagnoser(dict(args.map), args.paths), False
        describer = Describer(
            lambda run, behind: diagnoser.diagnose(run, args.gamma, None, logs.attached, behind),
            lambda diagnosis: diagnosis,
        )
        for runs in logs.refresh():
            project.put(runs, describer)
            is_new = True
        for path in logs.gone:
            project.remove(path)
        return project.changes(describer) if is_new or logs.gone else {}

    while True:
        try:
            news, problems = refresh(), logs.problems
        except InputError as error:  # Training may not have begun, or a drive may be away.
            news, problems = {}, [f"{error} Still watching."]
        for problem in set(problems) - said:
            notice(problem)
        said = set(problems)
        known = {_verdict(each) for path in news for each in latest.get(path, ())}
        changed = [each for runs in news.values() for each in runs if _verdict(each) not in known]
        latest |= news
        check_attachment(logs.attached, sum(map(bool, latest.values())))
        if args.output and news:
            emit([render(each for runs in latest.values() for each in runs)], args.output)
        elif changed:
            emit([render(changed)])
        if any(each.severity in _TRIPS[args.fail_on] for each in changed):
            return 1
        time.sleep(args.watch)


def _verdict(diagnosis: "Diagnosis") -> object:
    return diagnosis.run.key, diagnosis.severity, diagnosis.outcome, diagnosis.cause

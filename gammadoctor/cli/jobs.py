"""List and control training jobs.

  show ID      how it stands, and its result
  stop ID      save a checkpoint and end
  resume ID    carry on from the last checkpoints
  more ID      repeat a trial on twice as many fresh seeds
  script ID    a training script that needs no gammadoctor
  remove ID    delete it, with its logs and checkpoints

The end of an ID is enough.
"""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gammadoctor.cli.console import ProgressLine, add_format, emit, emit_as, notice
from gammadoctor.model.errors import InputError

if TYPE_CHECKING:
    from gammadoctor.jobs.store import Job

_ACTIONS = ("list", "show", "stop", "resume", "more", "script", "remove", "plan")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", metavar="ACTION", nargs="?", default="list")
    parser.add_argument("id", metavar="ID", nargs="?")
    parser.add_argument("--wait", action="store_true", help="stay until it ends")
    parser.add_argument("--arm", help="for `script` (default: the best)")
    parser.add_argument("--output", metavar="FILE", type=Path, help="for `script`")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import control, store

    if args.action not in _ACTIONS:
        raise InputError(
            f"{args.action!r} is not an action; choose from {', '.join(_ACTIONS[:-1])}."
        )
    if args.action == "list":
        return _list(args)
    if args.id is None:
        raise InputError(f"`jobs {args.action}` needs a job's id; `gammadoctor jobs` lists them.")
    job = store.load(args.id)
    match args.action:
        case "plan":  # A trial without a log starts this for itself.
            from gammadoctor.jobs.planner import plan

            plan(job)
            return 0
        case "script":
            return _script(job, args)
        case "remove":
            control.remove(job)
            notice(f"Removed job {job.id}.")
            return 0
        case "stop":
            control.stop(job)
        case "resume":
            control.resume(job)
        case "more":
            job = control.more_seeds(job)
    return show(job, args)


def show(job: "Job", args: argparse.Namespace) -> int:
    """Print how the job stands, after waiting for it if asked to."""
    from gammadoctor.jobs import progress, results, store
    from gammadoctor.report import trials

    now = progress.of(job)
    try:
        with ProgressLine() as line:
            while args.wait and now.active:
                line.show(trials.standing(now))
                time.sleep(0.2)
                now = progress.of_id(job.id)
    except KeyboardInterrupt:
        notice(f"The job goes on; `gammadoctor jobs stop {job.id}` ends it.")
        raise
    diagnoses = {}
    if any(run.step for run in now.runs):
        from gammadoctor.jobs.watching import Watch

        diagnoses = Watch(store.load(job.id)).refresh()
    report = now, results.of(now, diagnoses), diagnoses
    emit_as(args.format, lambda: trials.job_json(*report), trials.of_job(*report))
    return int(now.state in ("failed", "interrupted") or (args.wait and now.state != "finished"))


def _list(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import progress, results, store
    from gammadoctor.report import trials
    from gammadoctor.report.outline import Paragraph, Table

    found = []
    for each in store.ids():
        try:
            found.append((now := progress.of_id(each), results.of(now, {})))
        except InputError as error:
            notice(str(error))
    rows = [
        (now.job.id, trials.title(now.job), trials.headline(now, result)) for now, result in found
    ]
    listing = Table(("Id", "Job", "State"), rows) if rows else Paragraph("There are no jobs yet.")
    emit_as(
        args.format, lambda: {"jobs": [trials.job_json(*each, {}) for each in found]}, [listing]
    )
    return 0


def _script(job: "Job", args: argparse.Namespace) -> int:
    from gammadoctor.jobs import arms, progress, results, scripts

    best = results.best_arm(job, results.of(progress.of(job), {}))
    arm = arms.chosen(job.arms, [args.arm])[0] if args.arm else best
    notice(f"The script repeats {arm.name}, seed {job.seeds[0]}.")
    emit([scripts.training_script(job, arm, job.seeds[0])], args.output)
    return 0

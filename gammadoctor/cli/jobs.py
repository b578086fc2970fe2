"""List and control training jobs.

  show ID      how it stands, and its result
  stop ID      save a checkpoint and end
  resume ID    carry on from the last checkpoints
  more ID      repeat a trial on twice as many fresh seeds
  script ID    the lines that make its fix permanent, or a whole training script
  fetch ID     bring its models back from its server
  remove ID    delete it, with its logs and checkpoints

The end of an ID is enough.
"""

import argparse
import contextlib
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gammadoctor.cli.console import ProgressLine, add_format, emit, emit_as, notice
from gammadoctor.model.errors import InputError

if TYPE_CHECKING:
    from gammadoctor.jobs.job import Job

_ACTIONS = ("list", "show", "stop", "resume", "more", "script", "fetch", "remove")
_OWN_ACTIONS = ("plan", "carry")  # A job starts these for itself.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", metavar="ACTION", nargs="?", default="list")
    parser.add_argument("id", metavar="ID", nargs="?")
    parser.add_argument("--wait", action="store_true", help="stay until it ends")
    parser.add_argument("--arm", help="for `script` (default: the best)")
    parser.add_argument("--output", metavar="FILE", type=Path, help="for `script`")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import control, courier, store

    if args.action not in (*_ACTIONS, *_OWN_ACTIONS):
        raise InputError(f"{args.action!r} is not an action; choose from {', '.join(_ACTIONS)}.")
    if args.action == "list":
        return _list(args)
    if args.id is None:
        raise InputError(f"`jobs {args.action}` needs a job's id; `gammadoctor jobs` lists them.")
    if args.action == "remove":
        said = control.remove(job_id := store.full_id(args.id))
        notice(f"Removed job {job_id}. {said}".strip())
        return 0
    job = store.load(args.id)
    match args.action:
        case "carry":
            courier.carry(job)
            return 0
        case "fetch":
            if not job.host:
                raise InputError(f"Job {job.id} ran here, so its models are in {job.folder}.")
            courier.fetch(job)
            notice(f"Its models are now in {job.folder}.")
            return 0
        case "show" if job.host and courier.seen(job)["problem"]:
            with contextlib.suppress(InputError):  # The result says so.
                control.reconnect(job)
        case "plan":
            from gammadoctor.trials.planner import plan
            from gammadoctor.trials.search.steering import steer

            (steer if job.search else plan)(job)
            return 0
        case "script":
            return _script(job, args)
        case "stop":
            control.stop(job)
        case "resume":
            for note in control.resume(job):
                notice(note)
        case "more":
            from gammadoctor.trials.launching import more_seeds

            job = more_seeds(job)
    return show(job.id, args)


def show(job_id: str, args: argparse.Namespace) -> int:
    """Print how the job stands, after waiting for it if asked to."""
    from gammadoctor.jobs import progress
    from gammadoctor.report import trial_words, trials
    from gammadoctor.trials import standing

    try:
        with ProgressLine() as line:
            while (now := progress.of_id(job_id)).active and args.wait:
                line.show(trial_words.state(now))
                time.sleep(0.2)
    except KeyboardInterrupt:
        notice(f"The job goes on; `gammadoctor jobs stop {job_id}` ends it.")
        raise
    watch = None
    if any(run.step or run.logs for run in now.runs):
        from gammadoctor.trials.watching import Watch

        watch = Watch()
    found = standing.of(job_id, watch)
    emit_as(args.format, lambda: trials.job_json(found), trials.of_job(found))
    state = found.progress.state
    return int(state in ("failed", "interrupted") or (args.wait and state != "finished"))


def _list(args: argparse.Namespace) -> int:
    from gammadoctor.jobs import store
    from gammadoctor.report import trial_words, trials
    from gammadoctor.report.outline import Paragraph, Table
    from gammadoctor.trials import standing

    found = []
    for job_id in store.ids():
        try:
            found.append(standing.of(job_id))
        except InputError as error:
            notice(str(error))
    rows = [
        (each.job.id, trial_words.title(each.job), trial_words.headline(each)) for each in found
    ]
    listing = Table(("Id", "Job", "State"), rows) if rows else Paragraph("There are no jobs yet.")
    emit_as(args.format, lambda: {"jobs": list(map(trials.job_json, found))}, [listing])
    return 0


def _script(job: "Job", args: argparse.Namespace) -> int:
    from gammadoctor.trials import arms, results, scripts, standing

    best = results.best_arm(job, standing.of(job.id).result)
    arm = arms.named(job.arms, [args.arm])[0] if args.arm else best
    if job.command:
        notice(
            f"These lines make {arm.name} permanent."
            if arm.code
            else f"{arm.name} changes nothing."
        )
    else:
        notice(f"The script repeats {arm.name}, seed {job.seeds[0]}.")
    emit([scripts.training_script(job, arm, job.seeds[0])], args.output)
    return 0

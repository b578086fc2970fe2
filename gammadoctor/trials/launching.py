"""The one way from a request to a job that is running."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace

from gammadoctor import typed
from gammadoctor.jobs import commands, control, store
from gammadoctor.jobs.job import BASELINE, Arm, Candidate, Job, Search
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import slurm, twin
from gammadoctor.trials import arms, built_in, catalogue, reproduction, specs
from gammadoctor.trials.request import DEFAULT_BUDGET, DEFAULT_SEEDS, MOST_RUNS, Request
from gammadoctor.trials.search import choosing, gammas

Prepare = Callable[[Job, Arm], Arm]  # Readies an arm for the job's trainer, or refuses it.


def launch(request: Request, on_wait: Callable[[], None] = lambda: None) -> Job:
    """Check that the request can be trained, store it as a job, and start that.

    Args:
        request: What to train.
        on_wait: Called now and then until the job starts. It may raise, and then none does.

    Raises:
        InputError: With one line that names the cause and the next step.
    """
    with store.created(_outline(request)) as job:
        if request.command:
            from gammadoctor.trials import own_command  # It imports Numba.

            job, prepare = own_command.planned(job, request, on_wait)
        else:
            job, prepare = built_in.planned(job, request), built_in.prepared
        is_open = request.search or (job.kind == "sweep" and not request.gammas)
        job = (_with_search if is_open else _with_arms)(job, request, prepare)
        job = job if request.command else built_in.placed(job, request.device)
        on_wait()
        control.start(job, specs.of)
    return job


def more_seeds(job: Job) -> Job:
    """Repeat the same arms and code on twice as many fresh seeds, as a trial of its own.

    Adding seeds to a trial until it succeeds would make false cures more common than stated.
    """
    if job.planning or len(job.arms) < 2:
        raise InputError(f"Job {job.id} has no arms to compare, so more seeds would show nothing.")
    first = max(job.seeds) + 1
    seeds = list(range(first, first + max(3, 2 * len(job.seeds))))
    with store.created(replace(job, seeds=seeds, search=None)) as again:
        for name in ("project", "code", "sent"):
            if (job.folder / name).exists():
                shutil.copytree(job.folder / name, again.folder / name, symlinks=True)
        if job.host:  # Its frozen code is there, and its project may be.
            own = twin.of(job.host, again.folder)
            own.push("^(worker|sent/)")
            own.assume_sent()
            own.copy_from(twin.of(job.host, job.folder), "project", "code")
        control.start(again, specs.of)
    return again


def usable(job: Job, offered: list[Arm], prepare: Prepare) -> tuple[list[Arm], list[str]]:
    """Keep the arms that the job's trainer can take, and say why each other was left out."""
    kept, notes = [], []
    for arm in offered:
        try:
            specs.require_fair(job, arm)
            kept.append(prepare(job, arm))
        except InputError as error:
            notes += [f"{arm.name} is left out. {error}"] if arm.name != arms.CONSERVATIVE else []
    return kept, notes


def _outline(request: Request) -> Job:
    """Check what does not depend on the trainer."""
    if request.kind not in DEFAULT_SEEDS:
        raise InputError(f"{request.kind!r} is not a kind of job; choose train, cure or sweep.")
    if bool(request.command) == bool(request.environment):
        raise InputError("Name either an environment, or your own command after --.")
    if request.least_gain is not None and not 0 <= request.least_gain < 1e300:
        raise InputError(f"--least-gain is {request.least_gain:g} but must be 0 or more.")
    if request.run and request.run.horizon is None:
        raise InputError(
            f"{request.run.run.name} is not a reinforcement-learning log; choose another run."
        )
    if request.search and request.kind != "cure":
        raise InputError("Only `cure` searches for a fix. A sweep with no gammas finds its own.")
    if request.budget is not None and not request.search:
        raise InputError("A budget is that of a search; add --search.")
    if request.kind == "sweep" and request.gammas:
        arms.for_gammas(request.gammas)
    catalogue.checked(request.changes)
    host, project_is_there = commands.where(request.host, request.project)
    seeds = DEFAULT_SEEDS[request.kind] if request.seeds is None else request.seeds
    first = typed.whole_number(request.first_seed, "The first seed", 0, 10**6)
    return Job(
        request.kind,
        Environment(""),
        settings={},
        arms=(),
        steps=0 if request.steps is None else typed.whole_number(request.steps, "Steps", 1, 10**12),
        seeds=list(range(first, first + typed.whole_number(seeds, "Seeds", 1, 200))),
        python="",
        cwd=os.getcwd(),
        host=host,
        project_is_there=project_is_there,
        cluster=request.cluster and slurm.checked(request.cluster),
        evaluation_episodes=request.evaluation_episodes,
        least_gain=request.least_gain,
        origin=reproduction.origin_of(request.run) if request.run else None,
    )


def _with_search(job: Job, request: Request, prepare: Prepare) -> Job:
    """Plan the first runs. The job's own process adds the rest."""
    notes = [*job.notes, *_of_unknown_settings(job)]
    if job.kind == "sweep":
        first = gammas.first(job.settings.get("gamma", catalogue.DEFAULTS["gamma"]))
        tried = [
            Candidate(prepare(job, arms.for_gamma(gamma)), job.seeds, why)
            for gamma, why in first.items()
        ]
        search = Search(gammas.MOST_GAMMAS * len(job.seeds), tried=tried)
        return replace(job, search=search, planning=True, notes=notes)
    runs = DEFAULT_BUDGET if request.budget is None else request.budget
    budget = typed.whole_number(runs, "The budget", 2, MOST_RUNS)
    is_chosen = request.fixes is not None or request.changes
    if is_chosen:
        offered = _with_arms(job, request, prepare).arms[1:]
    else:
        offered = arms.best(
            usable(job, arms.candidates(request.all_fixes, job.settings), prepare)[0]
        )
    base = Candidate(Arm(BASELINE), job.seeds[:1], "The others are measured against it.")
    return replace(
        job,
        search=Search(budget, [Arm(a.name, a.changes) for a in offered], [base]),
        seeds=[seed + choosing.SEEDS for seed in job.seeds],
        planning=True,
        notes=notes,
    )


def _of_unknown_settings(job: Job) -> Iterator[str]:
    if "gamma" not in job.settings:
        yield "The command's gamma is not known, so 0.99 is assumed; give it with --set gamma=G."
    if job.command and job.kind == "cure" and "learning_rate" not in job.settings:
        yield "Its learning_rate is not known, and is searched only if you give it with --set."


def _with_arms(job: Job, request: Request, prepare: Prepare) -> Job:
    offered, notes = arms.candidates(request.all_fixes, job.settings), list[str]()
    own = [Arm("custom", catalogue.checked(request.changes))] if request.changes else []
    if job.kind == "sweep":
        chosen = arms.for_gammas(request.gammas)
    elif request.fixes is None and not own:
        offered, notes = usable(job, offered, prepare)
        chosen = arms.best(offered, job.kind)
        if notes and not chosen:
            raise InputError(notes[0])
    else:
        chosen = [*arms.named(offered, request.fixes or ()), *own]
    if job.kind == "train":
        chosen = [arms.together(chosen)]
        if request.run and request.fixes is None and not chosen[0].changes:
            notes.append("Its diagnosis has no setting to change, so it is trained as it was.")
    for arm in chosen:
        specs.require_fair(job, arm)
    chosen = [prepare(job, arm) for arm in chosen]
    return replace(
        job,
        arms=arms.with_baseline(chosen) if job.kind == "cure" else chosen,
        planning=not chosen,
        notes=[*job.notes, *notes],
    )

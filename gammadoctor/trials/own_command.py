"""Plans a job for the user's own command, from a snapshot of its project and a rehearsal."""

import math
import re
import shutil
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from gammadoctor.dialects.translate import Reading
from gammadoctor.jobs import commands, projects
from gammadoctor.jobs.job import BASELINE, Arm, Command, Edit, Job, Way
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.model.settings import Settings, number
from gammadoctor.model.words import literal
from gammadoctor.runtime import interpreters
from gammadoctor.trials import (
    baseline,
    catalogue,
    delivery,
    devices,
    edits,
    rehearsal,
    reproduction,
)
from gammadoctor.trials.rehearsal import OnWait, Seen
from gammadoctor.trials.request import DEFAULT_STEPS, Request
from gammadoctor.worker.protocol import FINISHED


def planned(job: Job, request: Request, on_wait: OnWait) -> tuple[Job, Callable[[Job, Arm], Arm]]:
    """Fill in the command and its baseline. Also return what readies an arm for it."""
    command, python = commands.understood(
        request.command, request.project, request.python, job.host
    )
    interpreters.inspect(python, host=job.host).require(("python",))
    overrides = catalogue.checked(request.settings)
    marked = _placeholder_values(command, request, overrides)
    command = replace(
        command,
        base=Arm(BASELINE, edits=[Edit(Way.PLACEHOLDER, k, v) for k, v in marked.items()]),
        seed=delivery.of_extent(command, "seed", 0, None),
        device="cpu" if job.cluster or request.device == "cpu" else "",
    )
    project, notes = projects.take(
        command.project, job.folder, job.host, python, job.project_is_there
    )
    command = replace(command, project=project)
    job = replace(job, python=python, cwd=str(job.folder), command=command)
    seen = rehearsal.rehearse(job, command, on_wait)
    rehearsal.require_started(seen)
    seen = replace(seen, reading=_with_algorithm(seen.reading, request))
    job = replace(job, steps=job.steps or marked.get("steps", 0))
    if "settings" in seen.sighting:
        job = _of_sb3(job, command, seen, request)
    else:
        job = _of_another(job, command, seen, request, on_wait)
    assert job.command
    prepare = partial(delivery.delivered, reading=seen.reading)
    given = {k: v for k, v in overrides.items() if (k, v) != ("algo", job.settings["algo"])}
    base = prepare(job, Arm(BASELINE, given))
    base = replace(base, edits=[*job.command.base.edits, *base.edits], code="")
    settings = {**job.settings, **{k: v for k, v in marked.items() if k != "steps"}, **given}
    if "gamma" in given and "norm_gamma" in job.settings:
        settings["norm_gamma"] = given.get("norm_gamma", given["gamma"])
    notes += [*job.notes, *_departures(settings, [*given, *job.command.scheduled], request)]
    job = replace(job, command=replace(job.command, base=base), settings=settings, notes=notes)
    return _placed(job, seen, request.device), prepare


def _placeholder_values(
    command: Command, request: Request, overrides: Mapping[str, Any]
) -> dict[str, Any]:
    saved = baseline.known(request.run.settings) if request.run else {}
    values = {**saved, **({"gamma": request.gammas[0]} if request.gammas else {}), **overrides}
    if request.kind == "sweep":
        values.setdefault("gamma", catalogue.DEFAULTS["gamma"])
    values["steps"] = request.steps or _logged_steps(request) or DEFAULT_STEPS
    names = edits.placeholders(command) & {"steps", *catalogue.SETTINGS}
    for name in names - values.keys():
        raise InputError(f"{{{name}}} needs a value for the baseline; give --set {name}=VALUE.")
    return {name: values[name] for name in sorted(names)}


def _with_algorithm(reading: Reading | None, request: Request) -> Reading | None:
    """Name the algorithm, which a log that was ended before its first update cannot show."""
    if reading is None or reading.algorithm.name:
        return reading
    words = re.findall(r"[A-Za-z0-9]+", " ".join(map(str, request.command[1:])))
    names = [request.run.algorithm or "", *words] if request.run else words
    found = next(filter(None, map(catalogue.algorithm_named, names)), reading.algorithm)
    return replace(reading, algorithm=found)


def _of_sb3(job: Job, command: Command, seen: Seen, request: Request) -> Job:
    sighting, found = seen.sighting, seen.sighting["settings"]
    algorithm = catalogue.algorithm_named(found["algo"])
    if algorithm is None or "gamma" not in found:
        raise InputError(f"{found['algo']} learns no values, so none of the fixes applies to it.")
    is_counted = sighting["is_last"] or seen.status["state"] == FINISHED
    calls, may_not_end = (
        sighting["calls"] if is_counted else [],
        sighting["may_not_end"] and not is_counted,
    )
    steps, notes = job.steps or sum(calls) or may_not_end * _logged_steps(request), []
    if may_not_end and not steps:
        raise InputError("The script trains in a loop that may not end; give --steps.")
    if steps and not (is_counted or may_not_end):
        notes.append(
            f"Its calls of learn could not be counted beforehand, so it is cut off at {steps:,} "
            "steps, and later stages may not be reached. Leave out --steps to run it whole."
        )
    if sighting["trained_steps"]:
        notes.append(
            f"The script goes on from a saved model of {sighting['trained_steps']:,} steps."
        )
    command = replace(
        command,
        library="Stable-Baselines3",
        model=sighting.get("model", "where it is built"),
        variable=sighting["variable"],
        scheduled=sighting["scheduled"],
        fixed=sighting["fixed"],
        calls=len(calls),
        is_limited=bool(request.steps or may_not_end),
        stretch=steps / sum(calls) if sum(calls) else 1.0,
    )
    settings = {k: v for k, v in found.items() if k in algorithm.settings}
    return replace(
        job,
        command=command,
        environment=Environment(found.get("env", "")),
        settings={"algo": algorithm.name.lower(), **settings},
        steps=steps,
        notes=notes,
        origin=job.origin and reproduction.counted_from(job.origin, sighting["first_step"]),
    )


def _of_another(job: Job, command: Command, seen: Seen, request: Request, on_wait: OnWait) -> Job:
    reading, marks = seen.reading, edits.placeholders(command)
    wanted = {"seed", *request.settings, *request.changes, *(["steps"] if request.steps else [])}
    is_all_marked = wanted | ({"gamma"} if request.gammas else set()) <= marks
    is_listed = (request.changes or request.gammas) and not (request.run or request.search)
    if not (is_all_marked and is_listed):
        command = replace(command, options=rehearsal.options(job, command, seen, on_wait))
    seed = delivery.of_extent(command, "seed", 0, reading)
    steps = delivery.of_extent(command, "steps", job.steps, reading) if request.steps else []
    if request.steps and not steps:
        raise InputError(
            "The command has no flag, override or YAML key for its steps. Put {steps} where it "
            "takes them, or leave out --steps to train for as long as it does."
        )
    notes = [] if seed else ["The command takes no seed, so each run draws its own."]
    settings = {**(request.run.settings if request.run else {}), **_stated(reading)}
    environment = settings.get("env")
    return replace(
        job,
        command=replace(
            command,
            seed=seed,
            steps=steps,
            library=reading.dialect.name if reading else "",
        ),
        environment=Environment(str(environment.value) if environment else ""),
        settings={
            **baseline.known(settings),
            **delivery.present(command, reading, _stated(reading)),
            "algo": reading.algorithm.name.lower() if reading else "",
        },
        steps=job.steps or int(number(_stated(reading), "steps") or _logged_steps(request)),
        notes=notes,
    )


def _placed(job: Job, seen: Seen, device: str) -> Job:
    assert job.command

    inspect = partial(interpreters.inspect, job.python, True, job.host)
    if job.cluster:
        placement = devices.on_cluster(
            device, job.cluster, interpreters.inspect(job.python, host=job.host), job.command.sb3
        )
    elif device != "auto":
        placement = devices.place(device, (), False, inspect)
    else:
        own = seen.sighting.get("device")
        python = None if own == "cpu" or not (job.host or shutil.which("nvidia-smi")) else inspect()
        cards = devices.roomiest(python.devices, python) if python else ()
        placement = devices.Placement(cards or ("cpu",), "the command makes its own choice")
    forced = "" if device == "auto" else device
    return replace(
        job,
        command=replace(job.command, device=forced),
        devices=placement.devices,
        device_reason=placement.reason,
    )


def _departures(
    settings: Mapping[str, Any], excused: Container[str], request: Request
) -> list[str]:
    """Say where the command is no longer what made the user's run."""
    theirs = baseline.known(request.run.settings) if request.run else {}
    found = [
        f"{name} {literal(settings[name])} where the run had {literal(value)}"
        for name, value in theirs.items()
        if name not in excused
        and isinstance(value, int | float)
        and isinstance(settings.get(name), int | float)
        and not math.isclose(value, settings[name], rel_tol=1e-4)
    ]
    return [f"The command now has {', '.join(found)}."] if found else []


def _stated(reading: Reading | None) -> Settings:
    """Take what the log itself says. A file that lies near it may be of something else."""
    if reading is None:
        return {}
    return {k: v for k, v in reading.settings.items() if v.known and v.source not in reading.files}


def _logged_steps(request: Request) -> int:
    signals = (
        request.run.signals.values() if request.run and request.run.step_unit == "steps" else ()
    )
    return max((int(each.series.steps[-1]) for each in signals), default=0)

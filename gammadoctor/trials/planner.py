"""Finds a trial's candidate fixes when no log was given. It runs detached, beside the baseline."""

import time
from collections import Counter
from dataclasses import replace
from functools import partial

from gammadoctor.diagnosis.probe.survey import Survey
from gammadoctor.jobs import control, progress
from gammadoctor.jobs.job import Job
from gammadoctor.jobs.probing import running
from gammadoctor.jobs.probing.probe import Probe
from gammadoctor.jobs.progress import Progress
from gammadoctor.model.diagnosis import Fix
from gammadoctor.model.settings import ENTERED, Setting
from gammadoctor.trials import arms, built_in, delivery, launching, specs, watching
from gammadoctor.worker.protocol import QUEUED, RUNNING


def plan(job: Job) -> None:
    """Wait for the baseline, then add and start the fixes that its logs and a probe suggest."""
    probed = [] if job.command else _from_probe(job)
    while any(run.state in (QUEUED, RUNNING) for run in progress.of(job).runs):
        time.sleep(0.3)
    now = progress.of(job)
    if not all(run.over for run in now.runs):
        return
    diagnoses = list(watching.Watch().refresh(now).values())
    # The seeds may disagree: the cause that most of them show comes first.
    votes = Counter(each.cause for each in diagnoses)
    diagnoses.sort(key=lambda each: -votes[each.cause])
    fixes = [
        *(fix for each in diagnoses for fix in each.fixes[:1]),
        *probed[:1],
        *(fix for each in diagnoses for fix in each.fixes[1:]),
        *probed[1:],
    ]
    prepare = preparer(now)
    offered, left_out = launching.usable(job, arms.candidates(fixes, job.settings), prepare)
    notes = [*job.notes, *left_out]
    if not (found := arms.best(offered)):
        usual = Fix("normalise", "", "", {"norm_obs": True, "norm_reward": True})
        found, _ = launching.usable(job, arms.candidates([usual], job.settings), prepare)
        tried = "only general remedies were" if found else "nothing was"
        notes.append(f"No fault was found that a setting would mend, so {tried} tried.")
    job = replace(job, arms=arms.with_baseline(found), planning=False, notes=notes)
    control.extend(job, specs.of)


def preparer(now: Progress) -> launching.Prepare:
    """Return what readies an arm for a job whose first run has shown how its trainer logs."""
    if now.job.command is None:
        return built_in.prepared
    reading = None if now.job.command.sb3 else watching.reading_of(watching.logs_of(now.runs[0]))
    return partial(delivery.delivered, reading=reading)


def _from_probe(job: Job) -> list[Fix]:
    recording = running.record(
        Probe(job.environment, job.python, workers=1, thorough=False, host=job.host)
    )
    if not recording.played:
        return []
    episodes = recording.played[0]
    episodes = replace(
        episodes, rewards=episodes.rewards * job.settings.get("reward_multiplier", 1)
    )
    settings = {name: Setting(job.settings[name], ENTERED) for name in ("norm_reward",)}
    return list(
        Survey(replace(recording, played=[episodes]))
        .at(job.settings["gamma"], settings=settings)
        .fixes
    )

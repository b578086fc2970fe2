"""Finds a trial's candidate fixes when no log was given. It runs detached, beside the baseline."""

import os
import time
from collections import Counter
from dataclasses import replace

from gammadoctor.diagnosis.probe.survey import Survey
from gammadoctor.jobs import arms, control, probing, progress, store
from gammadoctor.jobs.store import Job
from gammadoctor.jobs.watching import Watch
from gammadoctor.model.diagnosis import Fix
from gammadoctor.model.settings import ENTERED, Setting
from gammadoctor.worker.protocol import QUEUED, RUNNING


def plan(job: Job) -> None:
    """Wait for the baseline, then add and start the fixes that its logs and a probe suggest."""
    probed = _from_probe(job)
    while any(run.state in (QUEUED, RUNNING) for run in progress.of(job).runs):
        time.sleep(0.3)
    if not all(run.over for run in progress.of(job).runs):
        return
    diagnoses = list(Watch(job).refresh().values())
    # The seeds may disagree: the cause that most of them show comes first.
    votes = Counter(each.cause for each in diagnoses)
    diagnoses.sort(key=lambda each: -votes[each.cause])
    fixes = [
        *(fix for each in diagnoses for fix in each.fixes[:1]),
        *probed[:1],
        *(fix for each in diagnoses for fix in each.fixes[1:]),
        *probed[1:],
    ]
    offered = arms.candidates(fixes, job.settings)
    notes = list(job.notes)
    if not (found := arms.chosen(offered, ())):
        usual = Fix("normalise", "", "", {"norm_obs": True, "norm_reward": True})
        found = arms.candidates([usual], job.settings)
        notes.append(
            "Neither the probe nor the baseline shows a fault, so only general remedies were tried."
        )
    with store.exclusively(job):
        if not (job.folder / "stop").exists():
            job = replace(job, arms=arms.with_baseline(found), planning=False, notes=notes)
            store.save(job)
            control.start_workers(job, planner=os.getpid())


def _from_probe(job: Job) -> list[Fix]:
    recording = probing.record(probing.Probe(job.environment, job.python, workers=1))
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

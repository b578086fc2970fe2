"""Helpers for tests that start real jobs."""

import time

from gammadoctor.jobs import progress

QUICK = [
    part
    for each in ("n_envs=2", "n_steps=64", "n_epochs=2", "net_arch=[16]")
    for part in ("--set", each)
]


def until(job_id, condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition(now := progress.of_id(job_id)):
        assert time.monotonic() < deadline, now
        time.sleep(0.1)
    return now

"""Helpers for tests that start real jobs."""

import json
import sys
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


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def of_command(cli, *options, command, status=0):
    """Run a job of this Python with these arguments, and return its JSON."""
    text = cli(*options, "--format", "json", "--", sys.executable, *command)
    assert cli.status == status, cli.err + text
    return json.loads(text)

"""Trials on a real Slurm. `.ci/slurm` starts one, and names it in GAMMADOCTOR_TEST_SLURM."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from gammadoctor.jobs import workers
from gammadoctor.worker import protocol
from tests.training.waiting import QUICK, contents, of_command, until

# Only ever a cluster that was started for the tests, never the one that the user works on.
CONF = os.environ.get("GAMMADOCTOR_TEST_SLURM")
pytestmark = [
    pytest.mark.trains,
    pytest.mark.skipif(not CONF, reason="needs the cluster of .ci/slurm"),
]


@pytest.fixture(autouse=True, scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", CONF)
        patch.setattr(workers, "_SQUEUE_SECONDS", 0.2)
        yield


def test_a_trial_runs_as_an_array(cli):
    options = ["--slurm", "--partition", "main", "--time-limit", "0:10:00", "--wait"]
    result = cli.json(
        "cure", "CartPole-v1", "--try", "gamma=0.9", *QUICK, "--steps", 256, "--seeds", 2, *options
    )
    assert [len(arm["returns"]) for arm in result["arms"]] == [2, 2]


def test_pre_emption_cancel_and_resume(cli):
    job = cli.json("train", "CartPole-v1", *QUICK, "--steps", "100M", "--slurm")["id"]
    now = until(job, lambda now: now.runs[0].step > 500)
    run, array = now.runs[0].folder, protocol.read_json(now.job.folder / "launch.json")["array"]

    def resumed(times):
        return lambda now: (
            now.state == "running" and (run / "console.log").read_text().count("Resuming") == times
        )

    subprocess.run(["scontrol", "requeue", array], check=True)  # What PreemptMode=REQUEUE does.
    until(job, lambda now: protocol.latest_checkpoint(run) and now.state == "queued")
    # Slurm holds a requeued task back for minutes, unless it is told otherwise.
    # Restarted at once, the task fails with "Job credential revoked".
    time.sleep(2)
    until(
        job,
        lambda now: (
            subprocess.run(
                ["scontrol", "update", f"job={array}", "StartTime=now"], capture_output=True
            )
            and resumed(1)(now)
        ),
    )
    assert cli.json("jobs", "stop", job)["state"] == "stopped"
    cli.json("jobs", "resume", job)
    until(job, resumed(2))
    # As an administrator might.
    subprocess.run(["scancel", f"--name=gammadoctor-{job}"], check=True)
    assert until(job, lambda now: not now.active).state == "interrupted"


def test_a_refusal_is_passed_on_and_leaves_no_job(cli):
    assert (
        "partition" in cli.refusal("train", "CartPole-v1", "--slurm", "--partition", "nope").lower()
    )
    assert cli.json("jobs")["jobs"] == []


def test_a_search_submits_each_candidate_as_it_is_chosen(cli, project):
    project("bandit")
    options = ("--search", "--budget", 3, "--set", "learning_rate=0.004", "--slurm", "--wait")
    command = ["bare.py", "{learning_rate}", "{seed}", 200, "logs"]
    job = of_command(cli, "cure", *options, command=command)
    assert (job["verdict"], len(job["search"]["tried"])) == ("improved", 3)
    assert len(list(Path(job["folder"]).glob("slurm-*.log"))) == 9


def test_a_users_script_is_stopped_and_resumed(cli, project):
    before = contents(folder := project("zones"))
    job = of_command(cli, "train", "--slurm", command=["train.py", "--steps", 10**8])["id"]
    run = until(job, lambda now: now.runs[0].step > 500).runs[0].folder
    step = cli.json("jobs", "stop", job)["runs"][0]["step"]
    cli.json("jobs", "resume", job)
    until(job, lambda now: now.runs[0].step > step + 500)
    assert f"Resuming from step {step:,}" in (run / "console.log").read_text()
    assert contents(folder) == before

"""Real detached jobs, through the command line."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import gammadoctor
from gammadoctor.folders import resource
from gammadoctor.jobs import progress
from gammadoctor.runtime import interpreters
from gammadoctor.worker import protocol, tickets
from tests.environments import FILE
from tests.training.waiting import QUICK, until

pytestmark = pytest.mark.trains
ENDLESS = ["train", "CartPole-v1", *QUICK, "--set", "normalize=true", "--steps", "100M"]


def weights(folder):
    from stable_baselines3.common.save_util import load_from_zip_file

    return {
        k: v.tolist()
        for k, v in load_from_zip_file(next(Path(folder).rglob("model.zip")))[1]["policy"].items()
    }


def test_a_trial_of_a_runs_fix(cli):
    run = resource("demo") / "cartpole-reward-x1000"
    result = cli.json(
        "cure",
        "CartPole-v1",
        "--from-run",
        run,
        *QUICK,
        "--steps",
        256,
        "--eval-episodes",
        2,
        "--wait",
    )
    assert [(arm["name"], arm["changes"]) for arm in result["arms"][:2]] == [
        ("baseline", {}),
        ("normalise_rewards", {"norm_reward": True}),
    ]
    assert all(len(arm["returns"]) == 3 and min(arm["returns"]) > 5000 for arm in result["arms"])
    assert result["verdict"] == "inconclusive"
    more = cli.json("jobs", "more", result["id"][-4:])
    assert (more["seeds"], len(cli.json("jobs")["jobs"])) == ([3, 4, 5, 6, 7, 8], 2)


def test_without_a_log_the_candidates_come_from_the_probe_and_the_baseline(cli):
    result = cli.json(
        "cure", "Pendulum-v1", *QUICK, "--steps", 256, "--seeds", 2, "--eval-episodes", 1, "--wait"
    )
    assert result["arms"][1]["changes"] == {"norm_reward": True}
    assert {run["state"] for run in result["runs"]} == {"finished"}


def test_a_sweep(cli):
    result = cli.json(
        "sweep",
        "CartPole-v1",
        "--gamma",
        0.9,
        "--gamma",
        0.99,
        *QUICK,
        "--steps",
        400,
        "--seeds",
        1,
        "--wait",
    )
    assert all(
        arm["explained_variance"] < 1 and arm["diverged_seeds"] == 0 for arm in result["arms"]
    )
    assert [
        each.settings["gamma"].value
        for each in gammadoctor.diagnose(Path(result["folder"], "runs"))
    ] == [0.9, 0.99]


@pytest.mark.parametrize(
    "remedies",
    [
        [],
        [
            "advantage_gamma=0.9",
            "value_warmup_steps=128",
            "ent_coef_final=0.1",
            f"potential={FILE}:height",
        ],
    ],
)
def test_the_exported_script_learns_the_very_same_weights(cli, tmp_path, remedies):
    """It is plain SB3, so this also shows that the worker's tuning changes nothing."""
    settings = [part for each in ("normalize=true", *remedies) for part in ("--set", each)]
    job = cli.json(
        "train", "Pendulum-v1", *QUICK, *settings, "--steps", 512, "--eval-episodes", 2, "--wait"
    )
    cli("jobs", "script", job["id"], "--output", tmp_path / "train.py")
    blocked = (
        "import runpy, sys; sys.modules['gammadoctor'] = None; runpy.run_path('train.py', "
        "run_name='__main__')"
    )
    said = subprocess.run(
        [sys.executable, "-c", blocked], cwd=tmp_path, capture_output=True, text=True
    )
    assert said.stdout.endswith(f"{job['arms'][0]['returns'][0]}\n"), said.stderr
    assert weights(tmp_path) == weights(job["folder"])
    assert ("PotentialShaping" in (tmp_path / "train.py").read_text("utf-8")) == bool(remedies)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_a_simulator_ends_with_a_worker_that_is_killed(cli, tmp_path):
    (tmp_path / "sim.py").write_text(
        "import subprocess, gymnasium\n"
        "def make():\n"
        "    subprocess.Popen(['sleep', '300'])\n"
        "    return gymnasium.make('CartPole-v1')\n"
    )
    job = cli.json("train", f"{tmp_path}/sim.py:make", *ENDLESS[2:])["id"]
    run = until(job, lambda now: now.runs[0].step).runs[0].folder
    worker = psutil.Process(protocol.read_json(run / "status.json")["pid"])
    simulators = [each for each in worker.children() if each.name() == "sleep"]
    worker.kill()
    alive = psutil.wait_procs(simulators, timeout=10)[1]
    assert simulators and all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_stop_resume_and_a_killed_worker(cli):
    job = cli.json(*ENDLESS)["id"]
    until(job, lambda now: now.runs[0].step > 500 and now.seconds_left)
    stopped = cli.json("jobs", "stop", job)
    run, step = Path(stopped["runs"][0]["folder"]), stopped["runs"][0]["step"]
    checkpoint = protocol.latest_checkpoint(run)
    assert stopped["state"] == "stopped" and (checkpoint / "vecnormalize.pkl").exists()
    cli.json("jobs", "resume", job)
    assert "still going" in cli.refusal("jobs", "resume", job)
    until(job, lambda now: now.runs[0].step > step + 500)
    psutil.Process(protocol.read_json(run / "status.json")["pid"]).kill()
    assert "killed" in until(job, lambda now: now.state == "interrupted").error
    assert protocol.latest_checkpoint(run) == checkpoint
    assert f"Resuming from step {step:,}" in (run / "console.log").read_text()
    assert len(gammadoctor.read(run)) == 1
    cli("jobs", "remove", job)
    assert not run.exists()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="limits the cores")
def test_jobs_wait_for_a_free_core(cli):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        first, second = cli.json(*ENDLESS)["id"], cli.json(*ENDLESS)["id"]
    finally:
        os.sched_setaffinity(0, cores)
    now = until(first, lambda now: now.runs[0].step > 2000)
    assert (progress.of_id(second).state, tickets.taken(now.job.folder.parent)) == ("queued", 2)
    cli.json("jobs", "stop", first)
    until(second, lambda now: now.state == "running")


@pytest.mark.parametrize(
    ("fault", "said"),
    [("nan", "NaN"), ("oom", "GPU ran out of memory"), ("raise", "the arm broke")],
)
def test_a_failure_shows_as_what_it_is(cli, fault, said):
    faulty = ["--env-kwarg", f"fault={fault}", "--env-kwarg", "at=150"]
    result = cli.json("train", f"{FILE}:Toy", *faulty, *QUICK, "--wait", status=1)
    assert result["state"] == "failed" and said in result["error"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_keeps_the_last_checkpoint(cli):
    job = cli.json(*ENDLESS)["id"]
    run = until(job, lambda now: now.runs[0].step > 0).runs[0].folder
    cli.json("jobs", "stop", job)
    checkpoint = protocol.latest_checkpoint(run)
    (run / "console.log").unlink()
    (run / "console.log").symlink_to("/dev/full")
    cli("jobs", "resume", job)
    assert "disk is full" in until(job, lambda now: now.state == "failed").error
    assert protocol.latest_checkpoint(run) == checkpoint
    (run / "console.log").unlink()


def test_what_cannot_run_is_refused_before_a_job_is_made(cli):
    if not interpreters.inspect(sys.executable, devices=True).devices:
        assert "no GPU" in cli.refusal("train", "CartPole-v1", "--device", "cuda")
    assert "doesn't exist" in cli.refusal("train", "Nope-v0")
    assert "holds 10 runs" in cli.refusal("cure", "CartPole-v1", "--from-run", resource("demo"))
    assert "two or more" in cli.refusal("sweep", "CartPole-v1", "--gamma", 0.9)
    assert cli.json("jobs")["jobs"] == []

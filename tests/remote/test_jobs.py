"""Probing and training on a server, through a real sshd."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import psutil
import pytest

from gammadoctor.jobs import progress
from gammadoctor.runtime import server as servers
from gammadoctor.runtime import twin
from gammadoctor.worker import protocol
from tests.probe.tasks import FILE
from tests.probe.test_commands import OWN_LOOP
from tests.training.waiting import QUICK, until

THERE = ["--host", "lab", "--python", sys.executable]
SCRIPT = """
from stable_baselines3 import A2C
A2C("MlpPolicy", open("task.txt").read()).learn(300).save("saved/model")
"""


def guests(server):
    return [e for e in server.folder.glob(".local/share/gammadoctor/guests/*") if e.name[0] != "."]


def answer(cli, *words, command):
    printed = cli(*words, "--format=json", "--", *command)
    assert cli.status == 0, cli.err + printed
    return json.loads(printed)


def couriers(job):
    return [
        e
        for e in psutil.process_iter(["cmdline"])
        if (e.info["cmdline"] or [])[-2:] == ["carry", job]
    ]


def test_its_pythons_are_listed_and_asked(server, cli):
    prefix = server.folder / "miniconda3/envs/rl"
    (prefix / "lib/python3.11/site-packages/stable_baselines3").mkdir(parents=True)
    (prefix / "bin").mkdir()
    (prefix / "bin/python").symlink_to(os.path.realpath(sys.executable))
    listed = cli.json("pythons", "--host", "lab")["pythons"]
    assert listed[0] == {"path": f"{prefix}/bin/python", "can_train": True}
    assert cli.json("pythons", "show", "--host", "lab")["path"] == listed[0]["path"]
    assert "not a Python on lab" in cli.refusal("probe", "CartPole-v1", *THERE[:3], "/nope")
    assert guests(server) == []


def test_a_probe_there_gives_what_it_does_here(server, cli, tmp_path):
    task = f"{shutil.copy(FILE, tmp_path)}:Tank", "--env-kwarg", "fault=keeps flow", "--workers", 1
    here, there = cli.json("probe", *task), cli.json("probe", *task, *THERE)
    assert there == here and guests(server) == []


@pytest.mark.parametrize("is_there", [False, True])
def test_a_command_is_probed_there(server, cli, tmp_path, is_there):
    (tmp_path / "train.py").write_text(OWN_LOOP)
    project = "ssh://lab" * is_there + str(tmp_path)
    found = answer(cli, "probe", *THERE, "--project", project, command=["python", "train.py"])
    assert found["cause"] == "observation_aliased" and not (tmp_path / "model.txt").exists()


def test_only_what_was_asked_for_is_taken_from_a_server(server, tmp_path, monkeypatch):
    own = twin.Twin("lab", tmp_path)
    for name in ("job.json", "runs/console.log"):
        Path(own.there, name).parent.mkdir(parents=True, exist_ok=True)
        Path(own.there, name).write_text("theirs")
    usual = own.server.asking
    monkeypatch.setattr(
        own.server, "asking", lambda asked, on_wait: usual(asked | {"wanted": ""}, on_wait)
    )
    own.pull(r"\.log$")
    assert [each.name for each in tmp_path.rglob("*.*")] == ["console.log"]


def test_a_refusal_leaves_no_job_on_either_side(server, cli, tmp_path):
    (tmp_path / "train.py").write_text("1 / 0")
    words = "train", *THERE, "--project", tmp_path, "--", "python", "train.py"
    assert "ZeroDivisionError" in cli.refusal(*words)
    assert "is not a folder" in cli.refusal(*words[:-4], "ssh://lab/nowhere", *words[-3:])
    (server.folder / ".local/share/gammadoctor/guests").rmdir()
    (server.folder / ".local/share/gammadoctor/guests").touch()
    assert "On lab: " in cli.refusal(*words)
    assert guests(server) == [] and cli.json("jobs")["jobs"] == []


@pytest.mark.trains
def test_a_job_outlasts_the_connection_and_this_computer(server, cli):
    job = cli.json("train", "CartPole-v1", *QUICK, "--steps", "100M", *THERE)["id"]
    until(job, lambda now: now.runs[0].step)
    server.is_away = True
    server.cut()
    now = until(job, lambda now: now.away)
    assert now.state == "running" and "goes on there" in now.notes[0]
    for each in couriers(job):
        each.kill()
    server.is_away = False
    step = (
        until(job, lambda later: later.runs[0].step > now.runs[0].step and not later.away)
        .runs[0]
        .step
    )

    stopped = cli.json("jobs", "stop", job)
    run = Path(stopped["runs"][0]["folder"])
    assert stopped["state"] == "stopped" and not protocol.latest_checkpoint(run)
    cli("jobs", "fetch", job)
    assert (protocol.latest_checkpoint(run) / "model.zip").exists()
    cli.json("jobs", "resume", job)
    until(
        job, lambda now: "Resuming" in (run / "console.log").read_text() and now.runs[0].step > step
    )

    psutil.Process(protocol.read_status(run)["pid"]).kill()
    assert "killed" in until(job, lambda now: now.state == "interrupted").error
    server.is_away = True
    server.cut()
    cli("jobs", "remove", job)
    assert "next used" in cli.err and guests(server) and not run.exists()
    server.is_away = False
    servers.named.cache_clear()
    cli.json("pythons", "show", sys.executable, "--host", "lab")
    assert guests(server) == []


@pytest.mark.trains
def test_a_trial_of_a_project_that_is_there(server, cli):
    (project := server.folder / "my project").mkdir()
    (project / "train.py").write_text(SCRIPT)
    (project / "task.txt").write_text("CartPole-v1")
    options = "--project", "ssh://lab/~/my project", "--python", sys.executable, "--seeds=1"
    job = answer(cli, "cure", *options, "--try=gamma=0.9", "--wait", command=["train.py"])
    assert (job["host"], job["project"]) == ("lab", str(project))
    assert [len(arm["returns"]) for arm in job["arms"]] == [1, 1]
    cli("jobs", "fetch", job["id"])
    assert len(list(Path(job["folder"]).glob("files/**/saved/model.zip"))) == 2
    assert sorted(each.name for each in project.iterdir()) == ["task.txt", "train.py"]
    shutil.rmtree(guests(server)[0])
    assert "no longer on lab" in cli.refusal("jobs", "fetch", job["id"])
    deadline = time.monotonic() + 20
    while couriers(job["id"]):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_another_trainer_is_scored_by_its_logs_and_tried_again(server, cli, tmp_path):
    project = shutil.copytree(
        Path(__file__).parents[1] / "training/projects/bandit", tmp_path / "p"
    )
    options = *THERE, "--project", project, "--try=learning_rate=0.05", "--wait"
    job = answer(cli, "cure", *options, command=["python", "from_yaml.py"])
    assert job["verdict"] == "improved" and "In config.yaml" in job["arms"][1]["code"]
    shutil.rmtree(project)
    assert cli.json("jobs", "more", job["id"], "--wait")["verdict"] == "improved"


@pytest.mark.trains
def test_a_search_is_steered_from_here(server, cli, tmp_path):
    task = f"{shutil.copy(FILE, tmp_path)}:Sides"
    options = "--search", "--budget", 3, "--seeds", 1, "--steps", 256, "--eval-episodes", 2
    job = cli.json("cure", task, *QUICK, *options, *THERE, "--wait")
    assert len(job["search"]["tried"]) >= 3 and job["env"] == task
    assert all(each["steps"] for each in job["search"]["tried"])


@pytest.mark.trains
@pytest.mark.skipif("GAMMADOCTOR_TEST_SLURM" not in os.environ, reason="needs .ci/slurm")
def test_it_is_submitted_to_the_servers_slurm(server, cli):
    words = "train", "CartPole-v1", *QUICK, "--steps", 128, "--eval-episodes", 1, *THERE, "--slurm"
    assert "Slurm refused" in cli.refusal(*words, "--partition", "none")
    job = cli.json(*words, "--wait")
    assert progress.of_id(job["id"]).runs[0].returns
    assert (Path(job["folder"]) / "slurm-0.log").exists()

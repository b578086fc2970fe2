"""Real searches, through the command line."""

import psutil
import pytest

from gammadoctor.runtime import processes
from gammadoctor.worker import protocol
from tests.environments import FILE
from tests.training.waiting import QUICK, contents, of_command, until

SEARCH = ("cure", "--search")
ONLY_THE_RATE = ["bare.py", "{learning_rate}", "{seed}", 200, "logs"]


def test_a_fix_is_found_within_the_budget_and_confirmed_on_fresh_seeds(cli, project):
    before = contents(folder := project("bandit"))
    job = of_command(cli, *SEARCH, "--budget", 8, "--wait", command=["flags.py", "--lr=0.004"])
    assert "at most the length of 8 runs" in cli.err
    tried, (_, winner) = job["search"]["tried"], job["arms"]
    assert (job["verdict"], list(winner["changes"])) == ("improved", ["learning_rate"])
    assert winner["code"] == f"python flags.py --lr={winner['changes']['learning_rate']}"
    assert job["search"]["steps_used"] == sum(each["steps"] for each in tried) <= 8 * 200
    assert {seed for each in tried for seed in each["seeds"]}.isdisjoint(job["seeds"])
    # This script ignores its gamma, and logs its return after normalising it.
    untested = {
        name for e in tried if e["result"] == "could not be tested" for name in e["changes"]
    }
    assert "gamma" in untested and contents(folder) == before
    assert cli.json("jobs", "more", job["id"], "--wait")["verdict"] == "improved"


def test_it_says_so_when_nothing_helps(cli, project):
    project("bandit")
    options = ("--set", "learning_rate=0.4", "--wait")
    job = of_command(cli, *SEARCH, *options, command=ONLY_THE_RATE)
    assert job["summary"].startswith("Nothing helped: of 2 changes")
    assert (job["state"], job["verdict"], len(job["arms"])) == ("finished", "inconclusive", 1)
    assert "diverged" in cli("jobs", "show", job["id"])


def test_a_loser_is_stopped_early_and_the_search_outlives_a_stop_and_a_power_cut(cli, project):
    folder = project("bandit")
    script = (folder / "bare.py").read_text().rstrip().removesuffix(")")
    (folder / "bare.py").write_text(f"{script}, pause=0.03)\n")
    options = ("--set", "learning_rate=0.004", "--budget", 4)
    job = of_command(cli, *SEARCH, *options, command=ONLY_THE_RATE)["id"]
    until(job, lambda now: now.runs[0].step)
    assert cli.json("jobs", "stop", job)["state"] == "stopped"
    assert "still searching" in cli.refusal("jobs", "script", job)
    cli.json("jobs", "resume", job)
    now = until(job, lambda now: now.runs[-1].step and len(now.runs) > 1)
    assert "which is learning_rate" in cli("jobs", "show", job)
    launched = protocol.read_json(now.job.folder / "launch.json")
    for pid in filter(psutil.pid_exists, [launched["planner"], *launched["lanes"]]):
        processes.kill(psutil.Process(pid))
    assert until(job, lambda now: not now.active).state == "interrupted"
    cli.json("jobs", "resume", job)
    now = until(job, lambda now: not now.job.planning)
    assert now.job.arms[1].changes["learning_rate"] > 0.004
    (loser,) = (each for each in now.job.tried if each.idea == "smaller updates")
    assert loser.showed == "stopped early" and loser.steps < 200


def test_a_baseline_that_fails_fails_the_search(cli, project):
    folder = project("bandit")
    (folder / "flags.py").write_text(f"{(folder / 'flags.py').read_text()}assert args.seed != 7\n")
    job = of_command(cli, *SEARCH, "--seed", 7, "--wait", command=["flags.py"], status=1)
    assert job["state"] == "failed" and "AssertionError" in job["error"]


def test_what_is_refused(cli):
    assert "add --search" in cli.refusal("cure", "CartPole-v1", "--budget", 5)
    assert "2 to 200" in cli.refusal(*SEARCH, "CartPole-v1", "--budget", 1)


@pytest.mark.trains
def test_a_sweep_chooses_its_gammas_and_finds_that_patience_pays(cli):
    task = (f"{FILE}:Patience", "--env-kwarg=length=4", "--env-kwarg=pay=0", "--env-kwarg=prize=8")
    settings = ("--set", "gamma=0.1", "--set", "learning_rate=0.02", "--set", "gae_lambda=1")
    job = cli.json("sweep", *task, *QUICK, *settings, "--steps", 1500, "--seeds", 1, "--wait")
    assert job["arms"][0]["changes"]["gamma"] == 0.1 and len(job["arms"]) > 4
    low, high = job["gamma_range"]
    assert 0.1 < low <= job["recommended_gamma"] <= high
    assert job["summary"].startswith(f"Use γ {job['recommended_gamma']}")


@pytest.mark.trains
def test_a_search_with_the_built_in_trainer_raises_a_gamma_that_is_too_low(cli):
    task = (f"{FILE}:Patience", "--env-kwarg=length=4", "--env-kwarg=pay=0", "--env-kwarg=prize=8")
    settings = ("--set", "gamma=0.1", "--set", "learning_rate=0.02")
    job = cli.json(*SEARCH, *task, *QUICK, *settings, "--steps", 1500, "--budget", 5, "--wait")
    assert job["verdict"] == "improved" and job["arms"][1]["changes"]["gamma"] > 0.5

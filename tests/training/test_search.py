"""Real searches, through the command line."""

from dataclasses import replace

import psutil
import pytest

import gammadoctor
from gammadoctor.folders import resource
from gammadoctor.model.diagnosis import Trial
from gammadoctor.report import outline, phrases, text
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
    assert job["summary"].startswith("Nothing helped: none of the 2 changes")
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
    assert job["summary"].startswith(f"γ {job['recommended_gamma']} looks best, though")


@pytest.mark.trains
def test_a_search_with_the_built_in_trainer_raises_a_gamma_that_is_too_low(cli):
    task = (f"{FILE}:Patience", "--env-kwarg=length=4", "--env-kwarg=pay=0", "--env-kwarg=prize=8")
    settings = ("--set", "gamma=0.1", "--set", "learning_rate=0.02")
    job = cli.json(*SEARCH, *task, *QUICK, *settings, "--steps", 1500, "--budget", 5, "--wait")
    assert job["verdict"] == "improved" and job["arms"][1]["changes"]["gamma"] > 0.5


def test_a_fix_is_not_credited_with_what_other_changes_gained():
    run = gammadoctor.diagnose(resource("demo") / "pendulum-raw-rewards")[0]
    both = {"norm_reward": True, "gamma": 0.9}
    run = replace(run, trials=(Trial("job", "Improved.", both, ((both, "improved"),)),))
    assert phrases.trial_of_the_fix(run)[0] == "In a trial of other changes: Improved."
    assert "(proven)" not in text.render(outline.of_diagnosis(run))


def table_trainer(folder, level):
    """Write a trainer that logs only a table, whose return ends at this expression."""
    (folder / "table.py").write_text(
        "import argparse, random\n"
        "parser = argparse.ArgumentParser()\n"
        "parser.add_argument('--gamma', type=float, default=0.9)\n"
        "parser.add_argument('--seed', type=int)\n"
        "args = parser.parse_args(); gamma = args.gamma; random.seed(args.seed)\n"
        "rows = ['time/total_timesteps,rollout/ep_rew_mean']\n"
        f"level = ({level}) + gamma\n"
        "rows += [f'{n},{n / 20 * level + random.random()}' for n in range(1, 21)]\n"
        "open('progress.csv', 'w').write('\\n'.join(rows) + '\\n')\n"
    )
    return ["table.py"]


def test_a_sweep_begins_at_a_flags_default_and_passes_over_a_gamma_that_crashes(cli, project):
    command = table_trainer(project("bandit"), "100 * (gamma > 0.95) / (gamma < 0.995)")
    job = of_command(cli, "sweep", "--wait", command=command)
    assert job["arms"][0]["changes"]["gamma"] == 0.9 and 0.95 < job["recommended_gamma"] < 0.995
    crashed = next(each for each in job["search"]["tried"] if each["changes"]["gamma"] == 0.999)
    assert "ZeroDivisionError" in crashed["remark"] and job["search"]["tried"][0]["steps"] == 60


def test_a_sweep_whose_gamma_never_reaches_the_script_is_an_error(cli, project):
    project("bandit")
    command = ["flags.py", "--gamma={gamma}"]
    job = of_command(cli, "sweep", "--seeds", 1, "--wait", command=command, status=1)
    assert job["error"].startswith("Nothing could be tested") and job["recommended_gamma"] is None

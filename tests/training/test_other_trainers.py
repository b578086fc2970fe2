"""Real jobs of trainers that are told by flags, overrides, a YAML file or placeholders."""

import subprocess
import sys

import pytest

import gammadoctor
from tests.training.waiting import contents, of_command, until

FASTER = ("cure", "--try", "learning_rate=0.05", "--wait")


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (["flags.py", "--lr", "0.002"], "flags.py --lr 0.05"),
        (["from_yaml.py"], "# In config.yaml, line 3:\n  learning_rate: 0.05  # slow"),
        (["with_hydra.py"], "with_hydra.py agent.learning_rate=0.05"),
    ],
)
def test_a_change_reaches_the_trainer_and_is_given_back_to_keep(cli, project, command, code):
    if "hydra" in command[0]:
        pytest.importorskip("hydra")
    before = contents(folder := project("bandit"))
    job = of_command(cli, *FASTER, command=command)
    assert job["verdict"] == "improved" and job["arms"][1]["code"].endswith(code)
    assert job["settings"]["learning_rate"] == (0.002 if "--lr" in command else 0.001)
    assert len(set(job["arms"][0]["returns"])) == 3
    assert contents(folder) == before


def test_placeholders_and_more_seeds_on_the_same_code(cli, project):
    folder = project("bandit")
    command = ["bare.py", "{learning_rate}", "{seed}", "{steps}", "{logdir}"]
    assert "--set learning_rate" in cli.refusal(*FASTER, "--", sys.executable, *command)
    job = of_command(cli, *FASTER, "--set", "learning_rate=0.5", "--steps", 20, command=command)
    assert job["verdict"] == "worse" and {run["step"] for run in job["runs"]} == {20}
    (folder / "learner.py").unlink()
    assert cli.json("jobs", "more", job["id"], "--wait")["verdict"] == "worse"


@pytest.mark.parametrize(
    ("change", "said"),
    [("gamma=0.9", "gamma did not reach"), ("norm_reward=true", "on another scale")],
)
def test_a_change_that_does_nothing_or_rescales_the_return_is_an_error(cli, project, change, said):
    project("bandit")
    job = of_command(cli, "cure", "--try", change, "--wait", command=["flags.py"], status=1)
    assert (job["state"], job["verdict"]) == ("failed", None) and said in job["error"]


def test_gamma_goes_to_a_discount_flag_though_the_log_looks_like_cleanrls(cli, project):
    folder = project("bandit")
    for name, old, new in (
        ("learner.py", "episode_return", "charts/episodic_return"),
        ("learner.py", "value_loss", "losses/value_loss"),
        ("flags.py", "args = ", 'parser.add_argument("--discount")\nargs = '),
    ):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    job = of_command(cli, "cure", "--try", "gamma=0.5", command=["flags.py"])
    assert job["arms"][1]["code"].endswith("flags.py --discount=0.5")


def test_seeds_that_are_copies_are_an_error(cli, project):
    project("bandit")
    command = ["bare.py", "{learning_rate}", 7, 50, "logs"]
    job = of_command(cli, *FASTER, "--set", "learning_rate=0.01", command=command, status=1)
    assert "seed did not reach" in job["error"]


def test_a_fix_that_ends_all_divergence_is_improved(cli, project):
    project("bandit")
    job = of_command(cli, *FASTER, command=["flags.py", "--lr=2"])
    assert (job["verdict"], job["arms"][0]["diverged_seeds"]) == ("improved", 3)


@pytest.mark.parametrize(("rate", "reproduces"), [(0.001, True), (0.02, False)])
def test_nothing_is_proven_unless_the_baseline_reproduces_the_run(project, rate, reproduces):
    project("bandit")
    subprocess.run([sys.executable, "flags.py", f"--lr={rate}", "--seed=9"], check=True)
    request = gammadoctor.Request(
        command=[sys.executable, "flags.py"],
        run=gammadoctor.diagnose("logs")[0],
        changes={"learning_rate": 0.05},
    )
    job = gammadoctor.job(gammadoctor.launch(request), wait=True)
    assert (job["reproduces"], job["verdict"] == "improved") == (reproduces, reproduces)
    assert job["summary"].startswith(
        "Improved" if reproduces else "The baseline does not reproduce"
    )
    assert bool(gammadoctor.diagnose("logs")[0].trials[0].proven) == reproduces


def test_it_starts_again_after_a_stop_and_says_so(cli, project):
    project("bandit")
    job = of_command(cli, "train", "--steps", 150, command=["flags.py", "--pause", 0.02])["id"]
    until(job, lambda now: now.runs[0].step > 5)
    assert cli.json("jobs", "stop", job)["state"] == "stopped"
    done = cli.json("jobs", "resume", job, "--wait")
    assert "started again" in done["notices"][-1]["message"] and done["runs"][0]["step"] == 150


@pytest.mark.parametrize(
    ("options", "command", "said"),
    [
        (["--try", "tau=0.1"], ["flags.py"], "no flag, override or YAML key for tau"),
        (["--try", "reward_multiplier=2"], ["flags.py"], "would change the return"),
        (["--steps", 50], ["from_yaml.py"], "Put {steps}"),
        ([], ["flags.py", "--nope"], "unrecognized arguments: --nope"),
        ([], ["missing.py"], "missing.py"),
        ([], ["-c", "pass"], "nothing to score"),
        ([], ["flags.py", "|", "tee"], "without a shell"),
        (["CartPole-v1"], ["flags.py"], "either"),
    ],
)
def test_what_cannot_be_tried_is_refused_and_leaves_no_job(
    cli, project, home, options, command, said
):
    project("bandit")
    assert said in cli.refusal("cure", *options, "--", sys.executable, *command)
    assert not list(home.glob("jobs/2*"))

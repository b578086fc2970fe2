"""Real jobs of unedited Stable-Baselines3 scripts."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import gammadoctor
from gammadoctor.worker import protocol
from tests.environments import FILE
from tests.training.waiting import contents, of_command, until

pytestmark = pytest.mark.trains


def log_of(job, number=0):
    (run,) = gammadoctor.read(job["runs"][number]["folder"])
    return run


def console_of(job):
    return Path(job["runs"][0]["folder"], "console.log").read_text()


def script(folder, text):
    head = "import gymnasium as gym\nfrom stable_baselines3 import *\nfrom zone_env import Zones\n"
    (folder / "own.py").write_text(head + text)
    return ["own.py"]


def test_a_trial_from_the_users_run_is_improved_and_leaves_the_project_alone(cli, project):
    folder = project("zones")
    subprocess.run(
        [sys.executable, "train.py", "--zones=3", "--seed=9"], check=True, capture_output=True
    )
    before = contents(folder)
    options = ("cure", "--from-run", "runs/PPO_1", "--try", "learning_rate=0.02")
    job = of_command(cli, *options, command=["train.py", "--zones", 3])
    (folder / "zone_env.py").write_text("raise SystemExit('edited after the launch')")
    job = cli.json("jobs", "show", job["id"], "--wait")
    assert (job["verdict"], job["reproduces"], job["steps"]) == ("improved", True, 1024)
    assert job["arms"][0]["mean"] < 4.5 and job["arms"][1]["mean"] > 9
    assert "schedule of learning_rate (train.py, line 27)" in job["arms"][1]["code"]
    rates = log_of(job, 3).scalars["train/learning_rate"].values
    assert rates[0] == pytest.approx(0.02, rel=0.05) and rates[-1] == pytest.approx(0.01, rel=0.1)
    assert "train/grad_norm" in log_of(job).scalars
    edited = folder / "zone_env.py"
    assert contents(folder) == {**before, edited: edited.read_bytes()}
    (run,) = cli.json("diagnose", "runs/PPO_1")["runs"]
    assert run["trials"][0]["proven"] == {"learning_rate": 0.02}


def test_a_harmful_change_is_worse_over_several_calls_of_learn(cli, project):
    project("zones")
    command = ["train.py", "--rate", 0.02, "--calls", 4, "--steps", 100_000]
    job = of_command(
        cli, "cure", "--try", "ent_coef=10", "--steps", 1024, "--wait", command=command
    )
    assert job["verdict"] == "worse" and {run["step"] for run in job["runs"]} == {1024}
    steps = log_of(job).scalars["rollout/ep_rew_mean"].steps
    assert steps.tolist() == list(range(64, 1025, 64))


def test_every_remedy_applies_across_processes_and_absolute_paths_are_redirected(
    cli, project, tmp_path
):
    project("zones")
    (tmp_path / "store/old").mkdir(parents=True)
    for name in ("best.zip", "policy.pt", "old/kept"):
        (tmp_path / "store" / name).write_text("mine")
    before = contents(tmp_path)
    changes = (
        "normalize=true advantage_gamma=0.3 value_warmup_steps=64 ent_coef_final=0.01 n_steps=64 "
        f"reward_multiplier=100 potential={FILE}:height learning_rate=0.02 net_arch=[24]"
    )
    options = [part for each in changes.split() for part in ("--set", each)]
    command = [
        "train.py",
        "--zones",
        3,
        "--steps",
        2048,
        "--processes",
        "--elsewhere",
        tmp_path / "store",
    ]
    job = of_command(cli, "train", *options, "--wait", command=command)
    log = log_of(job)
    assert 8 < job["arms"][0]["mean"] <= 10 and job["notices"] == []
    assert {"train/long_head_fit", "train/entropy_coefficient"} <= log.scalars.keys()
    assert log.scalars["eval/mean_reward"].values[-1] == 10
    assert "It answers [0, 1, 2]" in console_of(job)
    assert contents(tmp_path) == before


def test_a_models_own_evaluation_gets_the_added_normaliser(cli, project):
    own = (
        "model = PPO('MlpPolicy', 'Pendulum-v1', n_steps=64, n_epochs=1).learn(256)\n"
        "raw = model.get_env().reset() * 0 + 5\n"
        "seen = model.get_vec_normalize_env().normalize_obs(raw)\n"
        "act = lambda actor, given: actor.predict(given, deterministic=True)[0]\n"
        "print('same', act(model, raw) == act(model.policy, seen))\n"
    )
    job = of_command(
        cli, "train", "--set", "norm_obs=true", "--wait", command=script(project("zones"), own)
    )
    assert "same [[ True]]" in console_of(job)


@pytest.mark.parametrize(
    "envs",
    [
        "VecMonitor(VecNormalize(DummyVecEnv([lambda: gym.make('MountainCar-v0')])))",
        "DummyVecEnv([lambda: gym.wrappers.NormalizeReward(gym.make('MountainCar-v0'))])",
    ],
)
def test_the_score_is_raw_wherever_the_script_normalises(cli, project, envs):
    own = f"from stable_baselines3.common.vec_env import *\nA2C('MlpPolicy', {envs}).learn(400)"
    job = of_command(cli, "train", "--wait", command=script(project("zones"), own))
    assert job["arms"][0]["returns"] == [-200]


def test_a_loaded_contrib_model_takes_the_changes(cli, project):
    contrib, folder = pytest.importorskip("sb3_contrib"), project("zones")
    contrib.QRDQN("MlpPolicy", "CartPole-v1", buffer_size=500).save(folder / "start")
    own = "from sb3_contrib import QRDQN\nQRDQN.load('start', gym.make('CartPole-v1')).learn(300)"
    options = ("--set", "gamma=0.9", "--set", "learning_rate=0.002", "--wait")
    job = of_command(cli, "train", *options, command=script(folder, own))
    assert job["settings"]["algo"] == "qrdqn"
    assert log_of(job).scalars["train/learning_rate"].values[-1] == pytest.approx(0.002)
    assert "no setting n_epochs" in cli.refusal(
        "cure", "--try", "n_epochs=2", "--", sys.executable, "own.py"
    )


def test_a_change_that_the_script_undoes_is_an_error(cli, project):
    own = "model = A2C('MlpPolicy', Zones(2))\nmodel.gamma = 0.5\nmodel.learn(50)"
    options = ("cure", "--try", "gamma=0.9", "--seeds", 1, "--wait")
    job = of_command(cli, *options, command=script(project("zones"), own), status=1)
    assert job["verdict"] is None and "gamma = 0.9 did not reach the run" in job["error"]


def test_a_script_that_fails_after_its_training_counts_and_a_nan_diverges(cli, project):
    own = (
        "env = gym.wrappers.TransformReward(Zones(2), lambda reward: 1e30)\n"
        "A2C('MlpPolicy', env).learn(50)\ninput('Watch it play?')"
    )
    options = ("cure", "--try", "norm_reward=true", "--seeds", 1, "--wait")
    job = of_command(cli, *options, command=script(project("zones"), own))
    assert [run["state"] for run in job["runs"]] == ["diverged", "finished"]
    assert "EOFError" in json.dumps(job["notices"])


def test_a_crash_before_a_later_stage_is_a_failure(cli, project):
    own = "model = A2C('MlpPolicy', Zones(2)).learn(50)\nopen('missing')\nmodel.learn(500)"
    job = of_command(cli, "train", "--wait", command=script(project("zones"), own), status=1)
    assert job["steps"] is None and "FileNotFoundError" in job["error"]


def test_a_rate_that_the_scripts_own_optimiser_ignores_is_an_error(cli, project):
    own = (
        "model = A2C('MlpPolicy', Zones(2))\nmodel.policy.optimizer.param_groups[0]['lr'] = 1e-3\n"
        "model._update_learning_rate = lambda _: None\nmodel.learn(50)"
    )
    options = ("train", "--set", "learning_rate=0.01", "--wait")
    job = of_command(cli, *options, command=script(project("zones"), own), status=1)
    assert "optimiser has its own" in job["error"]


def test_only_callbacks_that_leave_the_task_alone_can_be_resumed():
    from stable_baselines3.common.callbacks import BaseCallback, EveryNTimesteps

    from gammadoctor.worker.command.sb3 import resuming

    class Counting(BaseCallback):
        def _on_step(self):
            return self.n_calls < 100

    class Curriculum(BaseCallback):
        def _on_step(self):
            self.training_env.set_attr("gravity", 2)

    assert resuming.is_possible(None, [EveryNTimesteps(5, Counting())])
    assert not resuming.is_possible(None, [EveryNTimesteps(5, Curriculum())])


@pytest.mark.parametrize("calls", [1, 2])
def test_a_stopped_script_resumes_or_says_that_it_starts_again(cli, project, calls):
    project("zones")
    job = of_command(cli, "train", command=["train.py", "--steps", 10**8, "--calls", calls])
    until(job["id"], lambda now: now.runs[0].step > 1000)
    step = cli.json("jobs", "stop", job["id"])["runs"][0]["step"]
    cli.json("jobs", "resume", job["id"])
    assert ("starts again" in cli.err) == (calls == 2)
    now = until(job["id"], lambda now: now.runs[0].step > step + 500)
    assert (f"Resuming from step {step:,}" in console_of(job)) == (calls == 1)
    assert np.all(np.diff(np.loadtxt(now.runs[0].folder / "episodes.txt")[:, 0]) >= 0)
    assert len(gammadoctor.read(now.runs[0].folder)) == 1
    lane = psutil.Process(protocol.read_status(now.runs[0].folder)["pid"])
    children = lane.children(recursive=True)
    lane.kill()
    until(job["id"], lambda _: not any(c.is_running() and c.status() != "zombie" for c in children))

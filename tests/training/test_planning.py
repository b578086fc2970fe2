"""What is trained, and where, without training it."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

import gammadoctor
from gammadoctor.folders import resource
from gammadoctor.jobs import control, courier, progress, store
from gammadoctor.jobs.job import Arm, Job
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.report import trial_words
from gammadoctor.runtime.interpreters import Interpreter
from gammadoctor.trials import arms, baseline, catalogue, devices, specs, standing
from gammadoctor.worker import protocol
from tests.dialects.test_libraries import LIBRARIES

GPUS, NO_GPU = Interpreter("", {}, {"cuda:0": "A", "cuda:1": "B"}), Interpreter("", {}, {})


def stored(*statuses, change=None, **launch):
    """A trial whose runs have these statuses, with no worker."""
    job = Job(
        "cure",
        Environment("E"),
        catalogue.complete({}),
        arms.with_baseline([Arm("fix", change or {"gamma": 0.9})]),
        100,
        [0, 1, 2],
        sys.executable,
    )
    with store.created(job) as job:
        store.save(job, specs.of)
    for (*_, run), status in zip(job.runs(), statuses, strict=False):
        protocol.write_json(run / "status.json", status)
    protocol.write_json(
        job.folder / "launch.json",
        {"host": socket.gethostname(), "time": job.created} | launch,
    )
    return job


def test_a_runs_settings_become_the_baseline_and_its_fix_an_arm():
    (diagnosis,) = gammadoctor.diagnose(resource("demo") / "cartpole-reward-x1000")
    found = baseline.recovered(diagnosis)
    assert (found.env, found.steps, found.notes) == ("CartPole-v1", 120_000, [])
    assert (
        found.settings.items()
        >= {"reward_multiplier": 1000, "n_envs": 8, "n_steps": 256, "norm_reward": False}.items()
    )
    assert arms.best(arms.candidates(diagnosis.fixes, found.settings))[0].changes == {
        "norm_reward": True
    }


def test_what_is_assumed_or_lost_is_said():
    (other,) = gammadoctor.diagnose(LIBRARIES / "rsl-rl-3-ppo")
    assert "stand-in" in (notes := baseline.recovered(other).notes)[0] and "gamma" in notes[1]
    (faulty,) = gammadoctor.diagnose(resource("demo") / "cartpole-outliers")
    assert "chance_of_reward" in baseline.recovered(faulty).notes[0]


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"gama": 0.9}, "did you mean gamma"),
        ({"gamma": 2}, "from 0 to 1"),
        ({"algo": "sac", "n_steps": 5}, "no setting"),
        ({"n_envs": 1.5}, "whole"),
    ],
)
def test_bad_settings(given, why):
    with pytest.raises(InputError, match=why):
        catalogue.complete(given)


def test_the_conservative_preset_yields_to_what_is_set():
    settings = catalogue.complete({"gamma": 0.9, "preset": "conservative", "n_steps": "1k"})
    assert (
        settings["gamma"],
        settings["n_steps"],
        settings["gae_lambda"],
        settings["norm_reward"],
    ) == (0.9, 1000, 0.9, True)


def test_longer_rollouts_buy_no_extra_steps():
    job = Job(
        "cure",
        Environment("E"),
        catalogue.complete({"n_steps": 100}),
        [Arm("a"), Arm("b", {"n_steps": 400})],
        950,
        [0],
        "",
    )
    assert [specs.of(job, arm, 0)["steps"] for arm in job.arms] == [950, 800]


def test_devices():
    ppo = [{"algo": "ppo"}]
    assert devices.place("auto", ppo, False, lambda: GPUS).devices == ("cpu",)
    assert devices.place("auto", ppo, True, lambda: GPUS).devices == ("cuda:0", "cuda:1")
    assert "sees none" in devices.place("auto", [{"algo": "sac"}], False, lambda: NO_GPU).reason
    assert devices.place("cuda:1", ppo, False, lambda: GPUS).devices == ("cuda:1",)
    with pytest.raises(InputError, match="no GPU"):
        devices.place("cuda", ppo, False, lambda: NO_GPU)


def ended(*scores, **more):
    statuses = [
        {"state": "diverged"} if s is None else {"state": "finished", "returns": [s]}
        for s in scores
    ]
    return standing.of(stored(*statuses, **more).id)


@pytest.mark.parametrize(
    ("scores", "verdict", "said"),
    [
        ((None, None, None, 1, 2, 3), "improved", "the baseline diverged on every seed"),
        ((1, 2, 3, None, None, None), "worse", "fix diverged on every seed"),
        ((5, 1, 6, 90, 91, None), "inconclusive", "diverged on 1 of 3"),
        ((5, None, 6, 90, 91, 92), "improved", "diverged on 1 of 3"),
        ((None,) * 6, "inconclusive", "every seed of every arm"),
    ],
)
def test_a_diverged_seed_has_no_score_and_counts_against_its_arm(scores, verdict, said):
    found = ended(*scores)
    assert [score for arm in found.result.arms for score in arm.scores] == list(scores)
    assert found.result.verdict == verdict and said in trial_words.headline(found)


def test_there_is_no_verdict_until_every_run_is_over():
    assert ended(1, 2, 3, 90, 91).result is None


def test_an_arm_that_multiplies_the_reward_is_scored_on_the_baselines_scale():
    found = ended(20, 21, 22, 200, 210, 220, change={"reward_multiplier": 10}).result
    assert (found.verdict, found.arms[1].mean) == ("inconclusive", pytest.approx(21))


def test_an_arm_whose_one_rollout_outlasts_the_budget_is_refused(cli):
    said = cli.refusal(
        "cure", "CartPole-v1", "--set", "n_steps=64", "--steps", 128, "--try", "n_steps=256"
    )
    assert "--steps 256" in said and not list((stored().folder.parent).glob("*"))[1:]


def test_a_silent_run_shows_no_time_left():
    heard = {"state": "running", "step": 5, "rate": 10, "updated": time.time() - 200}
    now = progress.of(job := stored(heard, host="another"))
    (job.folder / "job.json").unlink()
    assert now.seconds_left is None and "no progress for 3 min" in trial_words.state(now)


def test_a_damaged_job_can_be_removed(cli):
    job = stored()
    (job.folder / "job.json").write_text('{"version": 1, "kind": "cu')
    assert "jobs remove" in cli.refusal("jobs", "show", job.id)
    cli("jobs", "remove", job.id)
    assert not job.folder.exists()


def test_a_reboot_shows_as_one():
    now = progress.of(stored({"state": "running", "pid": os.getpid()}, time=0))
    assert (now.state, now.error, now.resumable) == (
        "interrupted",
        "The computer was restarted.",
        True,
    )


def test_stopping_never_signals_a_process_that_reused_the_id(monkeypatch):
    monkeypatch.setattr(courier, "GRACE_SECONDS", 0.2)
    sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
    with subprocess.Popen(sleep) as stranger:
        job = stored({"state": "running", "pid": stranger.pid})
        with subprocess.Popen([*sleep, "train", job.folder]) as deaf_worker:
            launch = protocol.read_json(job.folder / "launch.json")
            protocol.write_json(
                job.folder / "launch.json", launch | {"lanes": [stranger.pid, deaf_worker.pid]}
            )
            control.stop(job)
            assert deaf_worker.wait(5) != 0
        assert stranger.poll() is None
        stranger.kill()


def test_a_job_from_a_newer_version_is_left_alone(cli):
    job = stored()
    (job.folder / "job.json").write_text(json.dumps({"version": 99}))
    assert "newer" in cli.refusal("jobs", "show", job.id)
    assert cli.json("jobs")["jobs"] == []


def test_a_sweep_recommends_a_steady_gamma_over_a_lucky_one():
    job = Job(
        "sweep",
        Environment("E"),
        catalogue.complete({}),
        arms.for_gammas([0.99, 0.9, 0.5]),
        100,
        [0, 1, 2],
        "",
    )
    with store.created(job) as job:
        store.save(job, specs.of)
    for (*_, run), score in zip(job.runs(), (1, 2, 3, 50, 51, 52, 0, 100, 200), strict=True):
        protocol.write_json(run / "status.json", {"state": "finished", "returns": [score]})
    said = trial_words.headline(standing.of(job.id))
    assert said == (
        "Use γ 0.9: it scored 51, where γ 0.99 scored 2. From 0.5 to 0.9, all did about as well. "
        "None lower was scored."
    )


@pytest.mark.trains
def test_what_a_model_saved_is_carried_over_or_named(tmp_path):
    import torch
    from stable_baselines3 import DQN, TD3

    options = {"buffer_size": 900, "learning_starts": 800, "tensorboard_log": str(tmp_path)}
    network = {"net_arch": [8], "activation_fn": torch.nn.Tanh}
    models = [
        DQN("MlpPolicy", "CartPole-v1", train_freq=8, stats_window_size=7, **options),
        TD3(
            "MlpPolicy",
            "Pendulum-v1",
            lambda p: p / 1e3,
            train_freq=(1, "episode"),
            policy_kwargs=network,
            **options,
        ),
    ]
    for model in models:
        model.learn(801).save(f"{model.logger.dir}/model")
        model.logger.close()
    dqn, td3 = map(baseline.recovered, gammadoctor.diagnose(tmp_path))
    assert (dqn.settings["train_freq"], dqn.settings["stats_window_size"], dqn.notes[1:]) == (
        8,
        7,
        [],
    )
    assert td3.settings["net_arch"] == [8]
    assert "train_freq (1 episode), the schedule of learning_rate, activation_fn" in td3.notes[-1]

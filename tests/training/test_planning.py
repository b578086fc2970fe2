"""What is trained, and where, without training it."""

import json
import os
import socket
import subprocess
import sys

import pytest

import gammadoctor
from gammadoctor.folders import resource
from gammadoctor.jobs import arms, baseline, catalogue, control, devices, progress, results, store
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.worker import protocol
from tests.dialects.test_libraries import LIBRARIES

GPUS = {"cuda:0": "A", "cuda:1": "B"}


def stored(*statuses, **launch):
    """A trial whose runs have these statuses, with no worker."""
    job = store.Job(
        "cure",
        Environment("E"),
        catalogue.complete({}),
        arms.with_baseline([store.Arm("fix", {"gamma": 0.9})]),
        100,
        [0, 1, 2],
        sys.executable,
    )
    job = store.create(job)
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
    assert arms.chosen(arms.candidates(diagnosis.fixes, found.settings), ())[0].changes == {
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
    job = store.Job(
        "cure",
        Environment("E"),
        catalogue.complete({"n_steps": 100}),
        [store.Arm("a"), store.Arm("b", {"n_steps": 400})],
        950,
        [0],
        "",
    )
    assert [job.spec(arm, 0)["steps"] for arm in job.arms] == [950, 800]


def test_devices():
    ppo = [{"algo": "ppo"}]
    assert devices.place("auto", ppo, False, lambda: GPUS).devices == ("cpu",)
    assert devices.place("auto", ppo, True, lambda: GPUS).devices == ("cuda:0", "cuda:1")
    assert "sees none" in devices.place("auto", [{"algo": "sac"}], False, dict).reason
    assert devices.place("cuda:1", ppo, False, lambda: GPUS).devices == ("cuda:1",)
    with pytest.raises(InputError, match="no GPU"):
        devices.place("cuda", ppo, False, dict)


def test_a_diverged_seed_takes_the_worst_score_seen():
    statuses = [{"state": "finished", "returns": [score]} for score in (5, 1, 6, 90, 91)]
    result = results.of(progress.of(stored(*statuses, {"state": "diverged"})), {})
    assert (result.arms[1].scores, result.arms[1].diverged, result.verdict) == (
        [90, 91, 1],
        1,
        "inconclusive",
    )
    assert results.of(progress.of(stored(*statuses)), {}) is None


def test_a_reboot_shows_as_one():
    now = progress.of(stored({"state": "running", "pid": os.getpid()}, time=0))
    assert (now.state, now.error, now.resumable) == (
        "interrupted",
        "The computer was restarted.",
        True,
    )


def test_stopping_never_signals_a_process_that_reused_the_id(monkeypatch):
    monkeypatch.setattr(control, "GRACE_SECONDS", 0.2)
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
    (job.folder / "job.json").write_text(json.dumps({"version": 2}))
    assert "newer" in cli.refusal("jobs", "show", job.id)
    assert cli.json("jobs")["jobs"] == []

"""Probing real and toy environments in child processes."""

import contextlib
import os
import sys
import time

import gymnasium as gym
import numpy as np
import psutil
import pytest

from gammadoctor.jobs.probing import running
from gammadoctor.jobs.probing.probe import Probe
from gammadoctor.model.environment import Environment
from gammadoctor.runtime import interpreters
from tests.environments import FILE


def toy(**kwargs):
    return [
        f"{FILE}:Toy",
        *(part for name, value in kwargs.items() for part in ("--env-kwarg", f"{name}={value}")),
    ]


def ids(result):
    return [finding["id"] for finding in result["findings"]]


def test_pendulum_needs_normalising(cli):
    result = cli.json("probe", "Pendulum-v1", "--gamma", 0.99, "--gamma", 0.9)
    assert [each["gamma"] for each in result["returns"]] == [0.99, 0.9]
    assert -650 < result["returns"][0]["mean"] < -400
    assert (result["cause"], result["fixes"][0]["changes"]) == (
        "reward_scale",
        {"norm_reward": True},
    )


def test_cartpole_and_acrobot_get_no_alarm_of_scale(cli):
    assert cli.json("probe", "CartPole-v1")["cause"] is None
    assert "reward_scale" not in ids(cli.json("probe", "Acrobot-v1"))


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_mountain_car_has_no_signal_and_gamma_is_never_lowered(cli, gamma):
    result = cli.json("probe", "MountainCar-v0", "--gamma", gamma, "--max-seconds", 1)
    assert result["cause"] == "no_signal"
    assert result["returns"][0]["max"] == pytest.approx(-86.6 if gamma < 1 else -200, abs=0.01)
    assert all(fix["changes"].get("gamma", 1) >= gamma for fix in result["fixes"])


def test_it_repeats_whatever_the_number_of_workers():
    def rewards(**options):
        probe = Probe(Environment("Pendulum-v1"), sys.executable, episodes=4, **options)
        return running.record(probe).played[0].rewards

    assert np.array_equal(rewards(workers=1), rewards(workers=2))
    assert not np.array_equal(rewards(workers=1), rewards(workers=1, seed=9))


def test_a_late_reward_asks_for_a_higher_gamma(cli):
    result = cli.json("probe", *toy(length=201, pay=0, prize=1), "--gamma", 0.9)
    assert (result["cause"], result["fixes"][0]["changes"]) == (
        "horizon_too_short",
        {"gamma": 0.99},
    )
    assert "7.06e-10" in result["findings"][0]["evidence"]


def test_a_time_limit_reported_as_termination(cli):
    result = cli.json("probe", *toy(ends="terminated"), "--episodes", 3)
    finding = result["findings"][ids(result).index("time_limit_as_termination")]
    assert "worth 100, not 63.4" in finding["evidence"]
    assert "time_limit_as_termination" not in ids(cli.json("probe", *toy(), "--episodes", 3))


def test_dense_endless_rewards_ask_for_a_lower_gamma(cli):
    result = cli.json("probe", "Pendulum-v1", "--gamma", 1, "--episodes", 3)
    assert "horizon_too_long" in ids(result)
    assert {"gamma": 0.95} in [fix["changes"] for fix in result["fixes"]]


def test_policies_are_ranked_against_their_true_return(cli):
    policies = [part for name in ("grab", "wait") for part in ("--policy", f"{FILE}:{name}")]
    result = cli.json("probe", f"{FILE}:patience", *policies, "--gamma", 0.5)
    (wrong,) = (
        each
        for each in result["misrankings"]
        if (each["preferred"], each["better"]) == ("grab", "wait")
    )
    assert (wrong["low"], wrong["high"]) == (0, pytest.approx(0.631, abs=1e-3))
    assert result["cause"] == "horizon_too_short"


def test_a_continuing_environment_is_cut_and_says_so(cli):
    for cap in (
        ["--max-steps", 50, "--max-seconds", 2],
        ["--max-seconds", 1, "--max-steps", "10M"],
    ):
        result = cli.json("probe", *toy(length=0, space="dict"), "--episodes", 2, *cap)
        assert result["policies"][0]["cut"] == result["episodes"]
        assert "cut" in result["notices"][-1]["message"]


@pytest.mark.parametrize(
    ("fault", "said", "shown"),
    [
        ("raise", "the arm broke", "in misbehave"),
        ("hang", "hangs", "in misbehave"),
        ("die", "exit status 9", ""),
        ("exit", "ended its process", ""),
        ("nan", "nan at step 5", ""),
    ],
)
def test_a_fault_is_explained_and_finished_episodes_are_kept(cli, fault, said, shown):
    result = cli.json(
        "probe", *toy(fault=fault, from_seed=3), "--workers", 1, "--hang-seconds", 1, status=1
    )
    assert result["episodes"] == 3
    assert said in result["error"] and shown in cli.err


def test_prints_do_not_reach_the_result(cli):
    assert (
        cli.json("probe", *toy(fault="print"), "--max-episode-steps", 7, "--episodes", 2)[
            "policies"
        ][0]["lengths"]
        == [7] * 2
    )


def test_unusable_input(cli):
    assert "lacks" in cli.refusal("probe", f"{FILE}:lacking")
    assert "doesn't exist" in cli.refusal("probe", "Nope-v0")
    assert "does not exist" in cli.refusal("probe", "nope.py:make")
    assert "not a Python" in cli.refusal("probe", "CartPole-v1", "--python", "no-such-python")
    assert "from 1 to 100,000" in cli.refusal("probe", "CartPole-v1", "--episodes", 0)


def test_a_module_in_the_working_folder_may_share_a_name_with_the_workers(
    cli, tmp_path, monkeypatch
):
    entry = gym.spec("CartPole-v1").entry_point
    (tmp_path / "environments.py").write_text(
        f"import gymnasium\ngymnasium.register('Mine-v0', {entry!r})"
    )
    monkeypatch.chdir(tmp_path)
    assert cli.json("probe", "environments:Mine-v0", "--python", sys.executable)["episodes"] == 20


@pytest.mark.parametrize("name", ["random", "gymnasium"])
def test_a_file_in_the_working_folder_does_not_replace_a_library(cli, tmp_path, monkeypatch, name):
    (tmp_path / f"{name}.py").write_text("raise SystemExit('it ran')")
    monkeypatch.chdir(tmp_path)
    assert cli.json("probe", "CartPole-v1", "--workers", 1)["error"] is None


@pytest.mark.parametrize(("end", "is_apart"), [("raise ValueError", True), ("os._exit(3)", False)])
def test_a_simulator_does_not_outlive_the_probe(cli, tmp_path, end, is_apart):
    if os.name != "posix" and not is_apart:
        pytest.skip("needs process groups")
    (tmp_path / "sim.py").write_text(
        "import os, subprocess, sys\n"
        "def make():\n"
        "    words = [sys.executable, '-c', 'import time; time.sleep(60)']\n"
        f"    child = subprocess.Popen(words, start_new_session={is_apart})\n"
        f"    with open({str(tmp_path / 'pid')!r}, 'w') as file: file.write(str(child.pid))\n"
        f"    {end}\n"
    )
    cli.refusal("probe", f"{tmp_path}/sim.py:make", "--workers", 1)
    with contextlib.suppress(psutil.NoSuchProcess):
        child, deadline = psutil.Process(int((tmp_path / "pid").read_text())), time.time() + 10
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.time() < deadline
            time.sleep(0.05)


def test_cancelling_keeps_what_was_played():
    probe = Probe(Environment("Pendulum-v1"), sys.executable, episodes=100_000)
    recording = running.record(probe, lambda done, _: done < 2)
    assert 2 <= len(recording.played[0]) < 100_000
    assert "cancelled" in recording.notices[0]


def test_venvs_and_conda_environments_are_found(tmp_path, monkeypatch):
    for prefix in (".virtualenvs/a", "conda/b", "project/.venv"):
        (tmp_path / prefix / "bin").mkdir(parents=True)
        (tmp_path / prefix / "bin/python").touch()
    (tmp_path / ".conda").mkdir()
    (tmp_path / ".conda/environments.txt").write_text(f"{tmp_path / 'conda/b'}\n")
    (tmp_path / "conda/b/lib/python3.10/site-packages/stable_baselines3").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path / "project")
    found = [path for path in interpreters.known() if path.startswith(str(tmp_path))]
    assert [interpreters.can_train(path) for path in found] == [False, True, False]

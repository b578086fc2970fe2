"""A run gets its own model zip wherever that lies, and never a neighbour's."""

import base64
import json
import os
import pickle
import re
import shutil

import numpy as np
import pytest

import gammadoctor
from tests.diagnosis.runs import stalled
from tests.events import EPOCH, healthy_ppo, scalar, write
from tests.settings.test_recovery import gamma_of, model

STEPS = 60 * 2048


def log(folder, begun=0, columns=None):
    columns = columns or healthy_ppo()
    events = [
        scalar(tag, 2048 * (row + 1), float(values[row]), EPOCH + begun + row)
        for row in range(60)
        for tag, values in columns.items()
    ]
    write(folder, events, begun)
    return folder


def saved(path, gamma, begun=0.0, **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    start = int((EPOCH + begun) * 1e9)
    data = {"num_timesteps": STEPS, "clip_range": 0.2, "gae_lambda": 0.95} | more
    model(path, gamma=gamma, start_time=start, **data)
    return path


def pickled(value):
    return {":serialized:": base64.b64encode(pickle.dumps(value)).decode()}


@pytest.mark.parametrize(
    "place", ["models/final.zip", "out/checkpoints/rl_model_9_steps.zip", "tb/best_model.zip"]
)
def test_each_run_finds_its_model_when_opened_alone(tmp_path, cli, place):
    first, second = log(tmp_path / "tb/PPO_1"), log(tmp_path / "tb/PPO_2", 900)
    saved(tmp_path / place, 0.9, -0.4)
    saved(tmp_path / "models/other.zip", 0.8, 899.5)
    assert (gamma_of(first)[0], gamma_of(second)[0]) == (0.9, 0.8)
    said = " ".join(cli("diagnose", first).split())
    assert re.search(rf"begun with the log.*; it lies in (work/)?{os.path.dirname(place)}\.", said)


def test_a_run_with_no_model_borrows_none(tmp_path):
    log(tmp_path / "tb/PPO_1")
    crashed = log(tmp_path / "tb/PPO_2", 6)
    saved(tmp_path / "models/PPO_2.zip", 0.9, -0.2)
    assert gamma_of(crashed) == (0.99, "assumed")


def test_a_model_of_another_algorithm_is_not_taken(tmp_path):
    policy = {"__module__": "stable_baselines3.sac.policies"}
    saved(tmp_path / "models/sac.zip", 0.9, policy_class=policy)
    assert gamma_of(log(tmp_path / "tb/run")) == (0.99, "assumed")


def test_runs_that_began_together_name_the_candidates_and_take_an_attached_one(tmp_path, cli):
    run = log(tmp_path / "tb/PPO_1")
    log(tmp_path / "tb/PPO_2", 1)
    saved(tmp_path / "models/a.zip", 0.9, -0.1)
    chosen = saved(tmp_path / "models/b.zip", 0.8, -0.2)
    (unsure,) = gammadoctor.diagnose(run)
    assert not unsure.horizon.gamma.known
    assert "a.zip" in unsure.notices[0] and "b.zip" in unsure.notices[0]
    assert gammadoctor.diagnose(run, chosen)[0].horizon.gamma.value == 0.8
    assert "one run" in cli.refusal("diagnose", tmp_path / "tb", chosen)


def test_runs_that_began_together_are_told_apart_by_their_last_episodes(tmp_path):
    columns = healthy_ppo()
    run = log(tmp_path / "tb/PPO_1", 0, columns)
    log(tmp_path / "tb/PPO_2", 1)
    last = float(np.float32(columns["rollout/ep_rew_mean"][-1]))
    for name, gamma, begun, mean in (("a", 0.9, -0.1, 17.0), ("b", 0.8, -0.2, last)):
        episodes = pickled([{"r": mean, "l": 200, "t": 1.5}])
        saved(tmp_path / f"models/{name}.zip", gamma, begun, ep_info_buffer=episodes)
    assert gamma_of(run) == (0.8, "b.zip")


def test_an_old_model_beside_the_log_is_named_and_not_used(tmp_path):
    saved(log(tmp_path) / "download.zip", 0.5, -1e8)
    (diagnosis,) = gammadoctor.diagnose(tmp_path, gamma=0.95)
    assert diagnosis.horizon.gamma.value == 0.95
    assert "download.zip" in diagnosis.notices[0]


def test_a_configuration_written_days_later_is_named_and_not_used(tmp_path):
    config = log(tmp_path) / "config.yaml"
    config.write_text("gamma: 0.5")
    os.utime(config, (config.stat().st_mtime + 10.5 * 86_400,) * 2)
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert not diagnosis.horizon.gamma.known and "10 days after" in diagnosis.notices[0]


def test_the_model_is_found_among_hundreds(tmp_path):
    for number in range(300):
        saved(
            tmp_path / f"models/m{number}.zip", 0.5 if number < 299 else 0.9, 100 * (number - 299)
        )
    assert gamma_of(log(tmp_path / "tb/PPO_1")) == (0.9, "m299.zip")


def test_the_search_ends_at_the_top_of_the_project(tmp_path):
    saved(tmp_path / "another/model.zip", 0.5)
    run = log(tmp_path / "mine/tb/PPO_1")
    assert gamma_of(run)[0] == 0.5
    (tmp_path / "mine/pyproject.toml").touch()
    assert gamma_of(run) == (0.99, "assumed")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_the_last_observation_is_evidence_and_nothing_is_unpickled(tmp_path):
    inputs = pickled(np.array([[0.5, 40_000]], np.float32))
    trap = pickled(Trap(tmp_path / "ran"))
    saved(tmp_path / "model.zip", 0.99, _last_obs=inputs, ep_info_buffer=trap)
    (diagnosis,) = gammadoctor.diagnose(log(tmp_path / "PPO_1", 0, stalled()))
    assert diagnosis.cause == "observation_scale"
    assert not (tmp_path / "ran").exists()


def test_a_model_with_a_dot_in_its_name_has_no_suffix(tmp_path):
    saved(tmp_path / "models/ppo_gamma0.9", 0.9)
    run = log(tmp_path / "tb/PPO_1")
    assert gamma_of(run) == (0.9, "ppo_gamma0.9")
    attached = saved(tmp_path / "old/ppo_gamma0.5", 0.5, -1e6)
    assert gammadoctor.diagnose(run, attached)[0].horizon.gamma.value == 0.5
    shutil.make_archive(tmp_path.parent / "all", "zip", tmp_path)
    assert gamma_of(tmp_path.parent / "all.zip") == (0.9, "ppo_gamma0.9")


def test_files_that_lie_by_another_log_of_that_moment_are_left_to_it(tmp_path):
    mine = log(tmp_path / "mine/tb/PPO_1")
    log(tmp_path / "theirs/tb/PPO_1", 1)
    saved(tmp_path / "theirs/models/final.zip", 0.8)
    heading = json.dumps({"t_start": EPOCH - 0.5, "env_id": "Pendulum-v1"})
    (tmp_path / "theirs/monitor.csv").write_text(f"#{heading}\nr,l,t\n")
    (diagnosis,) = gammadoctor.diagnose(mine)
    assert (diagnosis.files, diagnosis.notices) == ({}, ())


def test_twins_with_the_same_episodes_do_not_share_a_model(tmp_path):
    episodes = pickled(
        [{"r": float(np.float32(healthy_ppo()["rollout/ep_rew_mean"][-1])), "t": 1.0}]
    )
    first, second = log(tmp_path / "tb/PPO_1"), log(tmp_path / "tb/PPO_2", 1)
    saved(tmp_path / "model.zip", 0.9, 0.9, ep_info_buffer=episodes)
    assert (gamma_of(first)[1], gamma_of(second)[1]) == ("assumed", "model.zip")


@pytest.mark.parametrize(
    ("first", "last", "known"), [(900, 2, True), (900, 800, False), (1, 2, None)]
)
def test_a_normaliser_of_inputs_shows_only_in_their_size(tmp_path, first, last, known):
    original, inputs = (pickled(np.array([[size]], np.float32)) for size in (first, last))
    saved(log(tmp_path) / "model.zip", 0.99, _last_original_obs=original, _last_obs=inputs)
    setting = gammadoctor.diagnose(tmp_path)[0].settings.get("norm_obs")
    assert (setting.value if setting and setting.known else None) is known

"""A run that trails another of its task is told so, and no run is set beside another task."""

import json

import numpy as np
import pytest

import gammadoctor
from tests.diagnosis.runs import RISE
from tests.events import healthy_ppo, table, write

SLOW = 20 + (RISE - 20) / 4


def run_in(folder, returns, rows=60, **settings):
    columns = healthy_ppo(ep_rew_mean=returns)
    write(folder, table({tag: values[:rows] for tag, values in columns.items()}), len(folder.name))
    if settings:
        (folder / "config.json").write_text(json.dumps(settings))


def by_name(folder):
    return {each.run.path.name: each for each in gammadoctor.diagnose(folder)}


def test_the_difference_is_named_and_offered(tmp_path, cli):
    run_in(tmp_path / "a", SLOW, env_id="Maze-v0", gamma=0.9, seed=1)
    run_in(tmp_path / "bb", RISE, env_id="Maze-v0", gamma=0.99, seed=2)
    runs = by_name(tmp_path)
    assert "It trails bb" in runs["a"].headline
    assert "gamma 0.99 in place of 0.9" in runs["a"].headline
    assert runs["a"].fixes[0].changes == {"gamma": 0.99}
    assert (runs["bb"].behind, runs["bb"].severity) == (None, "ok")
    first = cli.json("diagnose", tmp_path)["runs"][0]
    assert first["behind"]["path"] == str(tmp_path / "bb")


def test_with_the_same_settings_it_may_be_only_the_seed(tmp_path):
    run_in(tmp_path / "seed1", SLOW, env_id="Maze-v0", gamma=0.99, seed=1)
    run_in(tmp_path / "seed22", RISE, env_id="Maze-v0", gamma=0.99, seed=22)
    slow = by_name(tmp_path)["seed1"]
    assert "only the seed" in slow.headline
    assert not slow.fixes


def test_with_no_saved_settings_the_names_say_what_differs(tmp_path):
    run_in(tmp_path / "lr0.1_Maze-v0", SLOW)
    run_in(tmp_path / "lr0.001_Maze-v0", RISE)
    assert by_name(tmp_path)["lr0.1_Maze-v0"].behind.differences == {"lr": (0.1, 0.001)}


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"env_id": "Maze-v0"}, {"env_id": "Hall-v0"}),
        ({"env_id": "Maze-v0", "goal_reward": 1}, {"env_id": "Maze-v0", "goal_reward": 4}),
        ({"env_kwargs": {"size": 20}}, {"env_kwargs": {"size": 5}}),
    ],
)
def test_tasks_are_never_compared(tmp_path, own, other):
    run_in(tmp_path / "a", SLOW, **own)
    run_in(tmp_path / "bb", RISE, **other)
    assert [each.behind for each in by_name(tmp_path).values()] == [None, None]


def test_unnamed_tasks_that_begin_apart_are_not_compared(tmp_path):
    run_in(tmp_path / "a", SLOW)
    run_in(tmp_path / "bb", 10 * RISE)
    assert by_name(tmp_path)["a"].behind is None


def test_a_run_that_only_stopped_sooner_does_not_trail(tmp_path):
    steady = np.linspace(20, 900, 60)
    run_in(tmp_path / "a", steady, rows=20, env_id="Maze-v0")
    run_in(tmp_path / "bb", steady, env_id="Maze-v0")
    assert by_name(tmp_path)["a"].behind is None


def test_the_run_to_follow_is_a_good_one_and_not_merely_a_like_one(tmp_path):
    run_in(tmp_path / "a", np.full(60, 20.0), env_id="Maze-v0", gamma=0.9)
    run_in(tmp_path / "bb", SLOW, env_id="Maze-v0", gamma=0.9)
    run_in(tmp_path / "ccc", RISE, env_id="Maze-v0", gamma=0.99)
    flat = by_name(tmp_path)["a"]
    assert (flat.outcome, flat.behind.name) == ("stalled", "ccc")


def test_a_standard_environment_has_its_published_return_with_source_and_budget(tmp_path, cli):
    run_in(tmp_path, RISE, env_id="CartPole-v1")
    said = " ".join(cli("diagnose", tmp_path).split())
    assert "A tuned PPO scores 500 on CartPole-v1 after 100k steps" in said
    assert "RL Baselines3 Zoo" in said


def test_a_run_that_learns_far_more_slowly_gets_a_warning(tmp_path):
    run_in(tmp_path / "a", np.linspace(20, 200, 60), env_id="Maze-v0", n_epochs=2)
    run_in(tmp_path / "bb", np.linspace(20, 900, 60), env_id="Maze-v0", n_epochs=10)
    slow = by_name(tmp_path)["a"]
    assert (slow.outcome, slow.severity) == ("learned", "warning")
    assert slow.fixes[0].changes == {"n_epochs": 10}


@pytest.mark.parametrize(("limit", "trails"), [(90, False), (90.5, True)])
def test_a_run_at_a_shorter_time_limit_is_of_another_task(tmp_path, limit, trails):
    for name, lengths in (("a", np.minimum(RISE, limit)), ("bb", RISE)):
        columns = healthy_ppo(ep_rew_mean=lengths, ep_len_mean=lengths)
        write(tmp_path / name, table(columns), len(name))
    assert bool(by_name(tmp_path)["a"].behind) == trails


@pytest.mark.parametrize(
    ("own", "other", "said"),
    [
        ("x/PPO_1", "yy/PPO_1", "It trails yy/PPO_1"),
        ("ppo_a", "ppo_b", "may be only the seed"),
        ("ppo_relu", "ppo_tanh", "which has tanh in place of relu."),
    ],
)
def test_what_is_said_of_names(tmp_path, own, other, said):
    for name, returns in ((own, SLOW), (other, RISE)):
        run_in(tmp_path / name, returns, env="<DummyVecEnv object at 0x7f4e>", env_name="Maze-v0")
    slow = gammadoctor.diagnose(tmp_path)[0]
    assert said in slow.headline and slow.behind.environment == "Maze-v0"

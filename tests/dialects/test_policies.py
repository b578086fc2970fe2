"""A log of several policies gets a diagnosis for each."""

import numpy as np

import gammadoctor
from tests.diagnosis.runs import FLAT, RISE, ones, until
from tests.events import table, write

LEARNER = "ray/tune/info/learner/{}/learner_stats/vf_loss"
RETURN = "ray/tune/policy_reward_mean/{}"


def test_a_fault_in_the_second_policy_is_seen(tmp_path):
    columns = {
        "ray/tune/episode_reward_mean": RISE,
        **{RETURN.format(name): RISE for name in ("blue", "red", "scripted")},
        LEARNER.format("blue"): ones(60),
        LEARNER.format("red"): ones(40),
    }
    write(tmp_path / "match", table(columns))
    diagnoses = gammadoctor.diagnose(tmp_path)
    assert [(each.run.name, each.outcome) for each in diagnoses] == [
        ("match [blue]", "learned"),
        ("match [red]", "non_finite"),
    ]
    assert diagnoses[1].signals["return"].tag == RETURN.format("red")
    assert sum(each.run.points for each in diagnoses) == sum(map(len, columns.values()))


def test_home_made_agents_are_told_apart_and_workers_are_not(cli, tmp_path):
    write(tmp_path / "agents", table({"agent_0/reward": RISE, "agent_1/reward": FLAT}))
    write(tmp_path / "workers", table({"worker_0/reward": RISE, "worker_1/reward": RISE}))
    assert [(run["policy"], run["outcome"]) for run in cli.json("diagnose", tmp_path)["runs"]] == [
        ("agent_0", "learned"),
        ("agent_1", "stalled"),
        (None, "learned"),
    ]


def test_tianshous_agents_have_their_own_losses(tmp_path):
    columns = {"train/env_step": RISE, "train/reward": RISE}
    columns |= {"update/a/loss": ones(60), "update/b/loss": until(50, 1, np.nan)}
    write(tmp_path, table(columns))
    diagnoses = gammadoctor.diagnose(tmp_path)
    assert [(each.algorithm, each.outcome) for each in diagnoses] == [
        ("DQN", "learned"),
        ("DQN", "non_finite"),
    ]


def test_the_loser_of_a_zero_sum_game_is_told_of_its_opponent(tmp_path):
    write(tmp_path, table({"predator/episode_reward": RISE, "prey/episode_reward": -RISE}))
    assert [(each.run.part.name, each.cause) for each in gammadoctor.diagnose(tmp_path)] == [
        ("predator", None),
        ("prey", "task_changed"),
    ]


def test_agents_that_share_a_policy_are_one_run(tmp_path):
    columns = {"agent0/reward": RISE, "agent1/reward": RISE, "policy_loss": ones(60)}
    write(tmp_path, table(columns))
    assert len(gammadoctor.diagnose(tmp_path)) == 1

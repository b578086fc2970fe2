"""Tags under the names that people really use."""

import numpy as np
import pytest

from gammadoctor import preferences
from tests.diagnosis.runs import RISE, diagnose, features, ones, ppo, running_mean
from tests.events import diagnosed

LOSS = {"loss": ones(60)}


@pytest.mark.parametrize(
    "tag",
    [
        *("ep_r", "test_score", "Test/return", "rewards/mean", "TrainScore", "eprewmean", "EpRet"),
        *(
            "Train_AverageReturn",
            "reward/train",
            "step_rewards_CartPole-v1",
            "data/rew",
            "win_rate",
        ),
    ],
)
def test_a_return_is_found_by_its_name(tag):
    diagnosis = diagnose({tag: RISE / 320, **LOSS})
    assert diagnosis.outcome == "learned"
    assert diagnosis.signals[diagnosis.progress.signal].tag == tag


@pytest.mark.parametrize(
    ("tag", "rival"),
    [
        ("train/mean_reward", "Episode_Reward/track"),
        ("episode_reward", "episode_reward_100"),
        ("Train/mean_traj_reward", "Train/mean_step_reward"),
        ("reward/total", "reward/distance"),
        ("return", "return_max"),
    ],
)
def test_the_whole_raw_return_is_preferred(tag, rival):
    assert diagnose({tag: RISE, rival: -RISE}).signals["return"].tag == tag


def test_a_users_own_return_is_found_inside_a_library():
    diagnosis = diagnose(ppo(ep_rew_mean=None) | {"custom/score": RISE})
    assert (diagnosis.library, diagnosis.outcome) == ("Stable-Baselines3", "learned")


def test_a_group_reward_that_is_never_paid_is_not_the_return():
    columns = {
        "Environment/Group Cumulative Reward": ones(60, 0),
        "Environment/Cumulative Reward": RISE,
    }
    assert diagnose(columns).outcome == "learned"


@pytest.mark.parametrize(
    ("tags", "algorithm"),
    [
        (("epsilon", "q_loss"), "q_learning"),
        (("loss/critic_1", "loss/critic_2", "loss/policy", "alpha"), "soft_actor_critic"),
        (("actor_loss", "q_loss"), "deterministic_actor"),
        (("policy_loss", "value_loss", "entropy"), "policy_gradient"),
    ],
)
def test_a_home_made_trainers_family_is_told_from_its_tags(tags, algorithm):
    assert features(dict.fromkeys(("reward", *tags), RISE)).algorithm.family == algorithm


def test_likely_tags_are_listed_where_none_is_sure(cli, tmp_path):
    diagnosed(tmp_path, {"G": RISE, "kills": np.arange(60) % 3, "lr": RISE, **LOSS})
    (run,) = cli.json("diagnose", tmp_path)["runs"]
    assert (run["outcome"], run["progress"], run["candidates"]) == ("unknown", None, ["G", "kills"])
    assert "--map return=TAG" in run["advice"][0]
    assert cli.json("diagnose", tmp_path, "--map", "return=G")["runs"][0]["outcome"] == "learned"


def test_a_remembered_correction_is_announced(cli, tmp_path):
    diagnosed(tmp_path, {"G": RISE, **LOSS})
    preferences.remember_tag_corrections(["G", "loss"], {"return": "G"})
    assert "learned" in cli("diagnose", tmp_path)
    assert "chosen in the window" in cli.err and "return = G" in cli.err


def test_a_sum_over_all_of_training_is_no_return():
    episodes = np.random.default_rng(0).normal(5, 1, 300)
    alone = diagnose({"Total reward": episodes.cumsum()}, every=1)
    assert (alone.outcome, round(alone.progress.final)) == ("stalled", 5)
    beside = diagnose({"Total reward": episodes.cumsum(), "Reward/scenario": episodes}, every=1)
    assert beside.signals["return"].tag == "Reward/scenario"


@pytest.mark.parametrize("tag", ["avg_reward", "win_rate", "running_reward"])
def test_a_home_made_running_mean_of_luck_has_not_learned(tag):
    for seed in range(20):
        wins = np.random.default_rng(seed).random(600) < 0.3
        means = running_mean(wins, each=1)[0]["rollout/ep_rew_mean"]
        assert diagnose({tag: means}, every=1).outcome == "stalled"


def test_an_average_that_starts_from_zero_has_not_learned():
    sums = np.convolve(np.random.default_rng(0).normal(22, 9, 600), np.ones(100))[:600]
    assert diagnose({"avg_reward": sums / 100}, every=1).outcome == "stalled"


def test_a_log_without_steps_is_read_in_order():
    diagnosis = diagnose({"reward": RISE}, every=0)
    assert (diagnosis.outcome, diagnosis.step_unit) == ("learned", "log entries")


def test_a_cost_can_be_mapped_with_its_sign_turned(tmp_path):
    diagnosis = diagnosed(tmp_path, {"makespan": 900 - RISE}, tags={"return": "-makespan"})
    assert diagnosis.outcome == "learned"

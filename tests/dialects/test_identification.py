"""Which library and algorithm a log is taken for, and what its tags are then read as."""

from pathlib import Path

import pytest

import gammadoctor
from benchmarks.pasted_fixes.speller import offered, read, set_up_of
from gammadoctor.dialects.dialect import Tag
from gammadoctor.dialects.libraries import DIALECTS
from gammadoctor.dialects.spell import spell
from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.signals import Form

LIBRARIES = Path(__file__).parents[1] / "fixtures/libraries"
OLD_RLLIB = "ray/tune/info/learner/default_policy/learner_stats/"
NEW_RLLIB = "ray/tune/learners/default_policy/"
PYMARL = ["return_mean", "return_std", "test_return_mean", "ep_length_mean"]
RSL_RL_6 = ["Performance/steps_per_second", "Performance/collection_time"]
TRANSFORMERS = ["train/loss", "train/grad_norm", "train/learning_rate", "train/epoch"]


def under(prefix, names):
    return [prefix + name for name in names.split()]


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)
def test_dialects_name_only_algorithms_of_the_table(dialect):
    ways = [way for each in dialect.signals.values() for way in each if isinstance(way, Tag)]
    named = {*dict(dialect.algorithms), *dialect.defaults, *(n for way in ways for n in way.only)}
    assert named - {""} <= set(ALGORITHMS)


@pytest.mark.parametrize(
    ("tags", "library", "algorithm"),
    [
        (under(OLD_RLLIB, "var_gnorm mean_IS kl KL_Coeff"), "RLlib (old stack)", "APPO"),
        (under(OLD_RLLIB, "var_gnorm vf_loss"), "RLlib (old stack)", "IMPALA"),
        (under(OLD_RLLIB, "actor_loss mean_q"), "RLlib (old stack)", "TD3/DDPG"),
        (under(NEW_RLLIB, "mean_kl_loss curr_kl_coeff vf_loss"), "RLlib (new stack)", "APPO"),
        (under(NEW_RLLIB, "pi_loss vf_loss"), "RLlib (new stack)", "IMPALA"),
        (under(NEW_RLLIB, "mean_kl_loss vf_loss_unclipped"), "RLlib (new stack)", "PPO"),
        ([*RSL_RL_6, "Model/alpha"], "rsl_rl", "SAC"),
        (["train/env_step", "update/player_1/loss"], "Tianshou", "DQN"),
        (["train/env_step", "update/player_1/loss/clip"], "Tianshou", "PPO"),
        (["training/env_step", "update/smoothed_loss/player_1/loss"], "Tianshou", "DQN"),
        (["training/env_step", "update/loss/mean", "update/smoothed_loss/loss"], "Tianshou", ""),
        (["Loss / Policy loss", "Loss / Critic loss", "Q-network / Q2 (mean)"], "skrl", "SAC"),
        (["time/fps"], "Stable-Baselines3", ""),
        (["eval/mean_reward", "eval/mean_ep_length"], "Stable-Baselines3", ""),
        (["Policy/Entropy", "Policy/Extrinsic Value"], "ML-Agents", "SAC"),
        (["Policy/Entropy", "Policy/Extrinsic Value Estimate"], "ML-Agents", "PPO"),
        (
            [
                "Policy/Entropy",
                "Policy/Extrinsic Value Estimate",
                "Policy/Extrinsic Baseline Estimate",
            ],
            "ML-Agents",
            "POCA",
        ),
        ([*PYMARL, "epsilon"], "PyMARL", "Q-learning"),
        ([*PYMARL, "epsilon", "coma_loss", "pi_max"], "PyMARL", "COMA"),
        ([*PYMARL, "pg_loss", "advantage_mean", "q_taken_mean"], "PyMARL", "PPO/A2C"),
        (["total_return_mean", "ep_length_mean", "pg_loss"], "PyMARL", "MADDPG"),
        (["train/objective/scores", "train/policy/approxkl_avg"], "TRL", "RLOO"),
    ],
)
def test_tags_tell_the_library_and_the_algorithm(tags, library, algorithm):
    reading = read(tags)
    assert (reading.dialect.name, reading.algorithm.name) == (library, algorithm)


@pytest.mark.parametrize(
    "tags",
    [
        under("", "return_mean return_std rreturn_mean num_frames_mean entropy value_loss"),
        [*TRANSFORMERS, *under("train/", "entropy mean_token_accuracy num_tokens")],
        [*TRANSFORMERS, *under("train/", "rewards/chosen rewards/rejected rewards/margins")],
        [*TRANSFORMERS, *under("train/", "mean_reward min_reward max_reward accuracy margin")],
        [*TRANSFORMERS, *under("train/", "objective/scores objective/kl rewards/chosen")],
    ],
    ids=["torch-ac", "SFT", "DPO", "reward model", "online DPO"],
)
def test_look_alikes_are_not_taken_for_a_library(tags):
    assert read(tags).home_made


@pytest.mark.parametrize(
    ("tags", "saved", "factor", "form"),
    [
        (under(OLD_RLLIB, "cur_kl_coeff vf_loss"), {}, 1, Form.CAPPED),
        (under(OLD_RLLIB, "mean_IS vf_loss"), {}, 2, Form.PLAIN),
        (under(OLD_RLLIB, "var_gnorm vf_loss"), {"train_batch_size": 100}, 0.02, Form.PLAIN),
        (under(NEW_RLLIB, "mean_kl_loss vf_loss"), {}, 2, Form.PLAIN),
        (["Loss / Policy loss", "Loss / Value loss"], {}, 1, Form.PLAIN),
        (
            ["Loss / Policy loss", "Loss / Value loss", "Stats / Inference time (ms)"],
            {},
            0.4,
            Form.PLAIN,
        ),
        ([*RSL_RL_6, "Model/alpha", "Loss/critic"], {}, 1, Form.CROSS_ENTROPY),
        (["Policy/Entropy", "Losses/Q1 Loss", "Losses/Value Loss"], {}, 2, Form.PLAIN),
        (["train/env_step", "update/player_1/loss"], {}, 1, Form.PLAIN),
        ([*PYMARL, "epsilon", "loss_td"], {}, 2, Form.PLAIN),
    ],
)
def test_the_value_loss_is_converted(tags, saved, factor, form):
    signal = read(tags, saved).signals["value_loss"]
    assert (signal.factor, signal.form) == (pytest.approx(factor), form)


def test_appo_has_no_value_cap_and_does_not_log_every_update():
    reading = read(under(NEW_RLLIB, "mean_IS mean_kl_loss vf_loss"))
    assert "value_cap" not in reading.settings
    assert not reading.dialect.logs_every_update


@pytest.mark.parametrize(("saved", "last_step"), [({}, 4000), ({"num_steps": 128}, 1000)])
def test_only_cleanrls_replay_scripts_count_vector_steps(saved, last_step):
    reading = read(["charts/episodic_return", "losses/td_loss"], {"num_envs": 4, **saved})
    assert reading.signals["return"].series.steps[-1] == last_step


@pytest.mark.parametrize("tag", ["Info / Episode_Reward/track", "Episode_Reward/track"])
def test_skrls_reward_terms_are_found_in_either_version(tag):
    reading = read(["Loss / Policy loss", tag])
    assert (list(reading.reward_terms), list(reading.signals)) == (["track"], ["policy_loss"])


def test_pymarls_tags_and_sacred_settings():
    tags = [*PYMARL, *under("", "battle_won_mean epsilon loss grad_norm dead_allies_mean")]
    saved = {"name": "qmix", "lr": 5e-4, "buffer_size": 100, "target_update_interval": 200}
    reading = read(tags, saved)
    assert reading.algorithm.name == "QMIX"
    assert {name: signal.tag for name, signal in reading.signals.items()} == {
        "return": "return_mean",
        "eval_return": "test_return_mean",
        "success_rate": "battle_won_mean",
        "episode_length": "ep_length_mean",
        "value_loss": "loss",
        "exploration_rate": "epsilon",
        "gradient_norm": "grad_norm",
    }
    set_up = set_up_of(reading)
    assert offered(set_up) == ["gamma", "learning_rate", "batch_size", "target_update_interval"]
    text = spell(set_up, {"learning_rate": 1e-4, "batch_size": 128}, 1)
    assert text == "with lr=1e-4 batch_size=100"


@pytest.mark.parametrize(("value", "setting"), [(200, "target_update_interval"), (0.01, "tau")])
def test_epymarl_has_one_argument_for_both_kinds_of_target_update(value, setting):
    set_up = set_up_of(read([*PYMARL, "epsilon"], {"target_update_interval_or_tau": value}))
    assert set(offered(set_up)) & {"tau", "target_update_interval"} == {setting}
    assert set_up.value(setting) == value


@pytest.mark.parametrize(
    ("fixture", "algorithm", "reward", "kl"),
    [
        ("trl-grpo", "GRPO", "train/reward", None),
        ("trl-ppo", "PPO", "train/objective/scores", "train/policy/approxkl_avg"),
        ("trl-ppo-early", "PPO", "env/reward_mean", "ppo/policy/approxkl"),
    ],
)
def test_real_trl_logs(fixture, algorithm, reward, kl):
    (diagnosis,) = gammadoctor.diagnose(LIBRARIES / fixture)
    tags = {name: signal.tag for name, signal in diagnosis.signals.items()}
    assert (diagnosis.library, diagnosis.algorithm) == ("TRL", algorithm)
    assert (diagnosis.outcome, diagnosis.step_unit) == ("learned", "updates")
    assert (tags["return"], tags.get("kl")) == (reward, kl)
    assert "episode_length" not in tags
    assert ({"tied_groups", "capped_completions"} <= set(tags)) == (algorithm == "GRPO")


def test_nothing_in_a_librarys_own_log_is_guessed_at():
    diagnoses = gammadoctor.diagnose(LIBRARIES)
    assert len(diagnoses) > 20
    assert [s.tag for each in diagnoses for s in each.signals.values() if s.guessed] == []

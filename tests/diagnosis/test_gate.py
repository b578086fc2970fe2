"""No fix that the algorithm lacks, that is ignored, that goes the wrong way or is contradicted."""

import numpy as np
import pytest

from gammadoctor.diagnosis import gate
from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.symptom import Examination
from gammadoctor.dialects.libraries import DIALECTS
from gammadoctor.dialects.spell import SetUp
from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.hyperparameters import HYPERPARAMETERS
from gammadoctor.model.settings import Setting
from tests.diagnosis.runs import (
    FALL,
    FLAT,
    ROW,
    diagnose,
    dips,
    features,
    off_policy,
    ones,
    ppo,
    rsl_rl,
    stalled,
)
from tests.diagnosis.test_causes import BROKEN

NO_REWARD = ones(60, -200)
JUMP = ppo(ep_rew_mean=FALL, approx_kl=np.where(ROW == 44, 9, 0.01))


def changes(diagnosis):
    return {name: value for fix in diagnosis.fixes for name, value in fix.changes.items()}


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)
def test_no_library_is_given_a_setting_that_its_algorithm_lacks(dialect):
    settings = dict.fromkeys(("ent_coef", "gae_lambda", "target_kl"), Setting(0.5, "saved"))
    remedies = [Remedy(name, "", "", [Change(name, Way.DOWN, 0.1)]) for name in settings]
    for name, allowed in {
        "DQN": [],
        "TD3": [],
        "QMIX": [],
        "MuZero": [],
        "SAC": ["ent_coef"],
    }.items():
        fixes = gate.passed(remedies, SetUp(dialect.spelling, ALGORITHMS[name], settings))
        assert [fix.id for fix in fixes] in ([], allowed)


def test_the_tables_name_only_settings_of_the_schema():
    named = {name for each in ALGORITHMS.values() for name in each.settings}
    assert named == HYPERPARAMETERS.keys() >= {name for name, _ in gate.AGAINST}


@pytest.mark.parametrize(
    ("columns", "offered"),
    [
        (ppo(ep_rew_mean=NO_REWARD), True),
        (ppo(ep_rew_mean=NO_REWARD, entropy_loss=-1.09 + ROW / 5000), False),  # Uniform already.
        (ppo(ep_rew_mean=NO_REWARD, entropy_loss=-np.maximum(1 - ROW / 20, ROW / 99)), False),
        (off_policy(NO_REWARD, ent_coef=0.5 - ROW / 150), False),  # It would end SAC's tuning.
    ],
)
def test_more_entropy_only_for_a_policy_that_is_losing_it(columns, offered):
    diagnosis = diagnose(columns)
    assert diagnosis.cause == "no_signal"
    assert ("ent_coef" in changes(diagnosis)) == offered


def test_a_larger_bonus_is_larger_than_the_one_in_force():
    columns = stalled(entropy_loss=-np.exp(-ROW / 3))
    assert changes(diagnose(columns, ent_coef=0.03))["ent_coef"] == 0.1


@pytest.mark.parametrize(("kl", "offered"), [(0.01, True), (0.0004, False)])
def test_a_lower_rate_only_where_updates_are_not_tiny_already(kl, offered):
    columns = dips(4, 40) | {
        "losses/approx_kl": ones(400, kl),
        "charts/learning_rate": ones(400, 3e-4),
    }
    diagnosis = diagnose(columns)
    assert diagnosis.cause == "unstable"
    assert ("learning_rate" in changes(diagnosis)) == offered


def test_under_an_adaptive_schedule_the_lever_is_the_kl_target():
    columns = rsl_rl(400) | {
        "Train/mean_reward": np.interp(np.arange(400) % 100, [0, 20, 40, 60], [0, 100, 100, 0])
        + np.arange(400) % 2,
        "Loss/learning_rate": 1e-3 * 1.5 ** (np.arange(400) % 3),
    }
    assert changes(diagnose(columns, target_kl=0.01, n_steps=24, n_envs=4096)) == {
        "target_kl": 0.005
    }


def test_trpo_is_not_told_to_lower_its_critics_rate():
    columns = {
        "rollout/ep_rew_mean": FALL,
        "train/policy_objective": ones(60),
        "train/kl_divergence_loss": JUMP["train/approx_kl"],
        "train/learning_rate": ones(60, 1e-3),
    }
    assert changes(diagnose(columns, target_kl=0.5)).keys() == {"target_kl"}


@pytest.mark.parametrize(("loss", "contradicted"), [(0.5, True), (5000, False)])
def test_small_errors_speak_against_normalising(loss, contradicted):
    test = gate.contradicted(Examination(features(stalled(value_loss=loss))))
    assert test(Change("norm_reward", Way.TO, True)) == contradicted


@pytest.mark.parametrize(
    ("saved", "batch"),
    [
        ({}, None),
        ({"batch_size": 32_768, "n_steps": 2048, "n_envs": 64}, 131_072),
        ({"batch_size": 1024, "n_steps": 2048, "n_envs": 1}, None),
    ],
)
def test_a_larger_batch_is_larger_than_a_saved_one_and_fits_the_rollout(saved, batch):
    assert changes(diagnose(JUMP, **saved)).get("batch_size") == batch


def test_an_unsaved_value_is_moved_in_words_and_not_to_a_figure():
    (fix, *_) = diagnose(
        {"reward": FALL, "approx_kl": JUMP["train/approx_kl"], "clipfrac": ones(60, 0.1)}
    ).fixes
    assert (fix.changes, fix.code) == ({}, "")
    assert "learning_rate to a third" in fix.reason


@pytest.mark.parametrize("case", BROKEN, ids=[each[0] for each in BROKEN])
def test_an_assumed_gamma_is_neither_changed_nor_written_out(case):
    diagnosis = diagnose(case[1])
    assert "gamma" not in changes(diagnosis)
    assert not any("0.99" in fix.code for fix in diagnosis.fixes)


def test_no_setting_is_offered_while_episodes_end_at_once():
    diagnosis = diagnose(stalled(ep_len_mean=1, value_loss=5000, explained_variance=0), gamma=0.99)
    assert (diagnosis.cause, changes(diagnosis)) == ("episodes_end_at_once", {})


@pytest.mark.parametrize(
    "columns",
    [
        {"Policy/Entropy": ones(60), "Losses/Value Loss": ones(60)},
        {"Environment/Cumulative Reward": FLAT},
        rsl_rl(10),
    ],
)
def test_advice_is_in_the_librarys_own_terms_or_left_out(columns):
    diagnosis = diagnose(columns)
    said = " ".join([*diagnosis.advice, *(check.how_to_log for check in diagnosis.checklist)])
    assert diagnosis.library and "add_scalar" not in said and "VecMonitor" not in said

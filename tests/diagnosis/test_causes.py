"""Each cause where it must be named, and its look-alike where it must not."""

import numpy as np
import pytest

import gammadoctor
from gammadoctor.folders import resource
from tests.events import diagnosed, healthy_ppo

ROW = np.arange(60)
FLAT = -1200 + 15 * np.random.default_rng(1).normal(size=60)
RISE = healthy_ppo()["rollout/ep_rew_mean"]
FALL = np.where(ROW < 45, RISE, 15)
SPIKES = np.where(ROW % 12 == 6, 1, 0)


def until(row, before, after):
    return np.where(row > ROW, before, after)


def off_policy(returns, loss, q):
    columns = {
        "rollout/ep_rew_mean": returns,
        "rollout/ep_len_mean": np.full(60, 200),
        "time/fps": np.ones(60),
    }
    return columns | {"train/critic_loss": loss * np.ones(60), "train/actor_loss": -q * np.ones(60)}


BROKEN = [
    (
        "update_too_large",
        healthy_ppo(ep_rew_mean=FALL, approx_kl=np.where(ROW == 44, 9, 0.01)),
        None,
        "learning_rate",
    ),
    (
        "reward_scale",
        healthy_ppo(ep_rew_mean=FLAT, value_loss=5000, explained_variance=0),
        None,
        "norm_reward",
    ),
    ("horizon_too_short", healthy_ppo(ep_rew_mean=FLAT, explained_variance=0.99), 0.5, "gamma"),
    ("horizon_too_long", healthy_ppo(ep_rew_mean=FLAT, explained_variance=0.3), 0.9999, "gamma"),
    (
        "entropy_collapse",
        healthy_ppo(ep_rew_mean=FLAT, entropy_loss=-np.exp(-ROW / 3)),
        None,
        "ent_coef",
    ),
    (
        "entropy_collapse",
        healthy_ppo(ep_rew_mean=FALL, std=np.exp(-ROW / 6), approx_kl=until(40, 0.02, 50)),
        None,
        "ent_coef",
    ),
    ("entropy_too_high", healthy_ppo(ep_rew_mean=FALL, std=np.exp(ROW / 10)), None, "ent_coef"),
    ("outlier_batches", healthy_ppo(value_loss=50 + 1e6 * SPIKES), None, "norm_reward"),
    (
        "outlier_batches",
        healthy_ppo(ep_rew_mean=FLAT, grad_norm=1 + 99 * SPIKES),
        None,
        "norm_reward",
    ),
    ("critic_divergence", off_policy(FLAT, np.exp(ROW / 2), 100), None, "learning_rate"),
    ("critic_divergence", off_policy(FLAT, 5, 1000 * ROW), None, "learning_rate"),
    ("no_signal", healthy_ppo(ep_rew_mean=-200), None, "ent_coef"),
    (
        "not_updating",
        healthy_ppo(ep_rew_mean=FLAT, learning_rate=0, approx_kl=0, entropy_loss=-1.09),
        None,
        "learning_rate",
    ),
    ("undetermined", healthy_ppo(ep_rew_mean=FALL), None, "learning_rate"),
]

HEALTHY = {
    "a KL above the folklore limit": healthy_ppo(
        approx_kl=0.038, clip_fraction=0.24, explained_variance=0.999
    ),
    "a trained model that holds its return": healthy_ppo(
        ep_rew_mean=FLAT + 1700, approx_kl=0.038, explained_variance=0.999
    ),
    "one KL spike that did no harm": healthy_ppo(approx_kl=np.where(ROW == 20, 3, 0.01)),
    "explained variance NaN now and then": healthy_ppo(
        explained_variance=np.where(ROW % 7 == 3, np.nan, 0.9)
    ),
    "a solved task's negative fit": healthy_ppo(
        explained_variance=until(30, 0.9, -4), value_loss=until(30, 1, 1e-5)
    ),
    "a large loss that fits": healthy_ppo(value_loss=5000),
    "a settled discrete policy": healthy_ppo(entropy_loss=-np.exp(-ROW / 8)),
    "a Gaussian's negative entropy": healthy_ppo(entropy_loss=-1.42 + ROW / 25),
    "spikes of a tiny loss": healthy_ppo(value_loss=1e-6 + SPIKES),
    "a gradient at twice its median": healthy_ppo(grad_norm=np.where(ROW == 30, 2, 1)),
    "no episode has ended yet": healthy_ppo(ep_rew_mean=until(3, np.nan, RISE)),
    "a dip like those that it came back from": healthy_ppo(
        ep_rew_mean=np.where((ROW > 57) | (abs(ROW - 40) < 2), 60, RISE)
    ),
    "a return with a large constant part": healthy_ppo(ep_rew_mean=5000 + RISE),
    "a critic loss that grows with the return": off_policy(30 * RISE, 0.1 + ROW**2, RISE),
}


@pytest.mark.parametrize(
    ("cause", "columns", "gamma", "setting"), BROKEN, ids=[each[0] for each in BROKEN]
)
def test_a_cause_is_named_with_a_small_fix(tmp_path, cause, columns, gamma, setting):
    diagnosis = diagnosed(tmp_path, columns, gamma=gamma)
    fix = diagnosis.fixes[0]
    assert diagnosis.cause == diagnosis.findings[0].id == cause
    assert diagnosis.severity in ("warning", "critical")
    assert setting in fix.changes and setting in fix.code and len(fix.changes) <= 3
    assert fix.changes_objective or "gamma" not in fix.changes


@pytest.mark.parametrize("name", HEALTHY)
@pytest.mark.parametrize("gamma", [None, 0.9, 0.9999])
def test_look_alikes_are_left_quiet(tmp_path, name, gamma):
    diagnosis = diagnosed(tmp_path, HEALTHY[name], gamma=gamma)
    assert (diagnosis.outcome, diagnosis.severity, diagnosis.cause, diagnosis.fixes) == (
        "learned",
        "ok",
        None,
        (),
    )
    assert not {check.status for check in diagnosis.checklist} & {"warn", "fail"}


@pytest.mark.parametrize("returns", [-500 + 2 * (ROW > 9), -1288 + ROW / 2, -1200 + ROW])
def test_a_drift_of_a_few_per_cent_is_not_learning(tmp_path, returns):
    assert diagnosed(tmp_path, healthy_ppo(ep_rew_mean=returns)).outcome == "stalled"


def test_an_assumed_gamma_is_never_blamed(tmp_path):
    diagnosis = diagnosed(tmp_path, healthy_ppo(ep_rew_mean=FLAT, explained_variance=0.3))
    assert (diagnosis.cause, diagnosis.horizon.gamma.source) == ("undetermined", "assumed")
    assert not any("gamma" in fix.changes for fix in diagnosis.fixes)


def test_a_ruinous_last_update_is_critical_before_the_return_shows_it(tmp_path):
    columns = healthy_ppo(
        approx_kl=until(59, 0.01, 33),
        clip_fraction=until(59, 0.1, 0.999),
        std=until(59, 0.5, 0.15),
        value_loss=1.05,
    )
    diagnosis = diagnosed(tmp_path, columns, gamma=0.99)
    assert (diagnosis.severity, diagnosis.cause) == ("critical", "update_too_large")
    assert [check.status for check in diagnosis.checklist[:2]] == ["pass", "pass"]
    assert diagnosis.fixes[0].changes == {"learning_rate": 1e-4, "target_kl": 0.03}


@pytest.mark.parametrize("row", [40, 59])
def test_a_sudden_blow_up_points_to_bounds_and_not_to_gamma(tmp_path, row):
    columns = healthy_ppo(
        value_loss=until(row, 0.1, 1e12), ep_rew_mean=until(row, RISE / 8, -950_000)
    )
    diagnosis = diagnosed(tmp_path, columns, gamma=0.99)
    assert (diagnosis.outcome, diagnosis.cause) == ("collapsed", "numerical")
    assert diagnosis.findings[0].steps[0] == diagnosis.progress.failure[0] == (row + 1) * 2048
    assert "bounds" in diagnosis.fixes[0].reason
    assert not any("gamma" in fix.changes for fix in diagnosis.fixes)


def test_losses_that_turn_nan(tmp_path):
    broken = until(50, 1, np.nan)
    diagnosis = diagnosed(
        tmp_path, healthy_ppo(value_loss=broken, entropy_loss=-broken, approx_kl=broken / 100)
    )
    assert (diagnosis.outcome, diagnosis.cause, diagnosis.findings[0].steps[0]) == (
        "non_finite",
        "numerical",
        51 * 2048,
    )
    assert [check.status for check in diagnosis.checklist[1:]] == ["fail", "fail", "not_logged"]


def test_a_return_that_ends_in_one_nan(tmp_path):
    assert (
        diagnosed(tmp_path, healthy_ppo(ep_rew_mean=until(59, RISE, np.nan))).outcome
        == "non_finite"
    )


@pytest.mark.parametrize("returns", [None, np.nan])
def test_a_missing_return_is_neither_a_pass_nor_a_divergence(tmp_path, returns):
    diagnosis = diagnosed(tmp_path, healthy_ppo(ep_rew_mean=returns))
    assert (diagnosis.outcome, diagnosis.severity, diagnosis.cause) == ("unknown", "unknown", None)
    assert "VecMonitor" in diagnosis.advice[0]


def test_symptoms_are_folded_under_what_moved_first(tmp_path):
    columns = healthy_ppo(
        ep_rew_mean=FALL, approx_kl=np.where(ROW == 44, 9, 0.01), entropy_loss=until(45, -1, -0.001)
    )
    (finding,) = diagnosed(tmp_path, columns).findings
    assert (finding.id, [symptom.id for symptom in finding.symptoms]) == (
        "update_too_large",
        ["entropy_collapse"],
    )


def test_gamma_one_gets_its_advice(tmp_path):
    diagnosis = diagnosed(tmp_path, healthy_ppo(ep_rew_mean=FLAT, explained_variance=0.3), gamma=1)
    assert diagnosis.fixes[0].changes == {"gamma": 0.95}
    assert "average-reward" in diagnosis.advice[0]


def test_the_demo_runs():
    assert {each.run.name: each.cause for each in gammadoctor.diagnose(resource("demo"))} == {
        "cartpole-healthy": None,
        "cartpole-learning-rate": "update_too_large",
        "cartpole-outliers": "outlier_batches",
        "cartpole-reward-x1000": "reward_scale",
        "mountaincar": "no_signal",
        "pendulum-entropy-bonus": "entropy_too_high",
        "pendulum-gamma-0.3": "horizon_too_short",
        "pendulum-gamma-0.9999": "horizon_too_long",
        "pendulum-normalised": None,
        "pendulum-raw-rewards": "reward_scale",
    }

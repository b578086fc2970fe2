"""Each cause where it must be named, and its look-alike where it must not."""

import numpy as np
import pytest

import gammadoctor
from gammadoctor.diagnosis.causes import CAUSES
from gammadoctor.diagnosis.evidence import RULES
from gammadoctor.folders import resource
from tests.diagnosis.runs import (
    FALL,
    FLAT,
    RISE,
    ROW,
    cleanrl,
    diagnose,
    dips,
    grpo,
    off_policy,
    ones,
    ppo,
    rsl_rl,
    stalled,
    until,
)
from tests.events import diagnosed, healthy_ppo

SLIDE = 10 + 10 / (1 + np.exp((ROW - 20) / 4))
SUCCESS = np.interp(ROW, [0, 10, 25, 35], [0, 1, 1, 0.1])
SHORTER = np.maximum(140 - 6 * ROW, 10)
NO_LOSS = {"rollout/ep_rew_mean": FLAT, "rollout/exploration_rate": ones(60, 0.05)}
SPIKES = np.where(ROW % 12 == 6, 1, 0)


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
        healthy_ppo(ep_rew_mean=FLAT, grad_norm=1 + 99 * SPIKES, value_loss=50),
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
    ("update_too_small", stalled(approx_kl=1e-5, learning_rate=1e-5), None, "learning_rate"),
    ("unstable", dips(4, 40) | {"charts/learning_rate": ones(400, 1e-3)}, None, "learning_rate"),
    ("observation_scale", stalled(value_loss=1e15 / 2.0**ROW), None, "norm_obs"),
    ("temperature_runaway", off_policy(ent_coef=1.3**ROW), None, "ent_coef"),
    ("horizon_too_short", ppo(ep_rew_mean=SLIDE, ep_len_mean=60), 0.9, "gamma"),
    ("horizon_too_short", ppo(ep_rew_mean=SLIDE, ep_len_mean=60), 0.97, "gamma"),
    ("horizon_too_short", ppo(ep_len_mean=RISE), 0.9, "gamma"),
]

# Causes whose remedy is no setting: a run with the fault, and its look-alike without.
PAIRS = {
    "needs_more_steps": (
        lambda: diagnose(stalled(), every=500),
        lambda: diagnose(stalled(), every=5000),
    ),
    "episodes_end_at_once": (
        lambda: diagnose(ppo(ep_rew_mean=0, ep_len_mean=1)),
        lambda: diagnose(ppo(ep_len_mean=1)),  # A bandit that learns.
    ),
    "no_episode_ends": (lambda: diagnose(rsl_rl(200)), lambda: diagnose(rsl_rl(10))),
    "evaluation_gap": (
        lambda: diagnose(ppo(evaluation=RISE / 4)),
        lambda: diagnose(ppo(evaluation=RISE * 4)),
    ),
    "reward_misaligned": (
        lambda: diagnose(ppo(success=SUCCESS)),
        lambda: diagnose(ppo(success=SUCCESS, ep_rew_mean=until(30, RISE, 9))),
    ),
    "reward_misaligned by dying": (
        lambda: diagnose(ppo(ep_rew_mean=-np.sqrt(SHORTER), ep_len_mean=SHORTER)),
        lambda: diagnose(ppo(ep_rew_mean=1 - SHORTER, ep_len_mean=SHORTER)),  # A goal task.
    ),
    "reward_terms": (
        lambda: diagnose(rsl_rl(lift=0, reach=1, torque=-3) | {"Train/mean_reward": FLAT}),
        lambda: diagnose(rsl_rl(collision=0, reach=3, torque=-1) | {"Train/mean_reward": RISE}),
    ),
    "task_changed": (
        lambda: diagnose(ppo(ep_rew_mean=FALL), resume=45),
        lambda: diagnose(ppo(ep_rew_mean=FALL), resume=30),
    ),
    "critic_not_fitting": (
        lambda: diagnose(stalled(explained_variance=0.01)),
        lambda: diagnose(stalled(explained_variance=0.01, value_loss=5000)),
    ),
    "local_optimum": (
        lambda: diagnose(ppo(ep_rew_mean=RISE / 8), env="Swimmer-v5"),
        lambda: diagnose(ppo(), env="Swimmer-v5"),
    ),
    "action_scale": (
        lambda: diagnose(stalled(), action_low="[5. 5.]", action_high="[35. 35.]"),
        lambda: diagnose(off_policy(), action_low="[5. 5.]", action_high="[35. 35.]"),
    ),
    "not_updating": (
        lambda: diagnose(NO_LOSS, learning_starts=500_000, planned=122_880),
        lambda: diagnose(NO_LOSS, learning_starts=500_000, planned=5_000_000),
    ),
    "numerical": (
        lambda: diagnose(ppo(value_loss=until(50, 1, np.nan))),
        lambda: diagnose(ppo(value_loss=np.where(ROW % 2, np.nan, 1))),  # No update, no loss.
    ),
    "entropy_too_high by epsilon": (
        lambda: diagnose({"reward": FLAT, "epsilon": ones(60)}),
        lambda: diagnose({"reward": FLAT, "epsilon": 1 - ROW / 62}),
    ),
    "critic_divergence in a plain loss": (
        lambda: diagnose({"reward": FLAT, "epsilon": 1 - ROW / 62, "Loss": np.exp(ROW / 2)}),
        lambda: diagnose({"reward": FLAT, "Loss": np.exp(ROW / 2)}),  # It may be any loss.
    ),
    "not_updating without a gradient": (
        lambda: diagnose({"reward": FLAT, "grad_norm": ones(60, 0)}),
        lambda: diagnose({"reward": FLAT, "grad_norm": ones(60)}),
    ),
    "no_signal in GRPO": (lambda: diagnose(grpo(tied=0.99)), lambda: diagnose(grpo(tied=0.4))),
    "no_episode_ends in GRPO": (lambda: diagnose(grpo(capped=1)), lambda: diagnose(grpo())),
}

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
    assert (
        setting in fix.changes and setting in fix.code.replace("-", "_") and len(fix.changes) <= 3
    )
    assert fix.changes_objective or "gamma" not in fix.changes


@pytest.mark.parametrize("name", PAIRS)
def test_a_cause_is_told_from_its_look_alike(name):
    broken, alike = (make() for make in PAIRS[name])
    cause = name.split()[0]
    assert (broken.cause, broken.severity in ("warning", "critical")) == (cause, True)
    assert broken.fixes
    assert cause not in [finding.id for finding in alike.findings]


def test_every_cause_has_a_rule_and_a_test():
    tested = {each[0] for each in BROKEN} | {name.split()[0] for name in PAIRS}
    assert {rule.cause for rule in RULES} == tested == CAUSES.keys() - {"undetermined"}


def test_with_no_cause_it_says_what_was_ruled_out_and_offers_an_experiment():
    diagnosis = diagnose(stalled(entropy_loss=None), every=5000)
    cleared, _, missing = diagnosis.findings[0].evidence.partition("Not logged:")
    assert (diagnosis.cause, diagnosis.fixes) == ("undetermined", ())
    assert "updates too large" in cleared and "exploration" not in cleared and "entropy" in missing
    assert "probe the environment" in diagnosis.advice[0]


@pytest.mark.parametrize(("loss", "offer"), [(150, "normalising"), (0.5, "predict, so sweep")])
def test_a_slow_learner_with_a_lagging_critic_is_advised_and_not_alarmed(loss, offer):
    diagnosis = diagnose(ppo(ep_rew_mean=20 + 3 * ROW, explained_variance=0.3, value_loss=loss))
    assert (diagnosis.severity, diagnosis.fixes) == ("ok", ())
    assert "still rising" in diagnosis.advice[0] and offer in diagnosis.advice[1]


@pytest.mark.parametrize(
    ("columns", "step", "status", "words"),
    [
        (ppo(explained_variance=-0.003, value_loss=1), 0, "warn", "explains little"),
        (ppo(explained_variance=-4, value_loss=until(9, 1e9, 5e6)), 0, "warn", "explains little"),
        (stalled(std=1e-8), 2, "warn", "no longer explores"),
        (stalled(entropy_loss=-1.5 - ROW / 65), 2, "pass", "from 1.5 to 2.39"),
        (cleanrl(entropy=np.log(17) - ROW / 40), 2, "pass", "The entropy went from 2.83"),
    ],
)
def test_the_checklist_says_what_its_plot_shows(columns, step, status, words):
    check = diagnose(columns).checklist[step]
    assert check.status == status and words in check.evidence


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

"""Each library's real output, and the conversions that its dialect makes."""

from pathlib import Path

import numpy as np
import pytest

import gammadoctor
from tests.events import diagnosed, healthy_ppo, scalar, write

LIBRARIES = Path(__file__).parents[1] / "fixtures/libraries"
RISING = np.linspace(10, 200, 30)


@pytest.mark.parametrize(
    ("fixture", "library", "algorithm", "steps"),
    [
        ("sb3-ppo", "Stable-Baselines3", "PPO", 20_480),
        ("sb3-contrib-trpo", "Stable-Baselines3", "TRPO", 81_920),
        ("sb3-contrib-tqc", "Stable-Baselines3", "TQC", 14_000),
        ("zoo-ppo", "Stable-Baselines3", "PPO", 16_384),
        ("sbx-ppo", "SBX", "PPO", 24_576),
        ("sb2-ppo2", "Stable-Baselines 2", "PPO2", 20_480),
        ("cleanrl-ppo", "CleanRL", "PPO", 30_720),
        ("rllib-ppo-new", "RLlib (new stack)", "PPO", 8_212),
        ("rllib-ppo-old", "RLlib (old stack)", "PPO", 8_192),
        ("tianshou-ppo", "Tianshou", "PPO/A2C", 20_480),
        ("skrl-ppo", "skrl", "PPO", 24_576 / 4),
        ("skrl-sac", "skrl", "SAC", 12_864 / 4),
        ("torchrl-ppo", "TorchRL", "PPO", 12_288),
        ("rsl-rl-3-ppo", "rsl_rl", "PPO", 128_000),
        ("rsl-rl-6-ppo", "rsl_rl", "PPO", 128_000),
        ("rl-games-ppo", "rl_games", "PPO", 30_720),
        ("sample-factory-appo", "Sample Factory", "APPO", 360_192),
        ("ml-agents-ppo", "ML-Agents", "PPO", 20_000),
        ("dreamer-v3", "DreamerV3", "DreamerV3", 8_000),
    ],
)
def test_real_logs(fixture, library, algorithm, steps):
    for diagnosis in gammadoctor.diagnose(LIBRARIES / fixture):
        signals = diagnosis.signals
        assert (diagnosis.library, diagnosis.algorithm, diagnosis.outcome) == (
            library,
            algorithm,
            "learned",
        )
        for name in ("return", "value_loss"):
            assert signals[name].series.steps[-1] == pytest.approx(steps, rel=0.1)
        # Two even actions, or one of unit std.
        if "entropy" in signals and algorithm != "DreamerV3":
            assert min(abs(signals["entropy"].series.values[0] - h) for h in (0.69, 1.42)) < 0.12


def test_coefficients_and_the_step_axis_come_from_the_saved_settings(tmp_path):
    (tmp_path / "params").mkdir()
    (tmp_path / "params/agent.yaml").write_text(
        "agent: {value_loss_scale: 2.5, entropy_loss_scale: 0.01}"
    )
    (tmp_path / "params/env.yaml").write_text("scene: {num_envs: 64, terrain: {num_envs: 1}}")
    columns = {
        "Loss / Policy loss": [0.0] * 9,
        "Loss / Value loss": [5.0] * 9,
        "Loss / Entropy loss": [-0.014] * 9,
    }
    signals = diagnosed(tmp_path, columns).signals
    assert signals["value_loss"].series.values[0] == 2
    assert signals["entropy"].series.values[0] == pytest.approx(1.4)
    assert signals["entropy"].series.steps[0] == 64 * 2048


def test_current_dreamer_tags_and_its_horizon(tmp_path):
    (tmp_path / "config.yaml").write_text("agent: {horizon: 100}")
    diagnosis = diagnosed(
        tmp_path, {"episode/score": RISING, "train/loss/value": [1e5] * 30, "fps/policy": RISING}
    )
    assert (diagnosis.library, diagnosis.horizon.steps, diagnosis.cause) == ("DreamerV3", 100, None)


def test_in_rllib_a_loss_that_just_stops_was_nan(tmp_path):
    loss = "ray/tune/info/learner/default_policy/learner_stats/vf_loss"
    assert (
        diagnosed(tmp_path, {"ray/tune/episode_reward_mean": RISING, loss: [1.0] * 20}).outcome
        == "non_finite"
    )


def test_rllibs_capped_loss_is_saturation(tmp_path):
    stats = "ray/tune/info/learner/default_policy/learner_stats/"
    columns = {
        f"{stats}vf_loss": [9.9] * 30,
        f"{stats}cur_kl_coeff": [0.2] * 30,
        f"{stats}vf_explained_var": [0.0] * 30,
    }
    diagnosis = diagnosed(
        tmp_path, {"ray/tune/episode_reward_mean": -1200 + 9 * np.sin(RISING), **columns}
    )
    assert diagnosis.cause == "reward_scale"
    assert "vf_clip_param" in diagnosis.fixes[0].code


def test_a_home_made_trainer_is_matched_by_words_and_can_be_corrected(tmp_path):
    columns = {
        "Train/EpisodeReward": RISING,
        "reward_std": RISING,
        "criticLoss": RISING,
        "gradNorm": RISING,
        "mine": RISING[::-1],
    }
    diagnosis = diagnosed(tmp_path, columns)
    tags = {name: signal.tag for name, signal in diagnosis.signals.items() if signal.guessed}
    assert tags == {
        "return": "Train/EpisodeReward",
        "value_loss": "criticLoss",
        "gradient_norm": "gradNorm",
    }
    assert (diagnosis.library, diagnosis.outcome) == (None, "learned")
    corrected = diagnosed(tmp_path, columns, tags={"return": "mine", "gradient_norm": ""})
    assert corrected.outcome != "learned"
    assert "gradient_norm" not in corrected.signals


def test_losses_by_update_are_put_on_the_returns_axis(tmp_path):
    write(
        tmp_path,
        [
            e
            for n in range(1, 30)
            for e in (scalar("reward", 1000 * n, n, n), scalar("value_loss", n, 1, n))
        ],
    )
    assert gammadoctor.diagnose(tmp_path)[0].signals["value_loss"].series.steps[-1] == 29_000


@pytest.mark.parametrize(
    "tags",
    [
        ("train/loss", "val_loss", "f1_score", "grad_norm", "lr"),
        ("critic_loss", "gen_loss"),
        ("kl", "recon_loss", "cross_entropy"),
    ],
)
def test_other_machine_learning_is_not_rl(tmp_path, tags):
    assert diagnosed(tmp_path, dict.fromkeys(tags, RISING)).outcome == "not_rl"


def test_a_users_gradient_tag_is_found_in_a_known_library(tmp_path):
    diagnosis = diagnosed(tmp_path, healthy_ppo() | {"diag/policy_gradient_norm": np.ones(60)})
    assert diagnosis.checklist[3].status == "pass"

"""The measure that a run is judged by, its phases and its outcome."""

import numpy as np
import pytest

from tests.diagnosis.runs import (
    FALL,
    FLAT,
    RISE,
    ROW,
    cleanrl,
    diagnose,
    off_policy,
    ones,
    ppo,
    running_mean,
    stalled,
    until,
)
from tests.events import diagnosed

NOISE = np.random.default_rng(2).normal(size=60)


@pytest.mark.parametrize(("episodes", "each"), [(60, 4), (200, 10), (600, 4), (3000, 40)])
def test_a_running_mean_of_noise_about_zero_neither_learns_nor_collapses(episodes, each):
    for seed in range(40):
        columns, steps = running_mean(np.random.default_rng(seed).normal(size=episodes), each)
        assert diagnose(columns, steps=steps).outcome in ("stalled", "too_short")


@pytest.mark.parametrize("episodes", [200, 3000])
def test_a_running_mean_shows_a_rise_of_twice_an_episodes_noise(episodes):
    for seed in range(20):
        rise = np.linspace(0, 4, episodes).clip(max=2)
        columns, steps = running_mean(rise + np.random.default_rng(seed).normal(size=episodes), 10)
        assert diagnose(columns, steps=steps).outcome == "learned"


def test_a_peak_in_the_first_episodes_is_no_collapse():
    episodes = np.random.default_rng(0).normal(size=400)
    episodes[4:8] += 6
    columns, steps = running_mean(episodes)
    assert diagnose(columns, steps=steps).outcome == "stalled"


@pytest.mark.parametrize("steps", [np.arange(10), np.full(12_000, 2048)])
def test_points_without_training_behind_them_show_nothing(steps):
    diagnosis = diagnose({"rollout/ep_rew_mean": np.linspace(0, 9, len(steps))}, steps=steps)
    assert (diagnosis.outcome, diagnosis.severity) == ("too_short", "unknown")


@pytest.mark.parametrize("planned", [None, 1e10])
def test_few_points_of_long_training_can_stall(planned):
    columns = {"rollout/ep_rew_mean": ones(10, -200), "rollout/ep_len_mean": ones(10, 200)}
    diagnosis = diagnose(columns, every=30_000, planned=planned)
    assert (diagnosis.outcome, diagnosis.cause) == ("stalled", "no_signal")


@pytest.mark.parametrize(
    ("columns", "signal", "words"),
    [
        (stalled(evaluation=RISE), "eval_return", "evaluation return rose"),
        (ppo(ep_rew_mean=None, evaluation=RISE), "eval_return", "evaluation return rose"),
        (stalled(success=RISE / 320), "success_rate", "success rate rose"),
        ({"Environment/Cumulative Reward": NOISE, "Self-play/ELO": 1200 + RISE}, "elo", "ELO rose"),
        ({"Reward / Instantaneous reward (mean)": RISE}, "step_reward", "reward per step rose"),
        (
            off_policy(-np.sqrt(1 + 9 * ROW)) | {"rollout/ep_len_mean": 1 + 9.0 * ROW},
            "step_reward",
            "reward per step rose",
        ),
    ],
)
def test_the_measure_that_shows_learning_is_named(columns, signal, words):
    diagnosis = diagnose(columns)
    assert (diagnosis.outcome, diagnosis.progress.signal) == ("learned", signal)
    assert words in diagnosis.headline


def test_a_success_rate_that_stays_low_does_not_excuse_a_stall():
    assert diagnose(stalled(success=RISE / 3200)).outcome == "stalled"


def test_a_return_that_is_the_same_whoever_wins_is_not_judged():
    diagnosis = diagnose({"total_reward": ones(200)})
    assert (diagnosis.outcome, diagnosis.severity, diagnosis.cause) == ("unknown", "unknown", None)


@pytest.mark.parametrize(
    ("level", "length", "severity"),
    [(480, 480, "ok"), (-170, 200, "unknown"), (9.4, 9.4, "unknown")],
)
def test_a_resumed_log_that_holds_its_level_gets_no_warning(level, length, severity):
    columns = ppo(ep_rew_mean=level * (1 + NOISE / 99), ep_len_mean=length * (1 + NOISE / 99))
    diagnosis = diagnose(columns, steps=np.linspace(600_000, 1_000_000, 60))
    assert (diagnosis.severity, diagnosis.cause) == (severity, None)
    assert "before this log begins" in diagnosis.headline


def test_a_resumed_log_that_wavers_has_not_collapsed():
    wave = 5000 + 700 * np.sin(ROW / 6 - 1.5)
    columns = ppo() | {"rollout/ep_rew_mean": wave[:40]}
    assert diagnose(columns, steps=np.linspace(6e5, 1e6, 60)).severity == "ok"


def test_a_failure_that_its_critic_predicts_well_has_not_learned():
    flat = 9.4 + NOISE / 30
    diagnosis = diagnose(ppo(ep_rew_mean=flat, ep_len_mean=flat, explained_variance=0.995))
    assert (diagnosis.outcome, diagnosis.severity) == ("stalled", "warning")


def test_the_false_dip_after_a_resume_is_left_out():
    refill = np.where(ROW >= 54, (ROW - 53) / 10, 1)
    diagnosis = diagnose(ppo(ep_rew_mean=RISE * refill, ep_len_mean=200 * refill), resume=54)
    assert (diagnosis.outcome, diagnosis.severity) == ("learned", "ok")


def test_a_harder_lesson_is_no_collapse():
    columns = {
        "Environment/Cumulative Reward": until(40, RISE, 20 + 3 * (ROW - 40)),
        "Environment/Lesson Number/height": until(40, 0, 1),
    }
    diagnosis = diagnose(columns)
    assert (diagnosis.outcome, diagnosis.severity) == ("learned", "ok")
    assert [(each.begun_by, each.progress.outcome) for each in diagnosis.progress.phases] == [
        ("", "learned"),
        ("a new lesson", "learned"),
    ]


def test_longer_episodes_do_not_fake_learning():
    length = until(30, 200, 600)
    diagnosis = diagnose(cleanrl(returns=length * (1 + NOISE / 50), lengths=length))
    assert (diagnosis.outcome, diagnosis.cause) == ("stalled", "task_changed")


def test_a_ruinous_update_at_a_resume_is_the_learners_fault():
    columns = ppo(ep_rew_mean=FALL, approx_kl=np.where(ROW == 44, 9, 0.01))
    assert diagnose(columns, resume=45).cause == "update_too_large"


@pytest.mark.parametrize(
    ("returns", "words"),
    [
        (until(50, RISE, 200), " and ends at about 200"),
        (-1200 - 8 * ROW, "going from -1,200 to -1,668"),
        (FLAT, "stalled, with its return at about -1,2"),
    ],
)
def test_the_verdict_says_where_the_curve_ends(returns, words):
    assert words in diagnose(ppo(ep_rew_mean=returns)).headline


def test_json_names_the_measure(cli, tmp_path):
    diagnosed(tmp_path, stalled(evaluation=RISE))
    (run,) = cli.json("diagnose", tmp_path)["runs"]
    assert run["progress"] == {"signal": "eval_return", "tag": "eval/mean_reward"}


def test_a_dive_and_a_return_to_the_start_is_no_learning():
    dive = FLAT / 4 - 9000 * np.exp(-(((ROW - 12) / 4) ** 2))
    assert diagnose(ppo(ep_rew_mean=dive)).outcome == "stalled"
    flattered = ppo(ep_rew_mean=dive, ep_len_mean=np.minimum(10 + 20 * ROW, 200))
    assert diagnose(flattered).outcome == "learned"

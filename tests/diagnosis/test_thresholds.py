"""Every threshold has a reason, and a case just inside it and one just outside."""

import pkgutil
import re
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import gammadoctor.diagnosis
from gammadoctor.diagnosis.curve import Curve
from gammadoctor.diagnosis.noise import Stretches
from gammadoctor.diagnosis.progress import Standing
from gammadoctor.diagnosis.symptoms import (
    critic,
    episodes,
    extent,
    horizon,
    numbers,
    policy,
    returns,
    task,
    updates,
)
from gammadoctor.diagnosis.trend import Trend
from tests.diagnosis.runs import (
    FALL,
    FLAT,
    RISE,
    ROW,
    cleanrl,
    diagnose,
    dips,
    features,
    grpo,
    off_policy,
    ones,
    ppo,
    rllib,
    rsl_rl,
    shows,
    stalled,
    until,
)
from tests.diagnosis.summaries import are_one, course, one_point, part, trails

PACKAGE = "gammadoctor.diagnosis."
MODULES = [
    import_module(each.name)
    for each in pkgutil.walk_packages(gammadoctor.diagnosis.__path__, PACKAGE)
    if ".probe" not in each.name
]
NOT_THRESHOLDS = {"curve.LARGEST", "symptom.FROM_THE_OUTSET"}


@cache
def thresholds():
    """Map each public numeric constant's name to its module and the line above it."""
    pattern = re.compile(r"^(.*)\n([A-Z][A-Z_]*) = -?\d", re.M)
    found = {
        f"{module.__name__.removeprefix(PACKAGE).removeprefix('symptoms.')}.{name}": (module, above)
        for module in MODULES
        for above, name in pattern.findall(Path(module.__file__).read_text("utf-8"))
    }
    return {name: where for name, where in found.items() if name not in NOT_THRESHOLDS}


def trend(means, error=1e-6, opening=None):
    """A trend with these stretches, each of one point unless `opening` gives a start of its own."""
    values = np.array(means, float)
    opening = means[0] if opening is None else opening
    errors, none = [error / 2**0.5] * len(values), [0.0] * len(values)
    stretches = Stretches(
        values,
        list(range(len(values))),
        list(values),
        errors,
        opening,
        errors[0],
        0,
        False,
        0,
        none,
    )
    return Trend(Curve(np.arange(len(values)), values), stretches)


def ramp(start, end, held=5):
    return [*np.linspace(start, end, 10), *[end] * held]


def first(count, columns):
    return {tag: np.asarray(values)[: int(count)] for tag, values in columns.items()}


def spikes(count, height, level=1.0):
    return np.where((ROW % 8 == 4) & (8 * count > ROW), height, level)


def standing(columns, **options):
    return features(columns, **options).standing


def breaks(values, **options):
    return bool(features(cleanrl(len(values), returns=values), **options).breaks)


def drop(size=50, over=1, noise=0.1):
    """100 rows that rise to 100, and from row 70 fall by `size`."""
    rows = np.arange(100)
    fall = size * ((rows - 69) / over).clip(0, 1)
    return np.minimum(10 * rows, 100) - fall + noise * (rows % 2 - 0.5)


def status(number, columns):
    return diagnose(columns).checklist[number].status


def few_long_episodes(count):
    """A likely rise of a policy that narrows, over that many episodes."""
    run = features(ppo(ep_len_mean=60 * 4096 / count), every=4096)
    return run.judge._rose_on_few_episodes(trend(ramp(0, 100), error=50))


HELD = ppo(ep_rew_mean=FLAT + 1700)
NAN = np.nan

# The threshold, a test of a run with one figure x, an x where it holds, and one where it does not.
# fmt: off
EDGES = {
    "trend.SIGNIFICANT": (lambda x: trend(ramp(0, x), error=1).rose, 4.5, 3.5),
    "trend.PROBABLE": (lambda x: trend(ramp(0, x), error=1).probably_rose, 1.5, 1.1),
    "trend.VERY_SIGNIFICANT": (lambda x: trend([0, *[x] * 9], error=1).rose, 11, 9),
    "trend.CLEAR_CHANGE": (lambda x: trend([100 - x, 100, 100 - x / 2, 100], 0.1).rose, 25, 19),
    "trend.STEADY_GAIN": (lambda x: trend(ramp(100 - x, 100, held=0)).rose, 12, 8),
    "trend.HELD_GAIN": (lambda x: trend(ramp(100 - x, 100)).rose, 4, 2),
    "trend.STEADY_SETBACK": (lambda x: trend([85, 90, 95, 95 - 15 * x, 100]).rose, 0.14, 0.2),
    "trend.NEAR_BEST": (lambda x: trend([0, 0, 0, 0, 0, 100, 100 - x]).begins_to_rise, 20, 30),
    "trend.LOST": (lambda x: trend([*ramp(0, 100), 100 - x]).collapsed, 55, 45),
    "trend.ALL_BUT_LOST": (lambda x: trend([0, 10, 100, 100, 100 - x], error=24).collapsed, 85, 75),
    "trend.LASTING": (lambda x: trend([100] * x + [10] * (20 - x)).collapsed, 6, 4),
    "trend.STILL_RISING": (lambda x: trend([0, 100 - x, 100 - x, 100]).plateau, 8, 12),

    "budget.FEW_STEPS": (lambda x: features(off_policy(), every=x / 60).budget.is_small, 9000, 11_000),
    "budget.FEW_UPDATES": (lambda x: features(first(x, stalled())).budget.is_small, 18, 22),
    "budget.FEW_EPISODES": (
        lambda x: features(stalled(ep_len_mean=122_880 / x)).budget.is_small, 25, 35),
    "budget.EVERY_UPDATE_LOGGED": (
        lambda x: features(stalled(), every=x / 60).budget.updates is not None, 180e3, 220e3),
    "budget.PLACEHOLDER_PLAN": (lambda x: features(stalled(), planned=x).budget.planned, 9e8, 1.1e9),
    "budget.MANY_UPDATES": (lambda x: features(cleanrl(x), every=100).budget.many_updates, 110, 90),

    "progress.LEAST_POINTS": (
        lambda x: standing({"charts/episodic_return": np.arange(x)}) != Standing.SHORT, 5, 4),
    "progress.LEAST_STEPS": (lambda x: features(cleanrl(returns=RISE), every=x / 60).learned, 600, 420),
    "progress.WEAK_GAIN": (
        lambda x: standing(ppo(ep_rew_mean=np.minimum(100 - x + x * ROW / 20, 100))) == Standing.CAPPED, 45, 55),
    "progress.LATE_START": (
        lambda x: standing(stalled(), steps=np.linspace(x * 1e6, 1e6, 60)) == Standing.HOLDING, 0.25, 0.15),
    "progress.TRAINED_FIT": (
        lambda x: features(HELD | {"train/explained_variance": ones(60, x)}).learned, 0.93, 0.85),
    "progress.SURVIVAL": (
        lambda x: features(ppo(ep_rew_mean=x, ep_len_mean=x, explained_variance=0.995)).learned, 35, 25),
    "progress.MOSTLY_SUCCEEDS": (lambda x: shows(task.mostly_succeeds, ppo(success=ones(60, x))), 0.55, 0.45),
    "progress.LONGER_LIFE": (
        lambda x: features(off_policy(-np.sqrt(np.minimum(1 + ROW * x / 20, x)))
                           | {"rollout/ep_len_mean": np.minimum(1 + ROW * x / 20, x)}).learned, 24, 16),
    "progress.SCARCE_EPISODES": (few_long_episodes, 250, 350),
    "progress.ELO_SCALE": (
        lambda x: features({"elo": 1200 + x * np.minimum(ROW / 59, 1)}).learned, 24, 16),

    "phases.RESUME_PAUSE": (lambda x: breaks(drop(), resume=70, pause=x), 1.8, 1.2),
    "phases.WIDEST_HOLE": (
        lambda x: breaks(drop(), resume=70, steps=1000 * (np.arange(100) + (x - 1) * (np.arange(100) >= 70))), 4, 6),
    "phases.REFILLING": (
        lambda x: len(features(ppo(ep_len_mean=np.where(ROW == 40, 200 * x, 200)), resume=40).measure) < 60, 0.4, 0.6),
    "phases.SIDE_POINTS": (
        lambda x: bool(features(stalled(ep_len_mean=until(x, 100, 200))).breaks), 4, 3),
    "phases.SETTLING": (lambda x: breaks(drop(90, over=x), resume=70), 12, 20),
    "phases.JUMP": (lambda x: breaks(drop(x), resume=70), 35, 25),
    "phases.JUMP_OVER_NOISE": (lambda x: breaks(drop(noise=50 / x), resume=70), 7, 5),

    "non_finite.LONGEST_PAUSE": (
        lambda x: bool(features(ppo(value_loss=np.where((abs(ROW - 20.5) < 1) | (60 - x <= ROW), NAN, 1))).broken), 7, 6),

    "exploration.SPENT_ENTROPY": (
        lambda x: shows(policy.randomness_is_spent, ppo(entropy_loss=until(20, -1, -x))), 0.08, 0.12),
    "exploration.SPENT_STD": (
        lambda x: shows(policy.randomness_is_spent, ppo(std=until(20, 1, x))), 0.025, 0.035),
    "exploration.STILL_RANDOM": (lambda x: shows(policy.still_random, ppo(std=until(20, 1, x))), 0.93, 0.87),
    "exploration.UNIT_GAUSSIAN_TOLERANCE": (
        lambda x: features(cleanrl(entropy=1.419 - x - ROW / 100)).randomness.is_gaussian, 0.015, 0.033),

    "checks.step.LEAST_POINTS": (lambda x: status(1, ppo() | {"train/value_loss": ones(x)}) == "pass", 4, 3),
    "checks.explained_variance.FAIR_FIT": (lambda x: status(0, stalled(explained_variance=x)) == "pass", 0.55, 0.45),
    "checks.entropy.NO_NOISE": (lambda x: status(2, stalled(std=x)) == "pass", 0.013, 0.008),

    "returns.FLAT_SHARE": (lambda x: shows(returns.flat_return, ppo(ep_rew_mean=until(x, -200, -150))), 58, 55),
    "returns.SAME_RETURN": (
        lambda x: shows(returns.flat_return, ppo(ep_rew_mean=-200 + 200 * x * (ROW % 3 - 1))), 8e-4, 1.3e-3),
    "returns.ON_THE_FLOOR": (
        lambda x: shows(returns.on_its_floor, ppo(ep_rew_mean=[1, -1, *[x - 1] * 58])), 0.02, 0.04),
    "returns.REPEATED_FALLS": (lambda x: shows(returns.repeated_falls, dips(x, 60)), 3, 2),
    "returns.TIME_LOST": (lambda x: shows(returns.repeated_falls, dips(4, x)), 30, 20),
    "returns.FAR_FROM_TUNED": (
        lambda x: shows(returns.far_from_published, ppo(ep_rew_mean=np.minimum(ROW / 20, 1) * 282 * x), env="Swimmer-v5"), 0.2, 0.3),

    "extent.MODEST_STEPS": (lambda x: shows(extent.little_training, off_policy(), every=x / 60), 45e3, 55e3),
    "extent.MODEST_UPDATES": (lambda x: shows(extent.little_training, first(x, stalled()), every=4096), 27, 33),
    "extent.MODEST_EPISODES": (lambda x: shows(extent.little_training, stalled(ep_len_mean=122_880 / x)), 90, 110),
    "extent.EARLY_IN_PLAN": (lambda x: shows(extent.early_in_plan, stalled(), planned=122_880 / x), 0.08, 0.12),
    "extent.HIGH_EPSILON": (
        lambda x: shows(extent.still_exploring, {"reward": FLAT, "epsilon": np.linspace(1, x, 60)}), 0.25, 0.15),
    "extent.FALLING_TEMPERATURE": (lambda x: shows(extent.still_exploring, off_policy(ent_coef=until(50, 1, x))), 0.7, 0.9),
    "extent.LONG_RUN": (lambda x: shows(extent.long_run, cleanrl(x)), 330, 270),

    "critic.LEAST_POINTS": (lambda x: shows(critic.large_error, ppo() | {"train/value_loss": ones(x, 1e3)}), 8, 7),
    "critic.SMALL_ERROR": (lambda x: shows(critic.small_error, ppo(value_loss=x)), 8, 12),
    "critic.LARGE_ERROR": (lambda x: shows(critic.large_error, ppo(value_loss=x)), 450, 350),
    "critic.HUGE_ERROR": (lambda x: shows(critic.huge_error, ppo(value_loss=x)), 11e3, 9e3),
    "critic.NO_ERROR": (lambda x: shows(critic.fair_error, ppo(value_loss=x)), 0.012, 0.008),
    "critic.AT_THE_CAP": (lambda x: shows(critic.capped_error, rllib(x)), 9, 8),
    "critic.PINNED": (lambda x: shows(critic.fit_is_pinned, ppo(explained_variance=x)), -0.08, 0.12),
    "critic.GOOD_FIT": (lambda x: shows(critic.fit_is_good, ppo(explained_variance=x)), 0.75, 0.65),
    "critic.ERROR_GROWTH": (lambda x: shows(critic.error_runs_away, off_policy(loss=until(30, 1e5, 1e5 * x))), 120, 80),
    "critic.BEYOND_REWARDS": (lambda x: shows(critic.values_run_away, off_policy(q=until(45, 100, 1225 * x))), 3.5, 2.5),
    "critic.FAR_BEYOND_REWARDS": (lambda x: shows(critic.huge_first_values, off_policy(q=1225 * x)), 120, 80),
    "critic.STILL_DRIFTING": (lambda x: shows(critic.values_drift, off_policy(q=until(45, 1, x))), 1.3, 1.1),
    "critic.LOSS_SPIKE": (lambda x: shows(critic.error_spikes, ppo(value_loss=spikes(5, 1e3 * x, 1e3))), 120, 80),
    "critic.RECURRING": (lambda x: shows(critic.error_spikes, ppo(value_loss=spikes(x, 1e6))), 2, 1),

    "policy.GROWN_STD": (lambda x: shows(policy.std_grew, ppo(std=until(20, 1, x))), 1.6, 1.4),
    "policy.EXPLODED_STD": (lambda x: shows(policy.std_exploded, ppo(std=until(20, 1, x))), 6, 4),
    "policy.EARLY_SHARE": (lambda x: shows(policy.spent_early, ppo(entropy_loss=until(x, -1, -0.01))), 15, 21),
    "policy.LARGE_BONUS": (lambda x: shows(policy.bonus_is_large, ppo(), ent_coef=x), 0.1, 0.05),
    "policy.NEGATIVE_BONUS": (lambda x: shows(policy.bonus_is_negative, ppo(), ent_coef=x), -0.06, -0.04),
    "policy.HOT_TEMPERATURE": (lambda x: shows(policy.temperature_is_hot, off_policy(FLAT / 100, ent_coef=x)), 0.6, 0.4),
    "policy.RUNAWAY_TEMPERATURE": (lambda x: shows(policy.temperature_runs_away, off_policy(ent_coef=until(50, 1, x))), 12, 8),

    "updates.NIL_KL": (lambda x: shows(updates.kl_is_nil, ppo(approx_kl=x)), 8e-8, 1.2e-7),
    "updates.TINY_KL": (lambda x: shows(updates.kl_is_tiny, ppo(approx_kl=x)), 4e-4, 6e-4),
    "updates.RARELY_CLIPPED": (lambda x: shows(updates.rarely_clipped, ppo(clip_fraction=x)), 0.015, 0.025),
    "updates.HIGH_KL": (lambda x: shows(updates.kl_is_high, ppo(approx_kl=x)), 0.12, 0.08),
    "updates.VERY_HIGH_KL": (lambda x: shows(updates.kl_is_very_high, ppo(approx_kl=x)), 0.6, 0.4),
    "updates.RUINOUS_KL": (lambda x: shows(updates.kl_ends_ruinous, ppo(approx_kl=until(59, 0.01, x))), 6, 4),
    "updates.LAG": (
        lambda x: shows(updates.kl_jumps, ppo(ep_rew_mean=FALL, approx_kl=np.where(45 - x == ROW, 2, 0.01))), 12, 18),
    "updates.TINY_RATE": (lambda x: shows(updates.rate_is_nil, ppo(learning_rate=x)), 8e-7, 1.2e-6),
    "updates.HIGH_RATE": (lambda x: shows(updates.rate_is_high, off_policy(learning_rate=x)), 0.014, 0.01),
    "updates.HIGH_FOR_ANY_NETWORK": (
        lambda x: shows(updates.rate_is_high, {"rollout/exploration_rate": ones(60), "train/learning_rate": ones(60, x)}), 4e-3, 2e-3),
    "updates.LOW_RATE": (lambda x: shows(updates.rate_is_low, ppo(learning_rate=x)), 2.5e-5, 4e-5),
    "updates.GRADIENT_SPIKE": (lambda x: shows(updates.gradient_spikes, ppo(grad_norm=spikes(5, x))), 12, 8),
    "updates.RECURRING_SPIKES": (lambda x: shows(updates.gradient_spikes, ppo(grad_norm=spikes(x, 99))), 3, 2),
    "updates.LONGEST_WARM_UP": (
        lambda x: shows(updates.never_updates, {"rollout/exploration_rate": ones(60)}, every=x / 60), 110e3, 90e3),

    "numbers.BLOW_UP": (lambda x: shows(numbers.loss_blows_up, ppo(value_loss=until(55, 10, 10 * x))), 1.2e5, 8e4),
    "numbers.RARE_NAN": (lambda x: shows(numbers.passing_nan, ppo(value_loss=np.where(ROW % x == 1, NAN, 1))), 6, 4),

    "horizon.TINY_HORIZON": (lambda x: shows(horizon.horizon_is_tiny, ppo(), gamma=x), 0.8, 0.85),
    "horizon.SHORT_HORIZON": (lambda x: shows(horizon.horizon_is_short, ppo(), gamma=x), 0.9, 0.92),
    "horizon.MODEST_HORIZON": (lambda x: shows(horizon.episodes_outlast_horizon, ppo(), gamma=x), 0.98, 0.99),
    "horizon.MANY_HORIZONS": (lambda x: shows(horizon.horizon_is_short, ppo(ep_len_mean=x), gamma=0.9), 55, 45),
    "horizon.BEYOND_HORIZON": (lambda x: shows(horizon.episodes_outlast_horizon, ppo(ep_len_mean=x), gamma=0.9), 16, 12),
    "horizon.LONG_HORIZON": (lambda x: shows(horizon.horizon_is_long, ppo(), gamma=x), 0.997, 0.995),
    "horizon.FULL_SUMS": (lambda x: shows(horizon.lambda_is_high, ppo(), gae_lambda=x), 1.0, 0.98),

    "episodes.AT_ONCE": (lambda x: shows(episodes.episodes_end_at_once, ppo(ep_len_mean=x)), 2, 3),
    "episodes.AT_THE_LIMIT": (
        lambda x: shows(episodes.episodes_still_fail, ppo(ep_len_mean=np.minimum(ROW + 1, 61 - x))), 3, 6),
    "episodes.UPDATES_WITHOUT_AN_EPISODE": (lambda x: shows(episodes.no_return_logged, rsl_rl(x)), 70, 50),
    "episodes.OVERDUE": (lambda x: shows(episodes.returns_stop, first(5 + x, cleanrl()) | {"charts/episodic_return": FLAT[:5]}), 12, 8),
    "episodes.CAPPED_SHARE": (lambda x: shows(episodes.completions_are_capped, grpo(capped=x)), 0.95, 0.85),
    "episodes.LEAST_EVALUATIONS": (
        lambda x: shows(episodes.evaluation_trails, ppo(evaluation=ones(x, -100))), 4, 3),
    "episodes.EVALUATION_GAP": (lambda x: shows(episodes.evaluation_trails, ppo(evaluation=RISE * (1 - x))), 0.45, 0.35),
    "episodes.OTHER_UNITS": (
        lambda x: shows(episodes.evaluation_trails, {"reward": RISE, "test_reward": RISE * x}), 0.06, 0.04),

    "task.MUCH_SHORTER": (
        lambda x: shows(task.ending_pays, ppo(ep_rew_mean=until(20, -100, -200 * x), ep_len_mean=until(20, 100, 100 * x))), 0.2, 0.3),
    "task.PAYS_WORSE": (
        lambda x: shows(task.ending_pays, ppo(ep_rew_mean=until(20, -100, -10 - 10 * x), ep_len_mean=until(20, 100, 10))), 0.13, 0.07),
    "task.LASTING_SUCCESS": (
        lambda x: shows(task.success_falls_alone, {"reward": RISE, "success": np.where((ROW >= 10) & (10 + x > ROW), 0.9, 0)}), 11, 7),
    "task.UNPAID": (lambda x: shows(task.goal_is_unpaid, rsl_rl(lift=x, alive=1)), 8e-5, 1.2e-4),
    "task.TIED_SHARE": (lambda x: shows(task.groups_are_tied, grpo(tied=x)), 0.95, 0.85),
    "task.WIDE_BOUND": (lambda x: shows(task.bounds_are_off, ppo(), action_low=f"[-1. -{x}.]", action_high=f"[1. {x}.]"), 25, 15),
    "task.NARROW_BOUND": (lambda x: shows(task.bounds_are_off, ppo(), action_low=f"[-{x}]", action_high=f"[{x}]"), 0.08, 0.12),
    "task.VERY_WIDE_BOUND": (
        lambda x: shows(task.actions_are_spread_wide, off_policy(), action_low=f"[-{x}.]", action_high=f"[{x}.]"), 100, 60),
    "task.HUGE_INPUT": (lambda x: shows(task.inputs_are_huge, ppo(), largest_input=x), 1200, 800),
    "task.TINY_INPUT": (lambda x: shows(task.inputs_are_tiny, ppo(), largest_input=x), 8e-4, 1.2e-3),

    "siblings.FAR_BEHIND": (lambda x: trails(course(0, 100 - x), course(0, 100)), 55, 45),
    "siblings.NOTICEABLE": (lambda x: trails(course(100 - x, 100 - x), course(100 - x, 100)), 24, 16),
    "siblings.OVER_NOISE": (lambda x: trails(course(0, 0, noise=50 / x), course(0, 100)), 2.4, 1.6),
    "siblings.OTHER_SCALE": (lambda x: trails(course(10, 10), course(10 * x, 200)), 2.5, 3.5),
    "siblings.SAME_START": (lambda x: trails(course(0, 0), course(100 * x, 100)), 0.015, 0.025),
    "siblings.ALIKE_START": (lambda x: trails(course(10 - 10 * x, 10), course(10, 100), task=""), 0.2, 0.3),

    "trainings.STEP_GAP": (lambda x: are_one(part(1), part(2, first=100_000 + 1000 * x)), 2.5, 3.5),
    "trainings.REWIND": (lambda x: are_one(part(1), part(2, first=100_000 / (1 + x))), 0.08, 0.12),
    "trainings.CARRIES_OVER": (
        lambda x: are_one(part(1, std=(0.5, 0.5)), part(2, first=101_000, std=(0.5 + x / 2, 0.4))), 0.05, 0.07),
    "trainings.NEARER_THE_OLD": (lambda x: are_one(part(1), part(2, std=(0.5 + x / 2, 0.4), pause=9000)), 0.16, 0.24),
    "trainings.AT_ONCE": (lambda x: are_one(part(1), part(2, std=(0.5, 0.4), returns=(20, 30), pause=x)), 50, 70),
    "trainings.LIKE_FRESH": (
        lambda x: are_one(*(one_point(n, r) for n, r in enumerate((100, 130, 100 + 100 * x), 1))), 0.6, 0.4),
}
# fmt: on


def separates(name):
    holds, inside, outside = EDGES[name]
    return bool(holds(inside)), bool(holds(outside))


def test_every_threshold_has_a_reason_and_an_edge():
    found = thresholds()
    assert found.keys() == EDGES.keys()
    assert [
        name for name, (_, above) in found.items() if not re.fullmatch(r"# .{30,}", above)
    ] == []


@pytest.mark.parametrize("name", EDGES)
def test_each_side_of_a_threshold(name):
    assert separates(name) == (True, False)


@pytest.mark.parametrize("factor", [0.5, 2])
@pytest.mark.parametrize("name", EDGES)
def test_halving_or_doubling_a_threshold_is_noticed(name, factor, monkeypatch):
    home, constant = thresholds()[name][0], name.rpartition(".")[2]
    value = getattr(home, constant)
    monkeypatch.setattr(home, constant, type(value)(value * factor))
    assert separates(name) != (True, False)

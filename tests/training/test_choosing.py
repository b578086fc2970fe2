"""What a search chooses, with made-up results in place of training."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.false_cures import NOISES, PPO, false_cures, search
from gammadoctor.model.run import Series
from gammadoctor.trials.search import curves, gammas, ideas, ranking


def won(train, **options):
    found = ranking.winner(job := search(train, **options))
    assert len(job.tried) <= job.search.budget
    return found and found.arm.changes


def test_it_ends_with_only_the_change_that_matters():
    assert won(lambda now, _: 100 * now["norm_reward"]) == {"norm_reward": True}
    assert won(lambda now, _: 100 * (now["gamma"] < 0.97)) == {"gamma": 0.95}


def test_what_helps_is_combined():
    def train(now, _):
        return (
            30 * now["norm_obs"] + 40 * (now["gamma"] > 0.99) + 50 * (now["learning_rate"] > 5e-4)
        )

    assert train(PPO | won(train), 0) == 120


def test_a_change_that_helps_only_once_normalised_is_found():
    def train(now, _):
        return 100 * (now["norm_reward"] and now["learning_rate"] > 5e-4)

    assert won(train) == {"norm_reward": True, "learning_rate": 9e-4}


def test_it_goes_on_the_way_that_helps_and_not_the_other():
    job = search(lambda now, _: -abs(np.log(now["learning_rate"] / 3e-3)))
    assert ranking.winner(job).arm.changes["learning_rate"] == 2.7e-3
    assert [each.idea for each in job.tried].count("smaller updates") <= 1


def test_a_lucky_seed_is_found_out_and_the_search_goes_on_with_the_other():
    def train(now, seed):
        return 100 * ((now["norm_obs"] and seed == 0) or now["learning_rate"] > 5e-4)

    assert train(PPO | won(train), 1) == 100


def test_a_step_that_helped_on_a_lucky_seed_is_kept_though_going_further_did_not():
    def train(now, seed):
        gain = 50 * (5e-4 < now["learning_rate"] < 2e-3)
        return now["norm_obs"] * (gain + (100 if seed == 0 else 10))

    tried = search(train, budget=14).tried
    assert max(each.score for each in tried if each.seeds == [1]) == 60


def test_a_change_is_not_left_out_because_one_seed_did_without_it():
    def train(now, seed):
        return 100 * (now["norm_obs"] and (now["norm_reward"] or seed == 0))

    assert won(train) == {"norm_reward": True, "norm_obs": True}


@pytest.mark.parametrize(("average", "kept"), [(60, 2), (85, 1)])
def test_a_change_stays_if_learning_comes_late_without_it(average, kept):
    job = search(lambda now, _: 100 * now["norm_obs"])
    tried = [
        replace(
            each, average=each.score * (1 if "norm_reward" in each.arm.changes else average / 100)
        )
        for each in job.tried
    ]
    assert len(ranking.winner(job.having_tried(tried)).arm.changes) == kept


def test_what_is_left_of_the_budget_goes_to_more_seeds():
    def train(now, seed):
        return 100 * ((now["norm_obs"] and seed < 2) or now["gamma"] < 0.97)

    assert won(train, settings={**PPO, "algo": "dqn"}, budget=16)["gamma"] == 0.95


def test_not_diverging_is_a_gain():
    changes = won(lambda now, _: 5 if now["gamma"] < 0.97 else None)
    assert changes == {"gamma": 0.95}


def test_where_nothing_helps_there_is_no_winner():
    assert won(lambda *_: -200) is None
    assert won(lambda now, _: 100 * (now == PPO)) is None
    assert won(lambda *_: None) is None


@pytest.mark.parametrize("noise", ["normal", "solved or not"])
def test_lucky_winners_are_seldom_confirmed(noise):
    winners, cures = false_cures(NOISES[noise], 200)
    assert winners > 0.5 and cures <= 0.05


def test_a_target_network_that_is_seldom_renewed_comes_before_gamma():
    dqn = {"algo": "dqn", "gamma": 0.99, "target_update_interval": 10_000}
    dqn |= {"batch_size": 32, "train_freq": 4, "gradient_steps": 1}
    short, long = (ideas.of(dqn, steps, (), None) for steps in (50_000, 10**7))
    assert short[0].name in ideas.TRUSTED and short[1].name not in ideas.TRUSTED
    assert short[0].changes.items() >= {"target_update_interval": 250, "gradient_steps": 2}.items()
    assert [each.name for each in long[:2]] == ["rescale", "gamma up"]


def test_a_small_budget_takes_more_and_larger_updates_in_one_step():
    ppo = {"algo": "ppo", "n_steps": 512, "learning_rate": 3e-4}
    short, long = (ideas.in_one_stride(ideas.of(ppo, steps, (), None)) for steps in (10**4, 10**5))
    assert short[1].changes == {"learning_rate": 9e-4, "n_steps": 128}
    assert all({"learning_rate", "n_steps"} - each.changes.keys() for each in long)


def curve(shape):
    steps = np.arange(10, 1001, 10)
    return Series(steps, shape(steps / 1000) + 0.01 * np.sin(steps), np.zeros(len(steps)))


@pytest.mark.parametrize(
    ("shape", "step", "is_slow", "is_losing"),
    [
        (lambda t: 0 * t, 400, False, True),
        (lambda t: 0 * t, 200, False, False),
        (lambda t: 0 * t, 400, True, False),
        (lambda t: 0 * t, 700, True, True),
        (lambda t: 1.3 * t, 400, False, False),  # It is behind, but on its way past.
        (lambda t: np.minimum(1, 3 * t), 700, False, False),
    ],
)
def test_a_run_is_given_up_only_if_it_cannot_catch_up(shape, step, is_slow, is_losing):
    leader = curve(lambda t: np.minimum(1, 3 * t))
    assert curves.is_losing(curve(shape), step, leader, 1000, is_slow) == is_losing


def swept(score, length=None):
    scores, new = {}, gammas.first(0.99)
    while new:
        scores |= {gamma: [score(gamma) + each for each in (-1, 0, 1)] for gamma in new}
        new = gammas.following(scores, 2, length)
    assert len(scores) <= gammas.MOST_GAMMAS
    return gammas.recommend(scores, 2), sorted(scores)


@pytest.mark.parametrize("best", [0.7, 0.9, 0.97, 0.997, 0.9999])
def test_a_sweep_narrows_in_on_the_best_gamma(best):
    found, _ = swept(lambda gamma: -100 * abs(np.log10((1 - gamma) / (1 - best))))
    assert (found.gamma, found.low, found.high) == (best, best, best)


def test_of_a_plateau_the_middle_is_recommended():
    scores = {0.99: [0], 0.5: [0], 0.8: [100], 0.9: [99], 0.95: [100], 0.999: [100]}
    found = gammas.recommend(scores, 2)
    assert (found.low, found.gamma, found.high, found.good[-1]) == (0.8, 0.9, 0.95, 0.999)


def test_a_peak_between_two_equal_gammas_is_found():
    found, _ = swept(lambda gamma: 100 * (0.9 <= gamma <= 0.99) + 50 * (0.95 < gamma < 0.98))
    assert found.gamma == 0.97


def test_noise_seldom_moves_the_users_gamma():
    draw, tried = np.random.default_rng(0), (0.99, 0.5, 0.7, 0.9, 0.97, 0.999, 0.9999)
    sweeps = ({g: list(draw.normal(100, 30, 3)) for g in tried} for _ in range(400))
    assert np.mean([gammas.recommend(each, 5).gamma != 0.99 for each in sweeps]) < 0.08


def test_where_gamma_does_not_matter_the_users_is_kept_and_no_horizon_far_outruns_the_episode():
    found, tried = swept(lambda _: 0, length=50)
    assert (found.gamma, found.good, tried[-1]) == (0.99, tried, 0.999)


def test_a_gamma_at_which_a_seed_diverged_did_not_do_as_well():
    found = gammas.recommend({0.99: [9, 9, None], 0.9: [5, 5, 5]}, 0)
    assert (found.gamma, found.high) == (0.9, 0.9)
    assert gammas.recommend({0.99: [None], 0.9: [None]}, 0) is None

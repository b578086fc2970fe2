"""One training in several folders is one run, and look-alikes are not."""

from dataclasses import replace

import numpy as np
import pytest

import gammadoctor
from gammadoctor.diagnosis import trainings
from tests.diagnosis.summaries import are_one, one_point, part
from tests.events import EPOCH, healthy_ppo, scalar, write

WHOLE = healthy_ppo(std=np.linspace(1, 0.2, 60))


def log(folder, rows, begun, first_step=None, columns=WHOLE):
    """Write some rows of a run, a second apart. Their steps go on unless `first_step` is given."""
    offset = 0 if first_step is None else first_step - rows[0]
    events = [
        scalar(tag, 2048 * (row + 1 + offset), float(values[row]), EPOCH + begun + row - rows[0])
        for row in rows
        for tag, values in columns.items()
    ]
    write(folder, events, begun)


def returns(diagnosis):
    return diagnosis.signals["return"].series


@pytest.mark.parametrize("pause", [21, 70_000], ids=["in a loop", "the next day"])
@pytest.mark.parametrize("first_step", [None, 0], ids=["steps go on", "steps begin again"])
def test_a_training_in_three_folders_is_one_run(tmp_path, cli, pause, first_step):
    for number in range(3):
        rows = range(20 * number, 20 * number + 20)
        log(tmp_path / f"PPO_{number + 1}", rows, pause * number, first_step)
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert returns(diagnosis).steps.tolist() == [2048 * row for row in range(1, 61)]
    assert returns(diagnosis).values == pytest.approx(WHOLE["rollout/ep_rew_mean"])
    assert (diagnosis.outcome, diagnosis.severity) == ("learned", "ok")
    assert len(cli.json("diagnose", tmp_path)["runs"][0]["folders"]) == 3


def test_seeds_that_one_script_trained_in_turn_stay_apart(tmp_path):
    for number in range(3):
        log(tmp_path / f"PPO_{number + 1}", range(60), 61 * number)
    assert len(gammadoctor.diagnose(tmp_path)) == 3


def test_short_seeds_whose_policies_hardly_moved_stay_apart(tmp_path):
    for number in range(5):
        log(tmp_path / f"PPO_{number + 1}", range(3), 4 * number)
    assert len(gammadoctor.diagnose(tmp_path)) == 5


def test_two_runs_that_go_on_from_one_checkpoint_are_branches(tmp_path):
    log(tmp_path / "PPO_1", range(30), 0)
    log(tmp_path / "PPO_2", range(30, 60), 100)
    log(tmp_path / "PPO_3", range(30, 60), 200)
    assert len(gammadoctor.diagnose(tmp_path)) == 3


def test_a_resume_from_an_earlier_checkpoint_replaces_what_came_after_it(tmp_path):
    log(tmp_path / "PPO_1", range(42), 0)
    log(tmp_path / "PPO_2", range(40, 60), 500)
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert np.unique(returns(diagnosis).steps).tolist() == [2048 * row for row in range(1, 61)]
    assert (np.diff(returns(diagnosis).steps) >= 0).all()


def test_calls_of_one_rollout_each_are_joined_by_their_returns(tmp_path):
    columns = {tag: values for tag, values in WHOLE.items() if not tag.startswith("train/")}
    for row in range(40):
        log(tmp_path / f"PPO_{row + 1}", [row], 2 * row, 0, columns)
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert (diagnosis.outcome, len(returns(diagnosis))) == ("learned", 40)


def test_trial_starts_of_one_rollout_each_stay_apart():
    assert not are_one(*(one_point(n, mean) for n, mean in enumerate((22, 25, 20, 23), 1)))


def test_a_log_that_takes_up_at_the_step_with_another_policy_stays_apart():
    assert are_one(part(1), part(2, first=101_000))
    assert not are_one(part(1), part(2, first=101_000, std=(0.9, 0.8)))


def test_two_models_loaded_from_one_are_branches_though_their_steps_begin_again():
    first, branch = part(1), part(2, std=(0.5, 0.3))
    assert are_one(first, branch)
    assert trainings.chains([first, branch, part(3, std=(0.5, 0.45), returns=(120, 150))]) == []


def test_a_training_that_goes_on_with_another_gamma_is_another_run():
    parts = [replace(part(1), configuration={"gamma": 0.9}), part(2, first=101_000)]
    assert are_one(*parts)
    assert not are_one(parts[0], replace(parts[1], configuration={"gamma": 0.99}))

"""Each fault of an environment or its reward is found, and its harmless look-alikes are not."""

import sys

import numpy as np
import pytest

from gammadoctor.diagnosis.probe import terms
from gammadoctor.diagnosis.probe.survey import Survey
from gammadoctor.jobs.probing import running
from gammadoctor.jobs.probing.probe import Probe
from gammadoctor.model.environment import Environment
from gammadoctor.model.episodes import Episodes
from tests.probe.tasks import FILE


def surveyed(task, settings=None, **kwargs):
    environment = Environment(f"{FILE}:{task}", kwargs)
    probe = Probe(environment, sys.executable, workers=1, max_steps=5000, settings=settings or {})
    return Survey(running.record(probe))


def notes(verdict):
    return {each.id: each.evidence for each in verdict.findings if each.severity == "ok"}


@pytest.mark.parametrize(
    ("kwargs", "cause", "said"),
    [
        ({"fault": "keeps level"}, "reset_leaks_state", "observation[0] was"),
        ({"fault": "keeps clock"}, "reset_leaks_state", "ended at step 1"),
        ({"fault": "keeps flow"}, "reset_leaks_state", "at step 1"),
        ({"fault": "keeps wear"}, "reset_leaks_state", "the reward was"),
        ({"fault": "keeps flag"}, "reset_leaks_state", "the reward was"),
        ({"fault": "one array"}, "observation_aliased", "reset and step"),
        ({"fault": "blind"}, "observation_constant", "under every policy"),
        ({"fault": "bursts"}, "environment_fails", "“always highest” ended in OverflowError"),
        ({"fault": "ignores action"}, "no_signal", "the action seems to be ignored"),
        ({"fault": "endless"}, "no_episode_ends", "after 5,000 steps"),
        ({"fault": "done at once"}, "episodes_end_at_once", "within two steps"),
        ({"scale": 1e-6}, "observation_scale", "varies by only"),
        ({"scale": 400}, "observation_scale", "typical size"),
        ({"bound": 0.01}, "observation_outside_space", "declared from -0.01"),
        ({"low": -0.01, "high": 0.01}, "action_scale", "99% of a fresh Gaussian"),
        ({"low": -50, "high": 50}, "action_scale", "only the part near 0"),
    ],
    ids=str,
)
def test_a_fault_in_the_code(kwargs, cause, said):
    verdict = surveyed("Tank", **kwargs).at(0.99)
    assert verdict.cause == cause and said in verdict.findings[0].evidence and verdict.fixes


@pytest.mark.parametrize(
    ("kwargs", "note", "said"),
    [
        ({"fault": "own generator"}, "gymnasium_api", "super().reset(seed=seed)"),
        ({"fault": "module's generator"}, "gymnasium_api", "same seed"),
        ({"fault": "float64"}, "gymnasium_api", "are float64, but their space declares float32"),
        ({"fault": "in place"}, "action_overwritten", "step changes"),
        ({"bound": 1}, "observation_outside_space", "from -2 to 2"),
        ({"low": 0}, "reward_terms", "reward_goal stayed at 0"),
    ],
    ids=str,
)
def test_what_does_no_harm_is_only_noted(kwargs, note, said):
    verdict = surveyed("Tank", **kwargs).at(0.99)
    assert verdict.cause is None and said in notes(verdict)[note]
    assert "a reset that leaks state" in verdict.cleared


@pytest.mark.parametrize("fault", ["new generator", "levels in turn", "noisy"])
def test_chance_beyond_a_seed_is_neither_a_leak_nor_a_pass(fault):
    verdict = surveyed("Tank", fault=fault).at(0.99)
    assert verdict.cause is None and "a reset that leaks state" in verdict.unchecked
    assert "a reset that leaks state" not in verdict.cleared


def test_the_learner_decides_what_is_a_fault():
    assert surveyed("Tank", {"algo": "SAC"}, low=5, high=7).at(0.99).cause is None
    assert surveyed("Tank", {"algo": "PPO"}, low=5, high=7).at(0.99).cause == "action_scale"
    assert surveyed("Tank", {"norm_obs": True}, scale=1e4).at(0.99).cause is None


@pytest.mark.parametrize(
    ("fault", "said"), [("wrong shape", "shape (3,), but"), ("old step", "follows old Gym")]
)
def test_what_no_learner_can_take_is_said_plainly(cli, fault, said):
    assert said in cli.refusal("probe", f"{FILE}:Tank", "--env-kwarg", f"fault={fault}")


@pytest.mark.parametrize(
    ("kwargs", "title"),
    [
        ({"tells": True}, "The reward pays for dying"),
        ({"pit": -2}, "The reward pays for dying"),
        ({"step": 1, "goal": 10, "tells": True}, "The reward pays for dawdling"),
        ({"step": 1, "goal": 10, "tells": True, "far": 30}, "The reward pays for not finishing"),
        ({}, None),  # Nothing shows which end is the goal.
        ({"pit": -200, "tells": True}, None),
        ({"has_pit": False, "tells": True}, None),
        ({"has_pit": False, "near": 0.9}, None),
        ({"step": 1, "goal": 10}, None),
        ({"step": 1, "goal": 200, "tells": True}, None),
    ],
    ids=str,
)
def test_what_the_reward_pays_for(kwargs, title):
    verdict = surveyed("Corridor", **kwargs).at(0.99)
    assert [e.title for e in verdict.findings if e.severity != "ok"] == [title] * bool(title)


def test_stalling_pays_only_above_the_gamma_that_the_sums_give():
    survey = surveyed("Corridor", step=1, goal=50, tells=True, far=12, has_pit=False)
    ((high, _),) = next(each.ranges for each in survey.lures if each.way == "stalling")
    assert survey.gamma_range.high.gamma <= high
    assert sum(high**step for step in range(12, 100)) == pytest.approx(50 * high**11)
    assert survey.at(0.999).cause == "reward_misaligned"
    assert survey.at(0.999).fixes[1].changes["gamma"] < high
    assert survey.at(0.95).cause is None


def test_a_gamma_is_never_raised_to_make_waiting_pay():
    assert surveyed("Corridor", step=1, goal=10).at(0.8).cause is None


def test_lazy_policies_show_a_gamma_that_is_too_low():
    survey = surveyed("Orchard")
    assert survey.gamma_range.low.gamma == pytest.approx(3 ** (-1 / 54.5), abs=1e-3)
    assert (survey.at(0.95).cause, survey.at(0.99).cause) == ("horizon_too_short", None)


def test_a_delay_is_that_of_the_quickest_policy():
    assert surveyed("Corridor", step=0, goal=1, has_pit=False).delay == 7


def test_a_random_walk_says_nothing_of_the_delay():
    survey = surveyed("Maze", step=0)
    assert survey.delay is None and survey.at(0.9).cause is None


def test_dying_is_blamed_only_if_no_pace_could_make_finishing_pay():
    assert surveyed("Maze", step=-1, lava=True).at(0.99).cause == "reward_misaligned"
    verdict = surveyed("Maze", step=-1, lava=True, goal=9).at(0.99)
    assert verdict.cause is None and "reward_may_mislead" in notes(verdict)
    assert any("dying" in each for each in verdict.unchecked)


def test_masks_are_obeyed_unless_the_learner_does_not():
    assert surveyed("Masked").at(0.99).cause is None
    probe = Probe(Environment(f"{FILE}:Masked"), sys.executable, settings={"algo": "PPO"})
    assert "illegal" in running.record(probe).error


def test_a_bandit_is_not_blamed_for_its_short_episodes():
    verdict = surveyed("Bandit").at(0.99)
    assert verdict.cause is None and "episodes_end_at_once" in notes(verdict)


def test_it_plays_on_for_a_rare_reward_whatever_the_number_of_workers(cli):
    task = [f"{FILE}:Corridor", *(f"--env-kwarg={e}" for e in ("step=0", "goal=1", "far=24"))]
    one, two = (cli.json("probe", *task, "--workers", count) for count in (1, 2))
    assert one["cause"] is None and one["findings"][0]["id"] == "rare_reward"
    assert one["findings"] == two["findings"]


def test_the_terms_add_up_to_the_return_at_any_gamma(cli):
    for each in cli.json("probe", f"{FILE}:Tank")["returns"]:
        assert each["terms"].keys() == {"reward_near", "wear_cost", "reward_praise", "reward_goal"}
        assert sum(each["terms"].values()) == pytest.approx(each["mean"])
        assert each["terms"]["reward_praise"] == 1 and each["terms"]["wear_cost"] < 0


def test_terms_are_found_by_their_sum_and_not_by_their_names():
    speed, effort, other = np.random.default_rng(0).normal(size=(3, 200))

    def weights(rewards, **info):
        never = np.zeros(1, bool)
        return terms.weights(
            [Episodes("", rewards, np.array([0, 200]), never, never, None, info=info)]
        )

    found = weights(2 * speed - 0.1 * effort + 1, speed=speed, effort=effort, height=other)
    assert found == pytest.approx({"speed": 2, "effort": -0.1})
    assert weights(speed, reward=speed, reward_so_far=speed.cumsum()) == {}

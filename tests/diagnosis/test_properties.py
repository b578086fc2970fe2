"""What must hold of every diagnosis."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gammadoctor
from gammadoctor.api import Diagnoser
from gammadoctor.diagnosis import cohort
from gammadoctor.model.run import Run, Series
from gammadoctor.report import as_json
from gammadoctor.report.formats import FORMATS
from tests.diagnosis.runs import FALL
from tests.diagnosis.test_causes import BROKEN, HEALTHY
from tests.events import healthy_ppo, hparams, table, write

TAGS = [
    *healthy_ppo(),
    "train/std",
    "train/grad_norm",
    "train/loss",
    "train/policy_gradient_loss",
    "train/actor_loss",
    "train/critic_loss",
    "train/ent_coef",
    "eval/mean_reward",
    "rollout/success_rate",
    "rollout/exploration_rate",
]
EXTREMES = st.sampled_from([0.0, 1.0, -1.0, 1e38, -1e38, 1e308, 1e-320, np.nan, np.inf, -np.inf])
series = st.one_of(
    st.lists(EXTREMES | st.floats(), min_size=1, max_size=40),
    st.builds(lambda value, count: [value] * count, EXTREMES, st.integers(1, 40)),
    st.sampled_from([list(FALL), list(healthy_ppo()["rollout/ep_rew_mean"])]),
)


def diagnose(columns, gamma=None, every=100):
    scalars = {
        tag: Series(every * np.arange(len(v)), np.array(v, float), np.zeros(len(v)))
        for tag, v in columns.items()
    }
    return Diagnoser().diagnose(Run(Path("/nowhere/at/all/run"), scalars), gamma)


@settings(max_examples=250)
@given(
    st.dictionaries(st.sampled_from(TAGS), series),
    st.sampled_from([None, 0, 0.5, 1]),
    st.sampled_from([0, 1, 2**56]),
)
def test_no_series_raises_in_diagnosis_or_in_any_report(columns, gamma, every):
    diagnosis = diagnose(columns, gamma, every)
    assert len(diagnosis.checklist) == 4
    is_too_early = diagnosis.outcome == "too_short" and diagnosis.cause == "needs_more_steps"
    assert (diagnosis.cause is None or is_too_early) == (diagnosis.severity in ("ok", "unknown"))
    assert all(render([diagnosis]) for render in FORMATS.values())


@given(
    st.lists(st.integers(-1000, 1000), min_size=2, max_size=6),
    st.integers(0, 99),
    st.floats(0, 300),
    st.floats(1e-9, 1e9),
)
def test_the_outcome_is_free_of_the_returns_scale(knots, seed, noise, factor):
    curve = np.interp(np.linspace(0, len(knots) - 1, 150), np.arange(len(knots)), knots)
    returns = curve + np.random.default_rng(seed).normal(0, 1 + noise, 150)
    outcomes = {diagnose({"rollout/ep_rew_mean": returns * each}).outcome for each in (1, factor)}
    assert len(outcomes) == 1


NO_PATHS = {"path": "", "folders": []}


@settings(max_examples=30)
@given(
    st.sampled_from([*(each[1] for each in BROKEN), *HEALTHY.values()]),
    st.sets(st.integers(1, 290), max_size=5),
)
def test_splitting_a_log_across_files_changes_nothing(columns, cuts):
    events, verdicts = table(columns), []
    for edges in ([], sorted(cuts)):
        with tempfile.TemporaryDirectory() as scratch:
            for number, (start, end) in enumerate(zip([0, *edges], [*edges, None], strict=True)):
                write(Path(scratch, "run"), events[start:end], number)
            (diagnosis,) = gammadoctor.diagnose(scratch)
            verdicts.append(as_json.dumps(as_json.of_diagnosis(diagnosis) | NO_PATHS))
    assert verdicts[0] == verdicts[1]


@pytest.mark.parametrize(
    ("shape", "outcome"),
    [([0, 0, 0], "stalled"), ([0, 100, 100], "learned"), ([0, 100, 100, 0, 0], "collapsed")],
)
def test_noisy_per_episode_returns(shape, outcome):
    curve = np.interp(np.linspace(0, len(shape) - 1, 2000), np.arange(len(shape)), shape)
    for seed in range(40):
        returns = curve + np.random.default_rng(seed).normal(0, 80, 2000)
        assert diagnose({"charts/episodic_return": returns}).outcome == outcome


def test_seeds_are_grouped_and_the_telling_setting_comes_first(tmp_path):
    for rate in (3e-4, 1e-2):
        for seed in range(5):
            columns = healthy_ppo(ep_rew_mean=FALL) if rate > 1e-3 and seed < 2 else healthy_ppo()
            write(
                tmp_path / f"any-{rate}-{seed}",
                [hparams(gamma=0.99, seed=seed, learning_rate=rate), *table(columns)],
            )
    diagnoses = gammadoctor.diagnose(tmp_path)
    assert sorted((len(group.members), group.diverged) for group in cohort.groups(diagnoses)) == [
        (5, 0),
        (5, 2),
    ]
    assert [(each.setting, each.broken) for each in cohort.differences(diagnoses)] == [
        ("learning_rate", {1e-2: 2})
    ]

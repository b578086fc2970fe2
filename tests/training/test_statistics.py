"""A trial must not call chance a cure."""

import numpy as np
import pytest

from gammadoctor.trials import statistics

SCORES = {
    "normal": lambda random, size: random.normal(0, 1, size),
    "skewed": lambda random, size: -random.lognormal(5, 1, size),
    "solved or not": lambda random, size: random.choice([9.0, 500.0], size),
    "nearly always solved": lambda random, size: random.choice([281.0, 500.0], size, p=[0.2, 0.8]),
    "constant": lambda _, size: np.full(size, 500.0),
}


@pytest.mark.parametrize(("freedom", "wanted"), [(1, 6.314), (2, 2.920), (4, 2.132), (30, 1.697)])
def test_students_t_against_its_table(freedom, wanted):
    assert statistics.student_t(0.95, freedom) == pytest.approx(wanted, abs=2e-3)


def test_welchs_bound_on_a_worked_case():
    # Variances of 100 on both sides: 4 degrees of freedom, and a standard error of 8.165.
    gain = statistics.gain([0, 10, 20], [40, 50, 60], 1, 1.0)
    assert (gain.mean, gain.lower, gain.verdict) == (
        40,
        pytest.approx(40 - 2.132 * 8.165, abs=0.01),
        "improved",
    )
    assert statistics.gain([0, 10, 20], [40, 50, 60], 2, 1.0).lower == pytest.approx(
        40 - 2.776 * 8.165, abs=0.01
    )


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("arms", [1, 2])
def test_of_a_thousand_trials_with_no_true_gain_at_most_fifty_are_improved(kind, arms):
    improved = 0
    for baseline, *others in SCORES[kind](np.random.default_rng(0), (1000, 1 + arms, 3)).tolist():
        least = statistics.least_gain(baseline)
        improved += any(
            statistics.gain(baseline, arm, arms, least).verdict == "improved" for arm in others
        )
    assert improved <= 50


def test_seeds_that_agree_exactly():
    def verdict(baseline, arm):
        return statistics.gain(baseline, arm, 2, statistics.least_gain(baseline)).verdict

    assert verdict([9] * 3, [500] * 3) == "improved"
    assert verdict([500] * 3, [9] * 3) == "worse"
    assert (
        verdict([500] * 3, [501] * 3)
        == verdict([0] * 3, [0] * 3)
        == verdict([9] * 2, [500] * 2)
        == "inconclusive"
    )

"""Formulas, recurrences and reward traces, against known values and plain loops."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gammadoctor.discount import recurrences, trace_text
from gammadoctor.discount.figures import Task, figures
from gammadoctor.discount.traces import Trace, reigns
from gammadoctor.model.errors import InputError

rewards = st.lists(st.integers(-9, 9).map(float), min_size=1, max_size=12)


def test_the_figures():
    found = figures(0.99, Task(episode_length=200, max_reward=-1, delay=100, dt=0.02, new_dt=0.04))
    wanted = {
        "effective_horizon": 100,
        "effective_horizon_seconds": 2,
        "time_constant": 99.5,
        "half_life": 68.97,
        "delay_weight": 0.366,
        "hyperbolic_weight": 0.5,
        "return_bound": -86.6,
        "gae_window": 16.8,
        "gamma_at_new_dt": 0.9801,
    }
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, rel=1e-3)
    assert figures(0.9804, Task())["interest_rate"] == pytest.approx(0.02, rel=1e-3)


def test_the_ends_of_the_range(cli):
    assert cli.json("horizon", 1)["effective_horizon"] == "inf"
    assert cli.json("horizon", 0, "--delay", 0, "--dt", 1)["effective_horizon"] == 1
    for arguments in (
        ["1.2"],
        ["nan"],
        ["-0.1"],
        ["0.9", "--gae-lambda", "2"],
        ["0.9", "--delay", "-1"],
    ):
        assert "between" in cli.refusal("horizon", *arguments)


@given(st.lists(rewards, min_size=1, max_size=4), st.floats(0, 1), st.floats(0, 1))
def test_recurrences_match_plain_sums(episodes, gamma, lam):
    flat, bounds = np.concatenate(episodes), np.cumsum([0, *map(len, episodes)])
    tails = [
        [sum(r * gamma**k for k, r in enumerate(e[t:])) for t in range(len(e))] for e in episodes
    ]
    firsts, _, rms = recurrences.returns(flat, bounds, gamma)
    assert firsts == pytest.approx([each[0] for each in tails])
    assert rms == pytest.approx(np.sqrt(np.mean(np.concatenate(tails) ** 2)))
    ended = np.arange(len(episodes)) % 2.0
    deltas = [
        [r + gamma * 3 * (t < len(e) - 1 or not end) - 3 for t, r in enumerate(e)]
        for e, end in zip(episodes, ended, strict=True)
    ]
    advantages = [
        sum(d * (gamma * lam) ** k for k, d in enumerate(e[t:]))
        for e in deltas
        for t in range(len(e))
    ]
    assert recurrences.advantage_spread(flat, bounds, ended, gamma, lam, 3.0) == pytest.approx(
        np.std(advantages), abs=1e-5
    )


@pytest.mark.parametrize(
    ("traces", "gammas"),
    [
        (("10", "0,0,0,0,0,20"), [0.5**0.2]),
        (("1", "0*10 100"), [0.01**0.1]),
        (("0*5000, 1", "0*5001, 2"), [0.5]),
        (("1", "0*100000, 2"), [0.5**1e-5]),
        (("10", "1..."), [0.9]),
        (("-1,-1", "-3"), []),
        (("1,1...", "(1 1)..."), []),
        (("0.12,0,1", "0,0.7"), [0.3, 0.4]),
    ],
)
def test_crossovers(cli, traces, gammas):
    assert cli.json("compare", *traces)["crossovers"] == pytest.approx(gammas, rel=1e-9)


@given(st.lists(st.tuples(rewards, st.just([]) | rewards), min_size=2, max_size=4))
def test_the_named_winner_has_the_highest_return(parts):
    traces = [Trace("", np.array(head), np.array(loop)) for head, loop in parts]
    for reign in reigns(traces):
        gamma = (reign.low + reign.high) / 2
        values = [np.polyval(trace.first(3000)[::-1], gamma) for trace in traces]
        if gamma < 0.98:
            assert values[reign.winners[0]] == pytest.approx(max(values))


def test_a_loop_at_gamma_one():
    values = [
        trace_text.typed(text).values(np.array([1.0]))[0]
        for text in ("1...", "5 -1...", "(1, -1)...")
    ]
    assert values == [math.inf, -math.inf, 0.5]


@pytest.mark.parametrize(
    "text",
    [
        "0,-1.5,20",
        " 0, -1.5, 20 ",
        "0 -1.5 20",
        "0;-1,5;20",
        "[0, −1.5, 2e1]",
        "0\t-1.5\t20",
        "a: 0,-1.5,20,",
    ],
)
def test_typed_traces(text):
    assert trace_text.typed(text).rewards.tolist() == [0, -1.5, 20]


@pytest.mark.parametrize(
    "text", ["", "1,,2", "0,5 1,5", "1,x", "0*99999999", "inf", "1*-2", "1,000"]
)
def test_unclear_typing_is_refused(text):
    with pytest.raises(InputError):
        trace_text.typed(text)

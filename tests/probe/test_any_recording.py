"""Any recording can be judged and shown, and its range of gamma agrees with its findings."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gammadoctor.diagnosis.probe.survey import Survey
from gammadoctor.model.environment import Environment
from gammadoctor.model.episodes import Episodes, PolicyKind
from gammadoctor.model.recording import Input, Recording
from gammadoctor.report import probe_json, probes
from gammadoctor.report.probe_charts import Charts

REWARDS = st.sampled_from([0.0, 0.0, 1.0, -1.0, 0.5, 100.0, -1e-9, 1e30])
EPISODE = st.tuples(
    st.tuples(REWARDS, REWARDS), st.sampled_from([1, 2, 5, 40]), st.integers(0, 2), st.booleans()
)
POLICY = st.lists(EPISODE, min_size=1, max_size=2).map(lambda episodes: 2 * episodes[1:] + episodes)


def played(number, episodes, tells):
    pays, lengths, ends, wins = map(np.array, zip(*episodes, strict=True))
    rewards = np.repeat(pays[:, 0], lengths)
    rewards[lengths.cumsum() - 1] = pays[:, 1]
    return Episodes(
        f"policy {number}",
        rewards,
        np.append(0, lengths.cumsum()),
        ends == 0,
        ends == 1,
        np.array([[0.0], [number], [-number], [number]]),
        [PolicyKind.RANDOM, PolicyKind.FUNCTION, PolicyKind.LAZY, PolicyKind.LAZY][number],
        wins if tells else None,
        np.ones(len(lengths)),
        {"reward_half": rewards / 2, "odd_cost": rewards * np.nan} if number % 2 else {},
        np.zeros((len(rewards) + len(lengths)) * (number == 1)),
    )


@given(st.lists(POLICY, min_size=1, max_size=4), st.booleans(), st.sampled_from([0, 0.9, 0.99, 1]))
def test_any_recording_is_judged(policies, tells, gamma):
    episodes = [played(number, each, tells) for number, each in enumerate(policies)]
    inputs = [Input("x", "number", -1, 1)]
    survey = Survey(Recording(Environment("Any"), episodes, inputs=inputs, max_steps=40))
    verdict = survey.at(gamma)
    assert json.dumps(probe_json.of_probe(survey, verdict, [gamma]), allow_nan=False)
    assert list(probes.of_probe(survey, verdict, [gamma]))
    last = survey.policies[-1]
    assert Charts(survey, last).of_returns(last.at(gamma, 0.95))
    if any(each.id == "reward_misaligned" for each in verdict.findings):
        assert survey.gamma_range.high.gamma <= gamma

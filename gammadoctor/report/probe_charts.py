"""The plots of a probe, for any of its policies at any gamma."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gammadoctor.model.episodes import PolicyKind
from gammadoctor.model.run import Floats
from gammadoctor.model.words import figure, literal
from gammadoctor.report import discounting
from gammadoctor.report.charts import COLOURS, Chart, Line, Style
from gammadoctor.report.probes import summary

if TYPE_CHECKING:  # They import Numba.
    from gammadoctor.diagnosis.probe.measures import AtGamma, Rewards
    from gammadoctor.diagnosis.probe.survey import Survey

GAMMAS = 1 - 1 / np.geomspace(1, 10_000, 25)
LAMBDAS = (0.9, 0.95, 1.0)
_BINS = 24
_MOST_POLICIES = 5


class Charts:
    """Of one policy. It does the slow sums once, so that gamma moves only what depends on it."""

    def __init__(self, survey: "Survey", policy: "Rewards") -> None:
        self.survey, self.policy = survey, policy
        x, (sizes, spreads) = -np.log10(1 - GAMMAS) + 0.0, policy.sweep(GAMMAS, LAMBDAS)
        self._sizes = [Line(x, sizes, "RMS over all steps")]
        self._spreads = [
            Line(x, row, f"λ {lam:g}", n)
            for n, (lam, row) in enumerate(zip(LAMBDAS, spreads, strict=True))
        ]
        self._rewards = histogram(policy.values)
        self._policies = discounting.contest_lines([each.trace for each in self._rivals], 4)
        terms = [policy.trace_of(name, values) for name, values in survey.terms[policy].items()]
        terms.sort(key=lambda each: -np.abs(each.rewards).sum())
        self._terms = discounting.contest_lines(terms[: len(COLOURS)], 4)

    def of_returns(self, now: "AtGamma") -> list[Chart]:
        """Chart what is paid for, leaving out what this policy has nothing for."""
        stats = ", ".join(f"{name} {figure(value)}" for name, value in summary(now.returns).items())
        mean = [(float(now.returns.mean()), "mean")]
        found = [
            discounting.over_gamma("Mean return by policy", self._policies, _mark(now)),
            self._critic(now.gamma),
            discounting.over_gamma("Return by reward term", self._terms, _mark(now)),
            Chart("Return from the first step", [histogram(now.returns, stats)], marks=mean),
        ]
        return [each for each in found if each.lines]

    def of_scale(self, now: "AtGamma") -> list[Chart]:
        """Chart the sizes that a learner would meet."""
        label = f"divided by {figure(now.divisor)}"
        scaled = replace(self._rewards, x=self._rewards.x / now.divisor, label=label)
        clips = [(edge, "clip") for edge in (-10.0, 10.0) if scaled.x[0] < edge < scaled.x[-1]]
        return [
            discounting.over_gamma("Size of the value targets", self._sizes, _mark(now), True),
            Chart("Rewards after normalising", [scaled], marks=clips),
            discounting.over_gamma("Advantage spread", self._spreads, _mark(now), True),
        ]

    @cached_property
    def _rivals(self) -> list["Rewards"]:
        """This policy, the user's, the random one, and those that lead at some gamma."""
        policies = self.survey.policies
        leaders = np.argmax([each.trace.values(GAMMAS[:5:-1]) for each in policies], axis=0)
        own = [
            each
            for each in policies[1:]
            if each.episodes.kind in (PolicyKind.FUNCTION, PolicyKind.GREEDY)
        ]
        ranked = sorted(policies, key=lambda each: -each.returns(1).mean())
        wanted = [self.policy, *own, policies[0], *(policies[at] for at in leaders), *ranked]
        return list(dict.fromkeys(wanted))[:_MOST_POLICIES]

    def _critic(self, gamma: float) -> Chart:
        from gammadoctor.diagnosis.probe import critic

        if (found := critic.of(self.policy.episodes, gamma)) is None:
            return Chart()
        steps = self.policy.episodes.steps
        counts = np.bincount(steps)
        x = np.arange(len(counts), dtype=float)
        lines = [
            Line(x, np.bincount(steps, values) / counts, label, colour)
            for colour, (label, values) in enumerate(
                {
                    "the critic's value": found.predicted,
                    f"earned at γ {literal(gamma)}": found.earned,
                }.items()
            )
        ]
        return Chart("Critic against return", lines, "step of the episode")


def _mark(now: "AtGamma") -> list[tuple[float, str]]:
    return [(now.gamma, literal(now.gamma))]


def histogram(values: Floats, label: str = "", colour: int = 0) -> Line:
    low, high = float(values.min()), float(values.max())
    room = 0.0 if high - low > 1e-9 * max(abs(low), abs(high)) else abs(high) / 10 or 1.0
    counts, edges = np.histogram(
        values, min(_BINS, 2 * int(len(values) ** 0.5)) | bool(room), (low - room, high + room)
    )
    return Line(edges, counts.astype(float), label, colour, Style.BARS)

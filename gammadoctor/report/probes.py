"""A probe as blocks, JSON and charts."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.episodes import Episodes
from gammadoctor.model.run import Floats
from gammadoctor.model.words import figure, horizon_steps, literal
from gammadoctor.report import as_json, discounting, outline, phrases
from gammadoctor.report.charts import Chart, Line, Style
from gammadoctor.report.outline import Block, Heading, Paragraph, Table

if TYPE_CHECKING:  # It imports Numba.
    from gammadoctor.diagnosis.probe.survey import Survey, Verdict

_BINS = 24


def summary(returns: Floats) -> dict[str, float]:
    return {name: float(getattr(returns, name)()) for name in ("mean", "std", "min", "max")}


def fact_rows(survey: "Survey", verdict: "Verdict") -> list[tuple[str, str]]:
    """Of the first policy, at the verdict's gamma."""
    rewards, now = survey.policies[0], verdict.measures[0]
    episodes, horizon = rewards.episodes, effective_horizon(verdict.gamma)
    lengths, ends = episodes.lengths, _ends(episodes)
    delay = "rewards are not sparse" if rewards.density else "no reward was seen"
    if rewards.delay is not None:
        delay = f"{rewards.delay:,.0f} steps, worth {figure(verdict.gamma**rewards.delay)}"
    mean, spread, least, greatest = episodes.observations
    observed = "none that are numbers"
    if len(mean):
        observed = (
            f"{figure(least.min())} to {figure(greatest.max())}; std {figure(spread.min())} to "
            f"{figure(spread.max())}"
        )
    low, high = (
        figure(float(np.clip(each / now.divisor, -10, 10)))
        for each in (rewards.least, rewards.greatest)
    )
    return [
        ("Value targets (RMS)", figure(now.target_rms)),
        (
            "Rewards",
            f"{figure(rewards.least)} to {figure(rewards.greatest)}, at "
            f"{100 * rewards.density:.3g}% of steps",
        ),
        ("Reward delay", delay),
        ("Normalised and clipped", f"{low} to {high}; {100 * now.clipped_share:.2g}% clipped"),
        ("Episode length", f"{lengths.mean():,.0f} ({lengths.min():,} to {lengths.max():,})"),
        (
            "Horizon",
            f"{horizon_steps(horizon)}, {100 * min(1, horizon / lengths.mean()):.3g}% of an "
            "episode",
        ),
        ("Endings", ", ".join(f"{count:,} {how}" for how, count in ends.items() if count)),
        (f"Advantage spread at λ {literal(verdict.gae_lambda)}", figure(now.advantage_spread)),
        ("Observations", observed),
    ]


def of_ranking(survey: "Survey") -> Iterator[Block]:
    if len(survey.policies) > 1:
        yield Heading("Policies compared")
        totals = (f"{trace.name} {figure(trace.rewards.sum())}" for trace in survey.traces)
        yield Paragraph(f"{', '.join(totals)}.", "Mean true return:")
        for each in survey.misrankings:
            low, high = map(discounting.gamma_text, (each.low, each.high))
            doubt = "" if each.clear else " Their true returns are within noise of each other."
            yield Paragraph(
                f"From γ {low} to {high} the objective prefers {each.preferred} to the better "
                f"{each.better}.{doubt}"
            )
        if not survey.misrankings:
            yield Paragraph("Every gamma ranks them as the true return does.")


def of_conclusions(survey: "Survey", verdict: "Verdict") -> Iterator[Block]:
    yield from outline.of_findings(verdict.findings)
    yield from outline.of_fixes(verdict.fixes)
    yield from outline.of_advice(verdict.advice)
    yield from outline.of_notices(survey.recording.notices)


def of_probe(survey: "Survey", verdict: "Verdict", gammas: Sequence[float]) -> Iterator[Block]:
    yield Heading(f"{phrases.SEVERITY_MARKS[verdict.severity]} {verdict.headline}", 1)
    yield Heading("Return from the first step")
    rows = [
        (
            policy.episodes.policy,
            literal(gamma),
            *(f"{v:.5g}" for v in summary(policy.at(gamma, 1).returns).values()),
        )
        for policy in survey.policies
        for gamma in gammas
    ]
    yield Table(("Policy", "Gamma", "Mean", "Std", "Min", "Max"), rows)
    yield Heading(f"{len(survey.policies[0].episodes):,} episodes at γ {literal(verdict.gamma)}")
    yield Table(("Measure", "Value"), fact_rows(survey, verdict))
    yield Paragraph("Which gamma does best, only training can show: gammadoctor sweep.")
    yield from of_ranking(survey)
    yield from of_conclusions(survey, verdict)


def probe_json(survey: "Survey", verdict: "Verdict", gammas: Sequence[float]) -> dict[str, Any]:
    policies: list[dict[str, Any]] = [
        {
            "name": policy.episodes.policy,
            "episodes": len(policy.episodes),
            "lengths": policy.episodes.lengths.tolist(),
            **_ends(policy.episodes),
            "reward_density": policy.density,
            "reward_delay": policy.delay,
            "returns": [
                {"gamma": now.gamma, **summary(now.returns), "target_rms": now.target_rms}
                | {"advantage_spread": now.advantage_spread, "clipped_share": now.clipped_share}
                for now in (policy.at(gamma, verdict.gae_lambda) for gamma in gammas)
            ],
            "observations": dict(
                zip(
                    ("mean", "std", "min", "max"),
                    policy.episodes.observations.tolist(),
                    strict=True,
                )
            ),
        }
        for policy in survey.policies
    ]
    return {
        "schema": as_json.SCHEMA,
        "env": survey.recording.environment.name,
        "gamma": verdict.gamma,
        "verdict": verdict.headline,
        "severity": verdict.severity,
        "episodes": policies[0]["episodes"],
        "returns": policies[0]["returns"],
        "cause": verdict.cause,
        "findings": [as_json.of_finding(finding) for finding in verdict.findings],
        "fixes": [as_json.of_fix(fix) for fix in verdict.fixes],
        "advice": verdict.advice,
        "policies": policies,
        "misrankings": [asdict(each) for each in survey.misrankings],
        "notices": [{"message": notice} for notice in survey.recording.notices],
        "error": survey.recording.error or None,
    }


def histogram(values: Floats, label: str = "", colour: int = 0) -> Line:
    low, high = float(values.min()), float(values.max())
    room = 0.0 if high - low > 1e-9 * max(abs(low), abs(high)) else abs(high) / 10 or 1.0
    counts, edges = np.histogram(
        values, min(_BINS, 2 * int(len(values) ** 0.5)) | bool(room), (low - room, high + room)
    )
    return Line(edges, counts.astype(float), label, colour, Style.BARS)


class Charts:
    """Does the slow sums once, so that a change of gamma only moves what depends on it."""

    def __init__(self, survey: "Survey") -> None:
        from gammadoctor.diagnosis.probe.survey import GAMMAS, LAMBDAS

        x, (sizes, spreads) = -np.log10(1 - GAMMAS) + 0.0, survey.sweep
        self._sizes = [Line(x, sizes, "RMS over all steps")]
        self._spreads = [
            Line(x, row, f"λ {lam:g}", n)
            for n, (lam, row) in enumerate(zip(LAMBDAS, spreads, strict=True))
        ]
        self._rewards = histogram(survey.policies[0].values)
        self._policies = (
            discounting.contest_lines(survey.traces, 4) if len(survey.policies) > 1 else []
        )

    def at(self, verdict: "Verdict") -> list[Chart]:
        now, mark = verdict.measures[0], [(verdict.gamma, literal(verdict.gamma))]
        stats = ", ".join(f"{name} {figure(value)}" for name, value in summary(now.returns).items())
        scaled = replace(
            self._rewards,
            x=self._rewards.x / now.divisor,
            label=f"divided by {figure(now.divisor)}",
        )
        clips = [(edge, "clip") for edge in (-10.0, 10.0) if scaled.x[0] < edge < scaled.x[-1]]
        last = discounting.over_gamma("Advantage spread", self._spreads, mark, True)
        return [
            Chart(
                "Return from the first step",
                [histogram(now.returns, stats)],
                marks=[(float(now.returns.mean()), "mean")],
            ),
            discounting.over_gamma("Size of the value targets", self._sizes, mark, True),
            Chart("Rewards after normalising", [scaled], marks=clips),
            last,
            *(
                [discounting.over_gamma("Mean return of each policy", self._policies, mark)]
                if self._policies
                else []
            ),
        ]


def _ends(episodes: Episodes) -> dict[str, int]:
    return {how: int(getattr(episodes, how).sum()) for how in ("terminated", "truncated", "cut")}

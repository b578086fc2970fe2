"""A probe as blocks of text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gammadoctor.discount.horizon import effective_horizon
from gammadoctor.model.diagnosis import Severity
from gammadoctor.model.episodes import Episodes
from gammadoctor.model.run import Floats
from gammadoctor.model.words import figure, gamma_text, horizon_steps, literal
from gammadoctor.report import outline, phrases
from gammadoctor.report.outline import Block, Heading, Paragraph, Table

if TYPE_CHECKING:  # They import Numba.
    from gammadoctor.diagnosis.probe.measures import AtGamma, Rewards
    from gammadoctor.diagnosis.probe.survey import Survey, Verdict

_NORMALISED = {"norm_obs": "observations", "norm_reward": "rewards"}


def of_probe(survey: "Survey", verdict: "Verdict", gammas: Sequence[float]) -> Iterator[Block]:
    """The verdict, the action and its evidence, and then the measurements."""
    yield Heading(f"{phrases.SEVERITY_MARKS[verdict.severity]} {verdict.headline}", 1)
    yield from of_subject(survey)
    yield from of_conclusions(verdict)
    yield from of_gamma(survey, " Which does best, only training can show: gammadoctor sweep.")
    yield from of_policies(survey, verdict.gamma)
    named = [each for each in survey.policies if each.episodes.kind.is_named]
    yield Heading("Return from the first step")
    rows = [
        (each.name, literal(gamma), *(f"{v:.5g}" for v in summary(each.returns(gamma)).values()))
        for each in named
        for gamma in gammas
    ]
    yield Table(("Policy", "Gamma", "Mean", "Std", "Min", "Max"), rows)
    best = max(survey.policies, key=lambda each: each.returns(1).mean())
    yield from of_terms(survey, list(dict.fromkeys([*named, best])), verdict.gamma)
    own = [each.gamma for each in survey.recording.models]
    yield from of_critics(named, sorted({*gammas, *own}, reverse=True))
    yield from of_measures(survey.random, verdict.random, verdict.gae_lambda)
    yield from of_checks(survey, verdict)


def of_subject(survey: "Survey") -> Iterator[Block]:
    """Say what a command was found to train on."""
    recording = survey.recording
    if not recording.trained.words:
        return
    said = f"As your command builds it: {' → '.join(recording.layers)}."
    settings = recording.trained.settings
    if normalised := [word for name, word in _NORMALISED.items() if settings.get(name)]:
        said += f" It normalises its {' and '.join(normalised)}; the figures here are raw."
    yield Paragraph(said)


def of_conclusions(verdict: "Verdict") -> Iterator[Block]:
    yield from outline.of_findings([e for e in verdict.findings if e.severity != Severity.OK])
    yield from outline.of_fixes(verdict.fixes)
    if notes := [each for each in verdict.findings if each.severity == Severity.OK]:
        yield Heading("Worth knowing")
        yield from (Paragraph(f"{each.evidence} {each.why}", f"{each.title}:") for each in notes)


def of_gamma(survey: "Survey", offer: str = "") -> Iterator[Block]:
    """Give the range that was measured. `offer` says how to choose within it."""
    allowed = survey.gamma_range
    sides = ("Below", allowed.low), ("Above", allowed.high)
    limits = [
        f"{side} γ {gamma_text(bound.gamma)}, {bound.reason}."
        if bound.gamma
        else f"At any gamma, {bound.reason}."
        for side, bound in sides
        if bound
    ]
    yield Heading("Gamma")
    if allowed.is_empty:
        yield Paragraph(" ".join(limits), "No gamma suits this reward.")
    elif limits:
        keep = (
            f"{word} {gamma_text(e.gamma)}"
            for word, e in (("above", allowed.low), ("below", allowed.high))
            if e
        )
        mend = " To mend the reward is better than to hide that with gamma." * bool(allowed.high)
        yield Paragraph(" ".join(limits) + mend + offer, f"Keep it {' and '.join(keep)}.")
    else:
        yield Paragraph(f"The delays and rankings that were measured set no bounds on it.{offer}")


def of_policies(survey: "Survey", gamma: float) -> Iterator[Block]:
    """Rank the policies as this gamma does."""
    is_told = any(each.succeeded is not None for each in survey.recording.played)

    def row(policy: "Rewards") -> tuple[str, ...]:
        episodes = policy.episodes
        rate = 0 if episodes.succeeded is None else episodes.succeeded.mean()
        return (
            policy.name,
            f"{policy.mean_length:,.0f}{'+' * bool(episodes.cut.any())}",
            *[f"{rate:.0%}"] * is_told,
            *(figure(policy.returns(each).mean()) for each in (gamma, 1)),
        )

    ranked = sorted(survey.policies, key=lambda each: -each.returns(gamma).mean())
    yield Heading("Policies compared")
    header = "Policy", "Steps", *["Success"] * is_told, f"At γ {literal(gamma)}", "Undiscounted"
    yield Table(header, list(map(row, ranked)))
    for each in (each for each in survey.misrankings if each.clear):
        yield Paragraph(
            f"From γ {gamma_text(each.low)} to {gamma_text(each.high)} the objective prefers "
            f"{each.preferred} to the better {each.better}."
        )


def of_terms(survey: "Survey", policies: Sequence["Rewards"], gamma: float) -> Iterator[Block]:
    columns = [survey.term_returns(each, gamma) for each in policies]
    if names := list(dict.fromkeys(name for each in columns for name in each)):
        yield Heading(f"Reward terms, as their return at γ {literal(gamma)}")
        rows = [(name, *(figure(each.get(name, 0)) for each in columns)) for name in names]
        yield Table(("Term", *(each.name for each in policies)), rows)


def of_critics(policies: Sequence["Rewards"], gammas: Sequence[float]) -> Iterator[Block]:
    from gammadoctor.diagnosis.probe import critic

    rows = [
        (
            policy.name,
            literal(gamma),
            figure(found.predicted.mean()),
            figure(found.earned.mean()),
            "" if found.explained_variance is None else figure(found.explained_variance),
        )
        for policy in policies
        for gamma in gammas
        if (found := critic.of(policy.episodes, gamma))
    ]
    if rows:
        yield Heading("The critic, over all steps")
        yield Table(("Policy", "Gamma", "Expected", "Earned", "Explained"), rows)


def of_measures(policy: "Rewards", now: "AtGamma", lam: float) -> Iterator[Block]:
    yield Heading(f"{len(policy.episodes):,} episodes of “{policy.name}” at γ {literal(now.gamma)}")
    yield Table(("Measure", "Value"), fact_rows(policy, now, lam))


def of_checks(survey: "Survey", verdict: "Verdict") -> Iterator[Block]:
    """Say what silence does, and does not, mean."""
    yield Heading("What was checked")
    yield Paragraph(f"{'; '.join(verdict.cleared)}.", "No harmful sign of:")
    for reason in dict.fromkeys(verdict.unchecked.values()):
        faults = [name for name, why in verdict.unchecked.items() if why == reason]
        yield Paragraph(f"{'; '.join(faults)}.", f"Not checked, as {reason}:")
    yield from outline.of_advice(verdict.advice)
    yield from outline.of_notices(notices(survey))


def notices(survey: "Survey") -> list[str]:
    used = [
        f"{each.name} was played with the normaliser in {Path(each.normaliser).name}."
        for each in survey.recording.models
        if each.normaliser
    ]
    return [*used, *survey.recording.notices]


def summary(returns: Floats) -> dict[str, float]:
    return {name: float(getattr(returns, name)()) for name in ("mean", "std", "min", "max")}


def endings(episodes: Episodes) -> dict[str, int]:
    return {how: int(getattr(episodes, how).sum()) for how in ("terminated", "truncated", "cut")}


def fact_rows(rewards: "Rewards", now: "AtGamma", lam: float) -> list[tuple[str, str]]:
    episodes, horizon = rewards.episodes, effective_horizon(now.gamma)
    lengths, ends = episodes.lengths, endings(episodes)
    delay = "rewards are not sparse" if rewards.density else "no reward was seen"
    if rewards.delay is not None:
        delay = f"{rewards.delay:,.0f} steps, worth {figure(now.gamma**rewards.delay)}"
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
        (f"Advantage spread at λ {literal(lam)}", figure(now.advantage_spread)),
        ("Observations", observed),
    ]

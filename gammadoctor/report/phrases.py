"""Wording that every form of a report, and the window, has in common."""

import math
from collections.abc import Mapping
from pathlib import Path

from gammadoctor.model.diagnosis import Diagnosis, Fix, Severity, Span, Status
from gammadoctor.model.environment import Environment
from gammadoctor.model.words import count, figure, horizon_steps, literal
from gammadoctor.remote import address

# Status is never shown by colour alone.
SEVERITY_MARKS = {
    Severity.CRITICAL: "✖",
    Severity.WARNING: "▲",
    Severity.UNKNOWN: "?",
    Severity.OK: "✔",
}
STATUS_MARKS = {
    Status.PASS: "✔",
    Status.WARN: "▲",
    Status.FAIL: "✖",
    Status.NOT_LOGGED: "○",
    Status.NOT_APPLICABLE: "–",
}
_SPELLED = {
    "kl": "KL divergence",
    "nan_alarm": "NaN alarm",
    "not_rl": "not RL",
    "non_finite": "non-finite",
}


def plain(identifier: str) -> str:
    """'not_logged' as 'not logged'."""
    return _SPELLED.get(identifier) or identifier.replace("_", " ")


def title(identifier: str) -> str:
    """'value_loss' as 'Value loss'."""
    text = plain(identifier)
    return text[:1].upper() + text[1:]


def verdict(diagnosis: Diagnosis) -> str:
    return f"{diagnosis.run.name} {diagnosis.headline}"


def origin(diagnosis: Diagnosis) -> str:
    """'Stable-Baselines3 PPO · CartPole-v1 · 1,556 points'."""
    library, algorithm = diagnosis.library or "", diagnosis.algorithm or ""
    trainer = library if algorithm in library else f"{library} {algorithm}".strip()
    env = diagnosis.settings.get("env")
    parts = (
        trainer or ("Home-made trainer" if diagnosis.horizon else ""),
        Environment(str(env.value)).title if env else "",
    )
    return " · ".join(filter(None, (*parts, f"{diagnosis.run.points:,} points")))


def short_path(path: Path) -> str:
    """Enough to find a run again, and never the name of the user's home folder."""
    if remote := address.of(path):
        return f"{remote.host.text.rpartition('@')[2]}: {'/'.join(remote.parts[-2:])}"
    below, home = path.parts[1:], Path.home().parts[1:]
    return "/".join((below[len(home) :] if below[: len(home)] == home else below)[-3:])


def reach(diagnosis: Diagnosis) -> str:
    """'looks 100 steps ahead, in episodes of 1,000'."""
    horizon = diagnosis.horizon
    if horizon is None:
        return ""
    if math.isinf(horizon.steps):
        return "discounts nothing"
    said = f"looks {horizon_steps(horizon.steps)} ahead"
    if horizon.episode_length is None:
        return f"{said}; the episode length is not logged"
    return f"{said}, in episodes of {horizon.episode_length:,.0f}"


def gamma_line(diagnosis: Diagnosis) -> str:
    if diagnosis.horizon is None:
        return ""
    gamma = diagnosis.horizon.gamma
    return f"γ {literal(gamma.value)} ({gamma.source}) {reach(diagnosis)}."


def published(diagnosis: Diagnosis) -> str:
    """'A tuned PPO scores 500 on CartPole-v1 after 100k steps (...)'; empty if nothing is known."""
    tuned = diagnosis.published
    if tuned is None:
        return ""
    return (
        f"A tuned {tuned.algorithm} scores {figure(tuned.mean_return)} on {tuned.environment} "
        f"after {count(tuned.steps)} steps, in one run of {tuned.source}."
    )


def diff(fix: Fix) -> str:
    """'learning_rate 3e-4 → 1e-4, target_kl → 0.03'."""

    def one(name: str) -> str:
        old = fix.before.get(name)
        was = "" if old is None else f" {literal(old.value)}{'' if old.known else ' (assumed)'}"
        return f"{name}{was} → {literal(fix.changes[name])}"

    return ", ".join(map(one, fix.changes))


def objective(fix: Fix) -> str:
    return "changes the objective" if fix.changes_objective else "keeps the objective"


def steps(span: Span, unit: str) -> str:
    first, last = map(count, span)
    return f"{first} {unit}" if first == last else f"{first}–{last} {unit}"


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def why_search(diagnosis: Diagnosis) -> str:
    """Say what a search for a fix could do for a run; nothing if it is not one to train again."""
    if diagnosis.horizon is None:
        return ""
    if diagnosis.outcome == "learned" and not diagnosis.cause:
        return "Only training can show whether other settings would do better."
    return "The log points to no one setting. Training can find one."


def trial_of_the_fix(diagnosis: Diagnosis) -> tuple[str, bool]:
    """Say what came of trying the first fix, else of the latest trial; and whether it proved it."""
    changes = diagnosis.fixes[0].changes if diagnosis.fixes else {}
    for trial in diagnosis.trials if changes else ():
        for tried, outcome in trial.tried:
            if is_all_that_was_tried(changes, tried):
                is_proven = tried == trial.proven
                other = (
                    f" Another change helped. {trial.summary}"
                    if trial.proven and not is_proven
                    else ""
                )
                return f"The trial of this fix: {outcome}.{other}", is_proven
    for trial in diagnosis.trials[:1]:
        return f"In a trial{' of other changes' * bool(changes)}: {trial.summary}", bool(
            trial.proven
        )
    return "", False


def is_all_that_was_tried(changes: Mapping[str, object], tried: Mapping[str, object]) -> bool:
    """Whether an arm had these changes and no others, whose gain it could be credited with."""
    return bool(changes) and {**changes, "norm_gamma": 0} == {**tried, "norm_gamma": 0}

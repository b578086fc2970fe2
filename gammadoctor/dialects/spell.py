"""Writes a fix the way the user's library takes it."""

from collections.abc import Mapping

from gammadoctor.dialects.dialect import OFF_POLICY, SAC_FAMILY, Spelling, Syntax
from gammadoctor.model.run import Value
from gammadoctor.model.words import literal

_PPO_ONLY = {"target_kl", "n_epochs"}
_ON_POLICY_ONLY = {"gae_lambda", "n_steps", "max_grad_norm", *_PPO_ONLY}


def name_in(spelling: Spelling, algorithm: str | None, setting: str) -> str:
    """The library's name for a setting; empty if this algorithm has no such setting."""
    if algorithm not in OFF_POLICY:
        lacks = setting in _PPO_ONLY and "PPO" not in (algorithm or "")
        lacks |= (algorithm, setting) in (("A2C", "batch_size"), ("TRPO", "ent_coef"))
        return "" if lacks else spelling.names.get(setting, "")
    if setting in _ON_POLICY_ONLY or (setting == "ent_coef" and algorithm not in SAC_FAMILY):
        return ""
    own = spelling.off_policy
    return own.get(f"{algorithm}.{setting}", own.get(setting, spelling.names.get(setting, "")))


def can_spell(spelling: Spelling, algorithm: str | None, setting: str) -> bool:
    """Whether the library has this setting, or a recipe for it."""
    return setting in spelling.recipes or bool(name_in(spelling, algorithm, setting))


def spell(
    spelling: Spelling,
    algorithm: str | None,
    changes: Mapping[str, Value],
    gamma: float,
    scale: float,
) -> str:
    """Code to paste.

    Args:
        spelling: The library's.
        algorithm: As identified; never text from the log.
        changes: Settings for which `can_spell` holds.
        gamma: The agent's, after the changes.
        scale: A factor that would bring the rewards to a good size.
    """
    blanks = {
        "gamma": literal(gamma),
        "scale": literal(scale),
        "horizon": round(1 / max(1 - gamma, 1e-6)),
    }
    parts = [
        spelling.recipes[name].format(value=literal(value), **blanks)
        for name, value in changes.items()
        if name in spelling.recipes
    ]
    plain = {
        name_in(spelling, algorithm, k): v for k, v in changes.items() if k not in spelling.recipes
    }
    if plain:
        settings = _written(spelling.syntax, plain)
        parts.append(
            spelling.frame.format(settings=settings, algorithm=(algorithm or "PPO").split("/")[0])
        )
    return (" " if all(part.startswith("--") for part in parts) else "\n").join(parts)


def _written(syntax: Syntax, settings: Mapping[str, Value]) -> str:
    if syntax is Syntax.YAML:
        return _nested(settings)
    form, separator = map(str, syntax.value)
    text = {k: repr(v) if isinstance(v, str) else literal(v) for k, v in settings.items()}
    return separator.join(form.format(name=name, value=value) for name, value in text.items())


def _nested(settings: Mapping[str, Value]) -> str:
    lines, opened = [], set()
    for path, value in sorted(settings.items()):
        *parents, name = path.split(".")
        for depth, parent in enumerate(parents):
            if tuple(parents[: depth + 1]) not in opened:
                opened.add(tuple(parents[: depth + 1]))
                lines.append(f"{'  ' * depth}{parent}:")
        text = literal(value)
        if isinstance(value, float) and "." not in text:  # YAML 1.1 takes 3e-4 for a string.
            text = text.replace("e", ".0e")
        lines.append(f"{'  ' * len(parents)}{name}: {text}")
    return "\n".join(lines)

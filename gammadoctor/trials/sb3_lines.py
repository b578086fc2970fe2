"""Writes the lines that would make an arm's changes permanent in an SB3 script."""

import re
from collections.abc import Mapping
from typing import Any

from gammadoctor.dialects import spell
from gammadoctor.dialects.libraries.stable_baselines import SB3
from gammadoctor.jobs.job import Job
from gammadoctor.model import algorithms
from gammadoctor.model.run import Value
from gammadoctor.model.settings import ENTERED, Setting
from gammadoctor.model.words import literal
from gammadoctor.trials import catalogue

_BUILT_FIRST = "# Give any EvalCallback a variable of its own, above these lines."
_OF_THE_NORMALISER = ("norm_obs", "norm_reward", "norm_gamma", "clip_reward")
_NOT_ARGUMENTS = (
    *_OF_THE_NORMALISER,
    *("net_arch", "action_noise_std", "reward_multiplier", "potential"),
    *("value_warmup_steps", "ent_coef_final", "advantage_gamma"),
)


def of(job: Job, changes: Mapping[str, Any]) -> str:
    """Write the arguments first, then what goes around the environment and into `learn`."""
    assert job.command
    if "rl_zoo3" in job.command.model and (words := _for_the_zoo(job, changes)):
        return f"# Add to the command, or to its own --hyperparams:\n{words}"
    settings = {**job.settings, **changes}
    return "\n".join(
        [*_arguments(job, changes), *_normaliser(job, changes), *_remedies(job, changes, settings)]
    )


def _set_up(job: Job, spelling: spell.Spelling) -> spell.SetUp:
    unknown = algorithms.of_family(algorithms.Family.UNKNOWN)
    settings = {k: Setting(v, ENTERED) for k, v in job.settings.items() if isinstance(v, Value)}
    return spell.SetUp(
        spelling, catalogue.algorithm_named(job.settings["algo"]) or unknown, settings
    )


def _for_the_zoo(job: Job, changes: Mapping[str, Any]) -> str:
    """The Zoo's normaliser takes the agent's gamma by itself."""
    assert job.command
    set_up = _set_up(job, next(iter(SB3.launchers.values())))
    rest = {k: v for k, v in changes.items() if k != "norm_gamma"}
    if not all(spell.takes_effect(set_up, name) for name in rest):
        return ""
    linear = {k: f"lin_{literal(v)}" for k, v in rest.items() if k in job.command.scheduled}
    first, *words = spell.spell(set_up, rest | linear, 1).split(" ")
    return " ".join([first, *(f'"{each}"' if "'" in each else each for each in words)])


def _arguments(job: Job, changes: Mapping[str, Any]) -> list[str]:
    assert job.command
    scheduled = [name for name in changes if name in job.command.scheduled]
    given = {k: v for k, v in changes.items() if k not in (*_NOT_ARGUMENTS, *scheduled)}
    if "advantage_gamma" in changes:
        given["gamma"] = changes["advantage_gamma"]
    written = [
        f"{k}={v!r}" if isinstance(v, str) else f"{k}={literal(v)}" for k, v in given.items()
    ]
    if "net_arch" in changes:
        written.append(f"policy_kwargs=dict(net_arch={changes['net_arch']})")
    if std := changes.get("action_noise_std"):
        size = "env.action_space.shape"
        written.append(f"action_noise=NormalActionNoise(np.zeros({size}), np.full({size}, {std}))")
    lines = [f"# Among the model's arguments ({job.command.model}):", ", ".join(written)]
    return (lines if written else []) + [
        f"# Scale the schedule of {name} ({job.command.model}) so that it starts at "
        f"{literal(changes[name])}."
        for name in scheduled
    ]


def _normaliser(job: Job, changes: Mapping[str, Any]) -> list[str]:
    added = {name: True for name in ("norm_obs", "norm_reward") if changes.get(name)}
    lines = [_BUILT_FIRST, spell.spell(_set_up(job, SB3.spelling), added, 1)] if added else []
    values = {k: v for k, v in changes.items() if k in _OF_THE_NORMALISER and k not in added}
    if "gamma" in changes:
        values.setdefault("norm_gamma", changes["gamma"])
    if values and (added or "norm_gamma" in job.settings):
        lines += [] if added else ["# Just before model.learn():"]
        lines += [
            f"model.get_vec_normalize_env().{name.replace('norm_gamma', 'gamma')} = {literal(v)}"
            for name, v in values.items()
        ]
    assert job.command
    name = job.command.variable
    return [re.sub(r"\bmodel(?=\.)", lambda _: name, each) for each in lines]


def _remedies(job: Job, changes: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    lines, callbacks = [], []
    if "reward_multiplier" in changes:
        factor = literal(changes["reward_multiplier"])
        lines.append(f"env = gym.wrappers.TransformReward(env, lambda reward: {factor} * reward)")
    if "potential" in changes:
        function = changes["potential"].rpartition(":")[2]
        lines.append(f"env = PotentialShaping(env, {function}, {literal(settings['gamma'])})")
    lines = ["# Around each environment, outside its Monitor:", *lines] if lines else []
    if changes.get("value_warmup_steps"):
        callbacks.append(f"ValueWarmup({changes['value_warmup_steps']})")
    if "ent_coef_final" in changes:
        ends = f"{literal(settings.get('ent_coef', 0.0))}, {literal(changes['ent_coef_final'])}"
        callbacks.append(f"EntropySchedule({ends}, {job.steps})")
    if "advantage_gamma" in changes:
        callbacks.append(f"LongValueHead({literal(settings['gamma'])})")
    if callbacks:
        lines += ["# Among the callbacks of model.learn():", ", ".join(callbacks)]
    if callbacks or "potential" in changes:
        lines.append(f"# `gammadoctor jobs script {job.id}` writes these classes.")
    return lines

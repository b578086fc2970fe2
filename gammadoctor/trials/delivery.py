"""Decides how each change of an arm reaches the user's command."""

import contextlib
import os
import shlex
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gammadoctor import typed
from gammadoctor.dialects import spell
from gammadoctor.dialects.guess import HOME_MADE
from gammadoctor.dialects.keys import COMMON_KEYS
from gammadoctor.dialects.libraries.cleanrl import CLEANRL
from gammadoctor.dialects.spell import SetUp
from gammadoctor.dialects.translate import Reading
from gammadoctor.jobs.job import Arm, Command, Edit, Job, Way
from gammadoctor.model.errors import InputError
from gammadoctor.model.settings import ENTERED, Setting
from gammadoctor.trials import catalogue, edits, sb3_lines, yaml_text

_NAMES = {
    "seed": ("seed", "random_seed"),
    "steps": (
        *("total_timesteps", "total_steps", "n_timesteps", "num_timesteps", "timesteps"),
        *("total_frames", "max_frames", "train_for_env_steps", "num_env_steps", "t_max"),
    ),
}
_BY_WRAPPERS = ("norm_obs", "norm_reward")
_OF_THE_REWARD = ("reward_multiplier", "potential")


def delivered(job: Job, arm: Arm, reading: Reading | None) -> Arm:
    """Add to an arm what makes its changes in the job's command.

    Args:
        job: Has a command.
        arm: Has only its changes.
        reading: Of a log that the command wrote, if it is not an SB3 script.

    Raises:
        InputError: One of the changes has no way in.
    """
    assert job.command
    command, marks = job.command, edits.placeholders(job.command)
    catalogue.require(arm.changes, job.settings["algo"])
    found = [Edit(Way.PLACEHOLDER, k, v) for k, v in arm.changes.items() if k in marks]
    rest = {k: v for k, v in arm.changes.items() if k not in marks}
    if command.sb3:
        if "norm_obs" in command.fixed and rest.get("norm_obs") and len(rest) > 1:
            del rest["norm_obs"]  # As in `normalize`, whose other half still applies.
            arm = replace(arm, changes={k: v for k, v in arm.changes.items() if k != "norm_obs"})
        _require_possible(job, rest)
        hooked = {k: v for k, v in arm.changes.items() if k in rest or k not in _OF_THE_REWARD}
        arm = replace(arm, edits=found, hooked=hooked)
        lines = [sb3_lines.of(job, rest)] if rest else []
    else:
        _require_comparable(arm.changes, reading)
        hooked, lines = {}, []
        if rest.get("norm_gamma") == arm.changes.get("gamma", job.settings.get("gamma")):
            rest.pop("norm_gamma", None)  # Other trainers' normalisers take the agent's.
        for name, value in rest.items():
            if made := _of_setting(command, name, arm.changes, reading):
                found += made
            elif reading and reading.dialect is CLEANRL and name in _BY_WRAPPERS and value:
                hooked[name] = value
                lines.append(spell.spell(_set_up(reading, arm.changes), {name: value}, 1))
            else:
                raise InputError(
                    f"The command has no flag, override or YAML key for {name}. If it takes one "
                    f"under another name, put {{{name}}} there, and give --set {name}=PRESENT."
                )
        arm = replace(arm, edits=found, hooked=hooked)
    return replace(arm, code="\n".join([*_permanent(command, found), *lines]))


def of_extent(command: Command, name: str, value: int, reading: Reading | None) -> list[Edit]:
    """Find where the command takes its `seed` or its `steps`; nothing if it does not."""
    if name in edits.placeholders(command):
        return [Edit(Way.PLACEHOLDER, name, value)]
    own = reading.dialect.keys.get(name, ()) if reading and reading.dialect is not HOME_MADE else ()
    return edits.find(command, (*own, *_NAMES[name]), value)


def present(command: Command, reading: Reading | None, stated: Container[str]) -> dict[str, Any]:
    """Read from the command and its files the values that its log has not `stated`."""
    found: dict[str, Any] = {}
    for name in catalogue.SETTINGS.keys() - {"algo"}:
        with contextlib.suppress(InputError):
            for edit in edits.find(command, _names(command, name, reading), None)[:1]:
                if name not in stated and (text := edits.present(command, edit)) is not None:
                    found |= catalogue.checked({name: typed.value(text)})
    return dict(sorted(found.items()))


def _names(command: Command, setting: str, reading: Reading | None) -> Sequence[str]:
    is_known = reading and reading.dialect is not HOME_MADE
    if setting == "gamma" and (_has_discount_flag(command) or not is_known):
        return COMMON_KEYS[setting][::-1]
    if reading and is_known and setting in reading.dialect.keys:
        return reading.dialect.keys[setting]
    return COMMON_KEYS.get(setting, ())


def _has_discount_flag(command: Command) -> bool:
    """Where a script has one, its gamma is a scheduler's or a loss's, whatever tags it logs."""
    return any(edits.plain(each) in COMMON_KEYS["gamma"][1:] for each in command.options.flags)


def _of_setting(
    command: Command, name: str, changes: Mapping[str, Any], reading: Reading | None
) -> list[Edit]:
    """Try the library's own spelling, then the names that trainers commonly use."""
    value = changes[name]
    if isinstance(value, list):
        return []
    is_renamed = name == "gamma" and _has_discount_flag(command)
    if reading and reading.dialect is not HOME_MADE and not is_renamed:
        set_up = _set_up(reading, changes)
        if spell.name_in(set_up, name):
            arguments, _ = spell.translated(set_up, {name: value}, 1)
            found = [edits.find(command, [k], v, exact=True) for k, v in arguments.items()]
            if all(found):
                return [edit for each in found for edit in each]
    return edits.find(command, _names(command, name, reading), value)


def _set_up(reading: Reading, changes: Mapping[str, Any]) -> SetUp:
    """Take the other changes as made, as a batch size is spelled by the length of a rollout."""
    made = {k: Setting(changes[k], ENTERED) for k in ("n_steps", "gamma") if k in changes}
    settings = {**reading.settings, **made}
    return SetUp(reading.spelling, reading.algorithm, settings, reading.saved, has_help=True)


def _require_possible(job: Job, changes: Mapping[str, Any]) -> None:
    for name in {"n_envs", "algo"} & changes.keys():
        raise InputError(
            f"The script chooses its own {name}; to change it, put {{{name}}} in the command."
        )
    assert job.command
    for name in (each for each in job.command.fixed if changes.get(each)):
        why = "its observations are images or categories" if name == "norm_obs" else "it is loaded"
        raise InputError(f"{name} cannot be changed in this model, as {why}.")
    if "ent_coef_final" in changes and not job.steps:
        raise InputError("A schedule of ent_coef needs the length of the run; give --steps.")
    if "advantage_gamma" in changes and job.settings["algo"] == "recurrentppo":
        raise InputError("A second value head cannot be added to a recurrent policy.")


def _require_comparable(changes: Mapping[str, Any], reading: Reading | None) -> None:
    for name in set(_OF_THE_REWARD) & changes.keys():
        raise InputError(
            f"{name} would change the return that this trainer logs, and is scored on."
        )
    unit = reading.step_unit if reading else "steps"
    for name in {"n_steps", "n_envs"} & changes.keys() if unit != "steps" else ():
        raise InputError(
            f"This trainer counts {unit}, so with another {name} the budgets would not be equal."
        )


def _permanent(command: Command, made: Sequence[Edit]) -> list[str]:
    """Write the changed command, and the changed lines of its files."""
    words, files = edits.applied(command, [*command.base.edits, *made])
    lines = []
    if any(each.way != Way.YAML for each in made):
        words[0] = os.path.basename(words[0]) if "python" in words[0] else words[0]
        lines.append(shlex.join(words))
    for edit in (each for each in made if each.way == Way.YAML):
        number, line = yaml_text.line_of(files[edit.file], edit.name)
        lines += [f"# In {edit.file.removeprefix(command.project + os.sep)}, line {number}:", line]
    return lines

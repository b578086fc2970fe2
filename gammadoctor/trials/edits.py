"""Finds where a command takes a value, and writes it into its words or its YAML file."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gammadoctor.dialects.spell import in_yaml
from gammadoctor.jobs.job import Command, Edit, Way
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Value
from gammadoctor.model.words import literal
from gammadoctor.settings.recover import is_about_something_else
from gammadoctor.trials import yaml_text

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_OVERRIDE = re.compile(r"\+{0,2}([\w./@]+)=")


def placeholders(command: Command) -> set[str]:
    """List the names that stand in braces in the command."""
    return {name for word in command.words for name in _PLACEHOLDER.findall(word)}


def find(command: Command, names: Sequence[str], value: Value, exact: bool = False) -> list[Edit]:
    """Find the first of these names among the flags, else the overrides, else the files.

    Args:
        command: With its options.
        names: Each may be the ending of a dotted path.
        value: None switches a flag on, if it takes no value.
        exact: The names are the library's own, so every match is meant.

    Raises:
        InputError: Several places with different values have that name.
    """
    options = command.options
    if flags := _matches(dict.fromkeys(options.flags, ""), names, exact):
        return [each for flag in flags for each in _of_flag(options.flags, flag, value)]
    if paths := _matches(options.overrides, names, exact):
        return [Edit(Way.OVERRIDE, path, value) for path in paths]
    return [
        Edit(Way.YAML, path, value, file)
        for file, text in options.files.items()
        for path in _matches(_sections(command, text, names), names, exact)
    ]


def present(command: Command, edit: Edit) -> str | None:
    """Return the text that an edit would replace; None if that is not known."""
    if edit.way == Way.YAML:
        return str(yaml_text.scalars(command.options.files[edit.file])[edit.name].value)
    if edit.way == Way.OVERRIDE:
        return command.options.overrides[edit.name]
    words = [*command.words, ""]
    places = [at for at, word in enumerate(words) if _is_flag(word, edit.name)]
    if edit.way != Way.FLAG or not places:
        return command.options.parsed.get(edit.name)
    return words[places[-1]].partition("=")[2] or words[places[-1] + 1]


def applied(command: Command, edits: Iterable[Edit]) -> tuple[list[str], dict[str, str]]:
    """Return the command's words, and the text of each file that changes. Later edits win."""
    latest = list({(each.way, each.name, each.file): each for each in edits}.values())
    values = {each.name: literal(each.value) for each in latest if each.way == Way.PLACEHOLDER}
    words = [_PLACEHOLDER.sub(lambda m: values.get(m[1], m[0]), each) for each in command.words]
    files: dict[str, str] = {}
    for edit in latest:
        if edit.way == Way.YAML:
            text = files.get(edit.file, command.options.files[edit.file])
            files[edit.file] = yaml_text.changed(text, edit.name, edit.value)
        elif edit.way == Way.OVERRIDE:
            words = _with_override(words, edit)
        elif edit.way == Way.SWITCH:
            words = [each for each in words if not _is_flag(each, edit.name)]
            words += [edit.name] if edit.value else []
        elif edit.way == Way.FLAG:
            words = _with_flag(words, edit)
    return words, files


def plain(name: str) -> str:
    """Write a flag or a path as names are compared: `--Clip-Coef` is `clip_coef`."""
    return name.lstrip("-").replace("-", "_").lower()


def _sections(command: Command, text: str, names: Sequence[str]) -> dict[str, str]:
    """List a file's values; only those of a section that the command names, if it has the key."""
    values = {path: node.value for path, node in yaml_text.scalars(text).items()}
    words = {word.rpartition("=")[2] for word in command.words}
    named = {path: value for path, value in values.items() if words & set(path.split(".")[:-1])}
    return named if _matches(named, names, exact=True) else values


def _matches(values: Mapping[str, str], names: Sequence[str], exact: bool) -> list[str]:
    for name in map(plain, names):
        found = [
            path
            for path, value in values.items()
            if f".{plain(path)}".endswith(f".{name}")
            and not value.startswith("${")  # It follows another.
            and (exact or not is_about_something_else(plain(path)[: -len(name)]))
        ]
        depth = min((path.count(".") for path in found), default=0)
        found = [path for path in found if path.count(".") == depth]
        if not exact and len({values[path] for path in found}) > 1:
            raise InputError(
                f"{name} could be any of {', '.join(found[:4])}; say where it goes with a "
                "placeholder in the command."
            )
        if found:
            return list({plain(path): path for path in found}.values())
    return []


def _of_flag(flags: Mapping[str, bool], flag: str, value: Value) -> Iterator[Edit]:
    stem, dot, last = flag.lstrip("-").rpartition(".")
    opposites = (f"--{stem}{dot}{word}{last}" for word in ("no-", "no_", "no"))
    opposite = next((each for each in opposites if each in flags), None)
    if flags[flag] and not (opposite and isinstance(value, bool)):
        yield Edit(Way.FLAG, flag, value)
    else:
        yield Edit(Way.SWITCH, flag, value is not False)
        yield from [Edit(Way.SWITCH, opposite, value is False)] if opposite else ()


def _is_flag(word: str, flag: str) -> bool:
    return word.startswith("--") and plain(word.partition("=")[0]) == plain(flag)


def _with_flag(words: Sequence[str], edit: Edit) -> list[str]:
    found, value = list(words), literal(edit.value)
    places = [at for at, word in enumerate(found) if _is_flag(word, edit.name)]
    for at in places:
        if "=" in found[at] or at + 1 == len(found) or found[at + 1].startswith("--"):
            found[at] = f"{found[at].partition('=')[0]}={value}"
        else:
            found[at + 1] = value
    return found if places else [*found, f"{edit.name}={value}"]


def _with_override(words: Sequence[str], edit: Edit) -> list[str]:
    """Hydra's overrides must stand together."""
    named = {at: match[1] for at, word in enumerate(words) if (match := _OVERRIDE.match(word))}
    found, value = list(words), in_yaml(edit.value)
    for at, name in named.items():
        if name == edit.name:
            found[at] = f"{found[at].partition('=')[0]}={value}"
            return found
    found.insert(max(named, default=len(found)) + 1, f"{edit.name}={value}")
    return found

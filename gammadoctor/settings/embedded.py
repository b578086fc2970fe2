"""Settings that a trainer wrote into the log itself, as hparams or as text."""

import contextlib
import re
from collections.abc import Iterator

from gammadoctor.model.run import Run, Value
from gammadoctor.settings.documents import Document, Unreadable, from_json

_ABOUT_SETTINGS = re.compile(r"param|arg|conf|cfg|setting|setup|option|hyper|flag", re.I)
_TABLE_ROW = re.compile(r"^\|([^|\n]{1,200})\|(.*)\|\s*$", re.M)
_ASSIGNMENT = re.compile(r"""(?<!\w)['"]?(\w{1,80})['"]?\s?[=:]\s?('[^'\n]*'|[^,(){}\s]+)""")
_MAX_LINES = 5000


def embedded(run: Run) -> Iterator[Document]:
    """The run's hparams, then each text that is about settings."""
    if run.hparams:
        yield Document("hparams", {name.replace("/", "."): v for name, v in run.hparams.items()})
    for tag, text in run.texts.items():
        name = tag.removesuffix("/text_summary")
        if _ABOUT_SETTINGS.search(name) and "\n" not in text and not re.search(r"[=:|]", text):
            yield Document(tag, {name.replace("/", "."): text})  # One text for each setting.
        elif _ABOUT_SETTINGS.search(name):
            yield Document(tag, _parse(text))


def _parse(text: str) -> dict[str, Value]:
    if rows := _TABLE_ROW.findall(text):  # CleanRL's Markdown table.
        return {key.strip(): value.strip() for key, value in rows}
    with contextlib.suppress(Unreadable):
        return from_json(text)
    if "\n" in text.strip() and not text.lstrip().startswith(("{", "Namespace")):
        return _indented(text)
    # Namespace(gamma=0.99, ...), or a printed dict. A repeated key may be a nested one: drop it.
    found: dict[str, Value] = {}
    for key, value in _ASSIGNMENT.findall(text):
        found[key] = value.strip("'") if found.get(key, value) == value else None
    return found


def _indented(text: str) -> dict[str, Value]:
    """`key: value` lines that nest by indentation, as ML-Agents writes them."""
    found: dict[str, Value] = {}
    parents: list[tuple[int, str]] = []
    for line in text.splitlines()[:_MAX_LINES]:
        key, *value = re.split(r"[:=]", line, maxsplit=1)
        indent = len(key) - len(key.lstrip())
        parents = [each for each in parents[:16] if each[0] < indent]
        parents.append((indent, key.strip()[:80]))
        if value and value[0].strip():
            found[".".join(name for _, name in parents)] = value[0].strip()
    return found

"""Finds and changes single values in YAML, leaving the rest of its text as it is."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import yaml

from gammadoctor.dialects.spell import in_yaml
from gammadoctor.model.run import Value

_DEEPEST, _MOST_NODES = 12, 20_000

_Path = tuple[str, ...]


@lru_cache(maxsize=32)
def scalars(text: str) -> dict[str, yaml.ScalarNode]:
    """Map each dotted path to its value's node; nothing if the text is not one YAML mapping."""
    try:
        root = yaml.compose(text, yaml.SafeLoader)  # It builds no objects.
    except (yaml.YAMLError, RecursionError):
        return {}
    nodes = islice(_beneath(root, ()) if root else (), _MOST_NODES)
    return {
        ".".join(path): node for path, node in nodes if path and isinstance(node, yaml.ScalarNode)
    }


def changed(text: str, path: str, value: Value) -> str:
    """Put another value at a path that `scalars` lists."""
    node = scalars(text)[path]
    start, end = node.start_mark.index, node.end_mark.index
    anchor = text[start:end].split()[0] + " " if text[start:end].startswith("&") else ""
    return f"{text[:start]}{' ' * (start == end)}{anchor}{in_yaml(value)}{text[end:]}"


def line_of(text: str, path: str) -> tuple[int, str]:
    """Return the number of the line that holds a path's value, and that line."""
    number = scalars(text)[path].start_mark.line
    return number + 1, text.splitlines()[number]


def _beneath(node: yaml.Node, path: _Path) -> Iterator[tuple[_Path, yaml.Node]]:
    yield path, node
    if isinstance(node, yaml.MappingNode) and len(path) < _DEEPEST:
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                yield from _beneath(value, (*path, key.value))

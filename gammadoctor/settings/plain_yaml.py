"""YAML whose Python tags are read as the data under them, and never called."""

import struct
from typing import Any

import yaml

from gammadoctor.model.run import Value
from gammadoctor.settings.documents import MAX_DEPTH, MAX_VALUES, Unreadable, flatten

_NUMPY_TYPES = {"f8": "<d", "f4": "<f", "i8": "<q", "i4": "<i", "b1": "?"}


class _Loader(yaml.CSafeLoader):
    pass


def _as_data(loader: _Loader, tag: str, node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        mapping = loader.construct_mapping(node, deep=True)
        return mapping.get("dictitems", mapping)  # How a subclass of dict is dumped.
    if isinstance(node, yaml.SequenceNode):
        items = loader.construct_sequence(node, deep=True)
        if tag.endswith("multiarray.scalar"):
            return _numpy_scalar(*items)
        # The RL Zoo's OrderedDict: one argument, a list of [key, value] pairs.
        return dict(*items) if tag.endswith("collections.OrderedDict") else items
    return node.value


def _numpy_scalar(dtype: dict[str, Any], data: bytes) -> Any:
    """Read the number that NumPy dumps as its type and its bytes."""
    form = _NUMPY_TYPES.get(dtype["args"][0])
    if form is None or len(data) != struct.calcsize(form):
        return None
    (value,) = struct.unpack(form, data)
    return float(f"{value:.7g}") if form == "<f" else value


_Loader.add_multi_constructor("", _as_data)


def from_yaml(data: bytes | str) -> dict[str, Value]:
    """Parse one YAML document."""
    try:
        _check_size(data)
        return flatten(yaml.load(data, _Loader))
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise Unreadable(f"not valid YAML: {' '.join(str(error).split())[:160]}") from error


def _check_size(data: bytes | str) -> None:
    """Count values and levels as if aliases were written out, before anything is built."""
    total = 0
    anchors: dict[str | None, tuple[int, int]] = {}  # The values and levels under each.
    opened: list[list[Any]] = []  # Anchor, total at its start, deepest level within.
    for event in yaml.parse(data, _Loader):
        depth = len(opened)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, total, depth + 1])
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, deepest = opened.pop()
            anchors[anchor], depth = (total - before, deepest - len(opened)), deepest
        elif isinstance(event, yaml.AliasEvent):
            if any(each[0] == event.anchor for each in opened):
                raise Unreadable("an alias in it contains itself")
            values, levels = anchors.get(event.anchor, (1, 0))
            total, depth = total + values, depth + levels
        else:
            total += 1
        if opened:
            opened[-1][2] = max(opened[-1][2], depth)
        if depth > MAX_DEPTH:
            raise Unreadable(f"nested deeper than {MAX_DEPTH} levels")
        if total > MAX_VALUES:
            raise Unreadable(f"holds more than {MAX_VALUES:,} values once its aliases are expanded")

"""YAML and JSON as flat tables of plain values, within limits."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gammadoctor.model.run import Value

# The largest real file seen, an Isaac Lab env.yaml, has 36 KB, 2,500 values and 7 levels.
MAX_BYTES = 4 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 64
MAX_KEY_LENGTH = 500

_WANDB_KEY = re.compile(r"wandb_version$|.*\.(value\b|desc$)")


class Unreadable(Exception):
    """A file cannot be used; the message says why."""


@dataclass(frozen=True)
class Document:
    """Saved values under their dotted paths, and the name to cite for them.

    Attributes:
        reason: Why a file is taken for the run's; empty for a part of the log itself.
    """

    source: str
    values: Mapping[str, Value]
    reason: str = ""


def read_config(path: Path) -> dict[str, Value]:
    """Read a YAML or JSON file."""
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"larger than {MAX_BYTES >> 20} MB")
    if path.suffix.lower() == ".json":
        return from_json(path.read_bytes())
    from gammadoctor.settings.plain_yaml import from_yaml  # PyYAML takes 20 ms to import.

    return _unwrapped(from_yaml(path.read_bytes()))


def _unwrapped(values: dict[str, Value]) -> dict[str, Value]:
    """Undo the way in which W&B writes every setting, as {value: ...}."""
    if not all(_WANDB_KEY.match(key) for key, value in values.items() if value is not None):
        return values
    plain = ((re.sub(r"\.value\b", "", key, count=1), value) for key, value in values.items())
    return {k: v for k, v in plain if not k.startswith(("_wandb", "wandb_")) and ".desc" not in k}


def from_json(data: bytes | str) -> dict[str, Value]:
    """Parse JSON in any of its encodings."""
    try:
        return flatten(json.loads(data))
    except RecursionError as error:
        raise Unreadable(f"nested deeper than {MAX_DEPTH} levels") from error
    except ValueError as error:
        raise Unreadable(f"not valid JSON: {error}") from error


def flatten(tree: Any) -> dict[str, Value]:
    """Each leaf of nested mappings under its dotted path. A short list becomes its JSON text."""
    flat: dict[str, Value] = {}
    pending = [("", tree, 0)] if isinstance(tree, dict) else []
    while pending:
        prefix, mapping, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise Unreadable(f"nested deeper than {MAX_DEPTH} levels")
        for key, value in mapping.items():
            path = f"{prefix}{key}"
            if len(path) > MAX_KEY_LENGTH:
                continue
            if isinstance(value, dict):
                pending.append((f"{path}.", value, depth + 1))
            elif isinstance(value, Value):
                flat[path] = value
            elif _is_short_list(value):
                flat[path] = json.dumps(value)
        if len(flat) + len(pending) > MAX_VALUES:
            raise Unreadable(f"holds more than {MAX_VALUES:,} values")
    return flat


def _is_short_list(value: Any) -> bool:
    short = isinstance(value, list) and len(value) <= 16
    return short and all(isinstance(item, Value) and len(str(item)) < 200 for item in value)

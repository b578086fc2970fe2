"""What the app remembers between starts, in one versioned JSON file in the user's data folder."""

import contextlib
import json
from collections.abc import Collection
from typing import Any

from gammadoctor.folders import data_folder
from gammadoctor.model.errors import InputError
from gammadoctor.model.signals import SignalName
from gammadoctor.worker.protocol import write_json

VERSION = 1
_MOST_RECENT = 10
_LEAST_OVERLAP = 0.75  # Of two runs' tags, for them to be taken for one trainer's.


def read() -> dict[str, Any]:
    """Everything stored; nothing if the file is missing or unusable."""
    return _stored() or {}


def write(name: str, value: Any) -> None:
    """Store one entry, keeping whatever another window stored meanwhile.

    Raises:
        InputError: It cannot be stored without loss.
    """
    path, stored = data_folder() / "preferences.json", _stored()
    if stored is None:
        raise InputError(f"{path} is damaged or from a newer version; mend it or move it away.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, {**stored, "version": VERSION, name: value})
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}); set GAMMADOCTOR_HOME."
        ) from error


def remember(name: str, value: Any) -> None:
    """Store a convenience, which is not worth a message if it cannot be stored."""
    with contextlib.suppress(InputError):
        write(name, value)


def recent(name: str) -> list[str]:
    """A list of what was last used, newest first."""
    items = read().get(name)
    return [each for each in items if isinstance(each, str)] if isinstance(items, list) else []


def add_recent(name: str, item: str) -> None:
    remember(name, list(dict.fromkeys([item, *recent(name)]))[:_MOST_RECENT])


def tag_corrections(stored: dict[str, Any], tags: Collection[str]) -> dict[SignalName, str]:
    """The corrections that were last made for a run with much the same tags."""
    entry = next((each for each in stored.get("tag_maps", ()) if _same_trainer(each, tags)), None)
    return (
        {name: entry["map"][name] for name in SignalName if name in entry["map"]} if entry else {}
    )


def remember_tag_corrections(tags: Collection[str], corrections: dict[SignalName, str]) -> None:
    """Keep corrections for every run with much the same tags; none forgets them."""
    others = [each for each in read().get("tag_maps", ()) if not _same_trainer(each, tags)]
    write(
        "tag_maps", [{"tags": sorted(tags), "map": corrections}, *others] if corrections else others
    )


def _same_trainer(entry: dict[str, Any], tags: Collection[str]) -> bool:
    theirs = set(entry["tags"])
    return len(theirs.intersection(tags)) >= _LEAST_OVERLAP * len(theirs.union(tags))


def _stored() -> dict[str, Any] | None:
    try:
        stored = json.loads((data_folder() / "preferences.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(stored, dict) or stored.get("version") != VERSION:
        return None
    maps = stored.get("tag_maps", [])
    sound = isinstance(maps, list) and all(
        isinstance(each, dict)
        and isinstance(each.get("tags"), list)
        and isinstance(each.get("map"), dict)
        for each in maps
    )
    return stored if sound else None

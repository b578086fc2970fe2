"""A run's settings, under Stable-Baselines3's names whatever library it came from."""

from collections.abc import Mapping
from dataclasses import dataclass

from gammadoctor.model.run import Value

ASSUMED, ENTERED = "assumed", "entered"


@dataclass(frozen=True, slots=True)
class Setting:
    """A value and where it came from: a file, a part of the log, ENTERED or ASSUMED."""

    value: Value
    source: str

    @property
    def known(self) -> bool:
        return self.source != ASSUMED


Settings = Mapping[str, Setting]


def number(settings: Settings, name: str, known_only: bool = False) -> float | None:
    """A setting's value if it is a number (a schedule, say, is not)."""
    setting = settings.get(name)
    if setting is None or (known_only and not setting.known):
        return None
    return float(setting.value) if isinstance(setting.value, int | float) else None

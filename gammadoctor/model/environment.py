"""Which environment is meant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Environment:
    """A Gymnasium id, `module:Id` or `file.py:factory`, with its arguments and episode limit."""

    name: str
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    max_episode_steps: int | None = None

    @property
    def title(self) -> str:
        """The name without a file's folder."""
        return self.name.replace("\\", "/").rpartition("/")[2] if ".py:" in self.name else self.name

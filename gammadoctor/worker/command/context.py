"""What the runner and the processes of its command share, and how they talk."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import cast

from .. import protocol
from ..protocol import Sighting, Status
from .overlay import Overlay

_VARIABLE = "GAMMADOCTOR_RUN"


@dataclass(frozen=True)
class Context:
    """One run's folders.

    Attributes:
        files: The root of its overlay.
        code: The job's store of frozen code.
        free: Where it may write, besides.
        is_confined: The system refuses its writes to anywhere else.
    """

    folder: str
    files: str
    code: str
    project: str
    free: list[str]
    is_confined: bool

    @classmethod
    def inherited(cls) -> Context | None:
        return cls(**json.loads(os.environ[_VARIABLE])) if _VARIABLE in os.environ else None

    @property
    def variables(self) -> dict[str, str]:
        """The environment from which a child inherits this."""
        return {_VARIABLE: json.dumps(asdict(self))}

    @property
    def run(self) -> Path:
        return Path(self.folder)

    def overlay(self) -> Overlay:
        return Overlay(self.files, self.project, self.free)

    def told(self) -> Status:
        """Return what the command's hooks have said of it."""
        return cast(Status, protocol.read_json(self.run / "told.json"))

    def tell(self, status: Status) -> None:
        protocol.write_json(self.run / "told.json", {**self.told(), **status}, durable=False)

    def sighting(self) -> Sighting:
        return cast(Sighting, protocol.read_json(self.run / "sighting.json"))

    def sight(self, seen: Sighting) -> None:
        protocol.write_json(self.run / "sighting.json", {**self.sighting(), **seen}, durable=False)

    def is_halted(self) -> bool:
        return (self.run / "halt").exists()

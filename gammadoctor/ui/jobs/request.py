"""What a page hands to the launch form."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gammadoctor.jobs.baseline import Baseline
from gammadoctor.model.diagnosis import Fix
from gammadoctor.model.environment import Environment


@dataclass(frozen=True)
class Request:
    """`environment` and `python` are given if the user has chosen them already, as for a probe."""

    kind: str = "cure"
    baseline: Baseline = field(default_factory=Baseline)
    fixes: Sequence[Fix] = ()
    environment: Environment | None = None
    python: str = ""

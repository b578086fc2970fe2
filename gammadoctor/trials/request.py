"""What the user asks to have trained, whether in the window, in a command or from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from gammadoctor.model.diagnosis import Diagnosis, Fix
from gammadoctor.model.environment import Environment
from gammadoctor.runtime.slurm import Cluster

DEFAULT_STEPS = 100_000
DEFAULT_BUDGET, MOST_RUNS = 12, 200  # Of a search.
DEFAULT_SEEDS = {"train": 1, "cure": 3, "sweep": 3}


@dataclass(frozen=True)
class Request:
    """A corrected run (`train`), a trial (`cure`) or a `sweep`, of a command or an environment.

    Attributes:
        command: The user's own training command, as a list of words.
        project: The folder that it runs in; by default, the working one. An ssh:// address
            names one on a server, and so the `host` too.
        host: The server to train on, as `[USER@]HOST[:PORT]`.
        environment: For the built-in trainer, in place of a command.
        run: The diagnosis of the user's run, which offers its fixes and is to be reproduced.
        settings: Changes to the baseline, and so to every arm.
        offered: Further fixes to choose from, such as a probe's.
        fixes: The ids of those to try; None takes the best. A `train` applies all together.
        changes: An arm of the user's own.
        gammas: Of a sweep; with none, it chooses them.
        search: Find a `cure` by experiment, and confirm it on the `seeds`.
        budget: Of a search, in runs of the baseline's length; by default, 12.
        steps: Of each run; by default, the command's own, or the run's.
        python: An interpreter, or its environment's folder.
        least_gain: For `improved`, in units of return; by default, 5% of the baseline's size.
    """

    kind: str = "cure"
    command: Sequence[str] = ()
    project: Path | str | None = None
    environment: Environment | str | None = None
    run: Diagnosis | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    offered: Sequence[Fix] = ()
    fixes: Sequence[str] | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)
    gammas: Sequence[float] = ()
    steps: int | None = None
    seeds: int | None = None
    first_seed: int = 0
    python: str | None = None
    device: str = "auto"
    cluster: Cluster | None = None
    evaluation_episodes: int = 20
    least_gain: float | None = None
    search: bool = False
    budget: int | None = None
    host: str = ""

    @classmethod
    def of(cls, kind: str, **fields: Any) -> Self:
        """Make a request for a kind of job, or for a "search"."""
        return cls("cure", search=True, **fields) if kind == "search" else cls(kind, **fields)

    @property
    def all_fixes(self) -> list[Fix]:
        return [*self.offered, *(self.run.fixes if self.run else ())]

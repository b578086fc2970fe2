"""What a probe is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gammadoctor.model.environment import Environment
from gammadoctor.model.episodes import PolicyKind
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Value

MOST_EPISODES, MOST_STEPS = 100_000, 10_000_000
_NEVER_SAMPLE = ("TD3", "DDPG")


@dataclass(frozen=True)
class Probe:
    """An `environment`, or the one that a `command` trains on. A random policy always plays.

    Attributes:
        python: Empty leaves a command its own.
        functions: Policies as `file.py:function`, from an observation to an action.
        checkpoints: SB3 models, which are unpickled: only ever those that the user named.
        normaliser: Their VecNormalize statistics, if not those that lie beside them.
        max_steps: Of one episode, after which it is cut.
        max_seconds: Of the whole probe, after which episodes are cut and no more are begun.
        hang_seconds: How long one step may take; four times that for starting up.
        workers: By default, one for each free core. A command is started once.
        thorough: It also tests the code, plays lazy and fresh policies, and looks for rare rewards.
        settings: The learner's, as far as a run has shown them.
        host: The server to play on; empty for here.
    """

    environment: Environment | None
    python: str
    episodes: int = 20
    seed: int = 0
    functions: Sequence[str] = ()
    checkpoints: Sequence[Path] = ()
    max_steps: int = 20_000
    max_seconds: float = 60.0
    hang_seconds: float = 15.0
    workers: int | None = None
    command: Sequence[str] = ()
    project: Path | str | None = None
    normaliser: Path | None = None
    thorough: bool = True
    settings: Mapping[str, Value] = field(default_factory=dict)
    host: str = ""

    @property
    def title(self) -> str:
        return self.environment.title if self.environment else "The command's environment"

    def spec(self) -> dict[str, Any]:
        """Check it, and write it out for the workers."""
        if bool(self.command) == bool(self.environment):
            raise InputError("Name either an environment, or your own command after --.")
        if self.normaliser and not self.checkpoints:
            raise InputError("A normaliser is that of a model; name its checkpoint too.")
        for path in (*self.checkpoints, *filter(None, [self.normaliser])):
            if not path.is_file():
                raise InputError(f"{path} does not exist; check the path.")
        names = "episodes", "seed", "max_steps", "max_seconds", "hang_seconds", "thorough"
        return {name: getattr(self, name) for name in names} | {
            "env": self.environment and asdict(self.environment),
            "algorithm": self.settings.get("algo"),
            "policies": self._policies(),
        }

    def _policies(self) -> list[dict[str, str]]:
        found = [{"kind": PolicyKind.RANDOM.value, "name": "random", "source": ""}]
        found += [
            {"kind": PolicyKind.FUNCTION, "name": each.rpartition(":")[2], "source": each}
            for each in self.functions
        ]
        found += map(self._of_checkpoint, self.checkpoints)
        for number, policy in enumerate(found):
            if any(policy["name"] == other["name"] for other in found[:number]):
                policy["name"] += f" ({number + 1})"
        return found + [
            {**each, "kind": PolicyKind.SAMPLED, "name": f"{each['name']}, sampled"}
            for each in found
            if each["kind"] == PolicyKind.GREEDY and each["algorithm"] not in _NEVER_SAMPLE
        ]

    def _of_checkpoint(self, path: Path) -> dict[str, str]:
        from gammadoctor.settings import documents, model_zip

        try:
            algorithm = model_zip.read(path).get("algo")
        except (documents.Unreadable, OSError):
            algorithm = None
        if not algorithm:
            raise InputError(f"{path} is not a model that Stable-Baselines3 saved.")
        return {
            "kind": PolicyKind.GREEDY,
            "name": path.stem,
            "source": str(path.absolute()),
            "algorithm": str(algorithm),
            "normaliser": str(self.normaliser.absolute()) if self.normaliser else "",
        }

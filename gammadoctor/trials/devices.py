"""Chooses where a job trains."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gammadoctor.model.errors import InputError
from gammadoctor.runtime.interpreters import Interpreter
from gammadoctor.runtime.slurm import Cluster

# A rule of thumb, in line with SB3's own advice. benchmarks/cuda_check.py measures the crossover.
WIDE_LAYER = 512
OFF_POLICY_BATCH = 256
BUSY_SHARE = 0.5  # Of the most that any card has free.


@dataclass(frozen=True)
class Placement:
    """The devices that the job's lanes take in turn, and why."""

    devices: tuple[str, ...]
    reason: str


def place(
    wanted: str,
    arms: Iterable[Mapping[str, Any]],
    images: bool,
    inspect: Callable[[], Interpreter],
) -> Placement:
    """Resolve `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    Args:
        wanted: As the user asked.
        arms: Each arm's settings. All get the same kind of device.
        images: Whether the observations hold images.
        inspect: Asks the interpreter for its devices; slow, so called only if it matters.
    """
    if wanted == "cpu":
        return Placement(("cpu",), "as asked")
    if wanted != "auto":
        found = (python := inspect()).devices
        fitting = tuple(name for name in found if wanted in (name, name.partition(":")[0]))
        if not fitting:
            have = f"only {', '.join(found)}" if found else "no GPU"
            raise InputError(
                f"{wanted} was asked for, but this Python's torch sees {have}; use --device cpu, "
                "or a CUDA build of torch."
            )
        return Placement(roomiest(fitting, python), "as asked")
    why = "a CNN on images" if images else next(filter(None, map(_heavy, arms)), "")
    if not why:
        return Placement(
            ("cpu",),
            "a small network is usually faster on the CPU, which spares a copy at every step",
        )
    python = inspect()
    cuda = [name for name in python.devices if name != "mps" or images]
    if not cuda:
        return Placement(("cpu",), f"a GPU would suit {why}, but this Python's torch sees none")
    return Placement(roomiest(cuda, python), f"a GPU is usually faster for {why}")


def roomiest(names: Iterable[str], python: Interpreter) -> tuple[str, ...]:
    """Order cards by their free memory, leaving out those that others are plainly using."""
    ordered = sorted(names, key=lambda name: -python.room.get(name, 0))
    most = max((python.room.get(name, 0) for name in ordered), default=0)
    return tuple(name for name in ordered if python.room.get(name, 0) >= BUSY_SHARE * most)


def on_cluster(wanted: str, cluster: Cluster, python: Interpreter, is_sb3: bool) -> Placement:
    """Leave the card to Slurm, but refuse now what would fail or idle after the queue."""
    if cluster.gpus > 1 and is_sb3:
        raise InputError(
            "A run of Stable-Baselines3 trains on one GPU, so give --gpus 1. Each run gets its own."
        )
    if cluster.gpus and wanted != "cpu" and is_sb3 and not python.is_built_for_gpus:
        raise InputError(
            f"The torch of {python.path} is built for the CPU, so it could not use Slurm's GPU; "
            "choose a Python with a CUDA build, or leave out --gpus."
        )
    if wanted not in ("auto", "cpu") and not cluster.gpus:
        raise InputError(f"{wanted} was asked for, but no GPU of Slurm; add --gpus 1.")
    return Placement(("cuda" if cluster.gpus and wanted != "cpu" else "cpu",), "as asked of Slurm")


def _heavy(settings: Mapping[str, Any]) -> str:
    if max(settings.get("net_arch", ()), default=0) >= WIDE_LAYER:
        return "a wide network"
    default_network = "net_arch" not in settings and settings["algo"] in ("sac", "td3", "ddpg")
    if default_network and settings.get("batch_size", OFF_POLICY_BATCH) >= OFF_POLICY_BATCH:
        return "an update of large networks at every step"
    return ""

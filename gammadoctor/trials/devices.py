"""Chooses where a job trains."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gammadoctor.model.errors import InputError
from gammadoctor.runtime.slurm import Cluster

# A rule of thumb, in line with SB3's own advice. benchmarks/cuda_check.py measures the crossover.
WIDE_LAYER = 512
OFF_POLICY_BATCH = 256


@dataclass(frozen=True)
class Placement:
    """The devices that the job's lanes take in turn, and why."""

    devices: tuple[str, ...]
    reason: str


def place(
    wanted: str,
    arms: Iterable[Mapping[str, Any]],
    images: bool,
    accelerators: Callable[[], Mapping[str, str]],
) -> Placement:
    """Resolve `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    Args:
        wanted: As the user asked.
        arms: Each arm's settings. All get the same kind of device.
        images: Whether the observations hold images.
        accelerators: What the interpreter has; slow, so called only if it matters.
    """
    if wanted == "cpu":
        return Placement(("cpu",), "as asked")
    if wanted != "auto":
        found = accelerators()
        fitting = tuple(name for name in found if wanted in (name, name.partition(":")[0]))
        if not fitting:
            have = f"only {', '.join(found)}" if found else "no GPU"
            raise InputError(
                f"{wanted} was asked for, but this Python's torch sees {have}; use --device cpu, "
                "or a CUDA build of torch."
            )
        return Placement(fitting, "as asked")
    why = "a CNN on images" if images else next(filter(None, map(_heavy, arms)), "")
    if not why:
        return Placement(
            ("cpu",),
            "a small network is usually faster on the CPU, which spares a copy at every step",
        )
    cuda = tuple(name for name in accelerators() if name != "mps" or images)
    if not cuda:
        return Placement(("cpu",), f"a GPU would suit {why}, but this Python's torch sees none")
    return Placement(cuda, f"a GPU is usually faster for {why}")


def on_cluster(wanted: str, cluster: Cluster) -> Placement:
    """Slurm chooses the card."""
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

"""Several runs together: which are seeds of one configuration, and what sets the broken apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gammadoctor.model.diagnosis import Diagnosis, Outcome, Severity
from gammadoctor.model.run import Floats, Series, Value
from gammadoctor.model.settings import ENTERED

_BAND_POINTS = 300
# What a saved model says of how far it got is no part of how it was set up.
_RESULTS = ("steps_done", "updates_done", "largest_input")
_NAMES_A_LAUNCH = re.compile(
    r"(^|[._-])(seed|name|dir|directory|folder|path|time|timestamp|date|uuid|run|id|device|port|"
    r"hash|command_line|log|logdir|experiment|num_timesteps|buffer|token|label)$|wandb",
    re.I,
)
_SEED_IN_NAME = re.compile(
    r"__\d+__\d{9,}$|[-_ /]*seed[-_=]?\d+|[-_]s\d+\b|[-_/]\d{1,3}$|\d{2,4}-\d\d-\d\d[\d_T:-]*", re.I
)


@dataclass(frozen=True)
class Group:
    """Runs of one configuration. Without saved seeds, that is judged by their names too."""

    name: str
    members: Sequence[Diagnosis]
    by_name: bool

    @property
    def diverged(self) -> int:
        return sum(each.outcome in (Outcome.COLLAPSED, Outcome.NON_FINITE) for each in self.members)


@dataclass(frozen=True)
class Difference:
    """A setting's values among healthy and broken runs, with how many runs have each."""

    setting: str
    healthy: Counter[Value]
    broken: Counter[Value]

    @property
    def separation(self) -> float:
        """From 0, for the same mix of values on both sides, to 1 for no value in common."""
        healthy, broken = self.healthy.total(), self.broken.total()
        return 1 - sum(min(n / healthy, self.broken[v] / broken) for v, n in self.healthy.items())


def configuration(diagnosis: Diagnosis) -> Mapping[str, Value]:
    """What is known of how a run was set up, less what differs with every launch."""
    settings = diagnosis.settings.items()
    known = {name: each.value for name, each in settings if each.known and name not in _RESULTS}
    spelled = {str(value) for value in known.values()}
    rest = {
        k: v
        for k, v in diagnosis.saved.items()
        if not _is_of_a_launch(k) and " at 0x" not in str(v)
    }
    # A value that was recovered under our name need not appear under the trainer's as well.
    rest = {
        k: v for k, v in rest.items() if not (k.rpartition(".")[2] in known and str(v) in spelled)
    }
    known.pop("seed", None)
    known.pop("ent_coef_as_given", None)  # It is only what ent_coef is read from.
    return {"algorithm": diagnosis.algorithm, **rest, **known}


@lru_cache(maxsize=8192)
def _is_of_a_launch(key: str) -> bool:
    return key[:1] == "_" or bool(_NAMES_A_LAUNCH.search(key))


def groups(diagnoses: Sequence[Diagnosis]) -> list[Group]:
    """Seeds of one configuration, together."""
    found: dict[object, list[Diagnosis]] = {}
    for each in diagnoses:
        stem = "" if _has_seed(each) else _SEED_IN_NAME.sub("", each.run.path.as_posix())
        found.setdefault((stem, each.library, frozenset(configuration(each).items())), []).append(
            each
        )
    named, taken = [], Counter[str]()
    for members in found.values():
        first = members[0]
        name = first.run.name
        if len(members) > 1:
            name = _SEED_IN_NAME.sub("", name.split(" (attempt")[0]) or first.run.path.parent.name
        taken[name] += 1
        named.append(
            Group(
                name if taken[name] == 1 else f"{name} ({taken[name]})",
                members,
                not _has_seed(first),
            )
        )
    return named


def differences(diagnoses: Sequence[Diagnosis]) -> list[Difference]:
    """Settings whose values differ between healthy and broken runs, the most telling first."""
    sides: dict[str, tuple[Counter[Value], Counter[Value]]] = {}
    for each in diagnoses:
        if each.severity != Severity.UNKNOWN:
            for name, value in configuration(each).items():
                sides.setdefault(name, (Counter(), Counter()))[each.severity != Severity.OK][
                    value
                ] += 1
    found = (Difference(name, *both) for name, both in sides.items() if all(both))
    return sorted(
        (d for d in found if d.separation > 1e-9),
        key=lambda d: (-d.separation, len(d.healthy + d.broken)),
    )


def band(curves: Sequence[Series]) -> tuple[Floats, Floats, Floats, Floats]:
    """Steps, and at each the mean, least and greatest of the curves that reach it."""
    finite = [each for curve in curves if len(each := curve[np.isfinite(curve.values)])]
    if not finite:
        return np.empty(0), np.empty(0), np.empty(0), np.empty(0)
    start, end = min(each.steps[0] for each in finite), max(each.steps[-1] for each in finite)
    grid = np.linspace(float(start), float(end), _BAND_POINTS)
    with np.errstate(all="ignore"):
        table = np.array([_resampled(each, grid) for each in finite])
        mean = np.nansum(table, axis=0) / np.isfinite(table).sum(axis=0)
    return grid, mean, np.fmin.reduce(table), np.fmax.reduce(table)


def _resampled(curve: Series, grid: Floats) -> Floats:
    """Dense curves are averaged around each step first, lest the band show single episodes."""
    steps, values = curve.steps.astype(float), curve.values
    if len(steps) > len(grid):
        starts = np.arange(0, len(steps), len(steps) // len(grid))
        sizes = np.diff(starts, append=len(steps))
        steps, values = (np.add.reduceat(each, starts) / sizes for each in (steps, values))
    outside = (grid < curve.steps[0]) | (grid > curve.steps[-1])
    return np.where(outside, np.nan, np.interp(grid, steps, values))


def _has_seed(diagnosis: Diagnosis) -> bool:
    gamma = diagnosis.settings.get("gamma")
    return (
        "seed" in diagnosis.settings
        and gamma is not None
        and gamma.known
        and gamma.source != ENTERED
    )

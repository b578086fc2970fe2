"""Scalars and verdicts as CSV, in which users' text stays text in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator

from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.run import Run
from gammadoctor.remote import address
from gammadoctor.report import phrases

_ROWS_AT_ONCE = 50_000


def scalars(runs: Iterable[Run]) -> Iterator[str]:
    """Every point, in pieces. Those that a restart abandoned are marked `superseded`."""
    header = "run,tag,step,wall_time,value,attempt,superseded\n"
    for run in runs:
        yield header  # Only once there is a run: a bad path must write nothing.
        header = ""
        for tag, kept in run.scalars.items():
            names = _row([address.shown(run.path), tag]).rstrip("\r\n")
            for number, series in enumerate((kept, *run.abandoned.get(tag, ()))):
                end = f"{run.attempt},{min(number, 1)}\n"
                for start in range(0, len(series), _ROWS_AT_ONCE):
                    part = series[start : start + _ROWS_AT_ONCE]
                    rows = zip(
                        part.steps.tolist(),
                        part.wall_times.tolist(),
                        part.values.tolist(),
                        strict=True,
                    )
                    yield "".join(
                        [f"{names},{step},{time!r},{value!r},{end}" for step, time, value in rows]
                    )


def verdicts(rows: Iterable[str]) -> str:
    """Put the header above the runs' rows."""
    header = (
        "run,attempt,library,algorithm,severity,outcome,cause,failure_step,best_return,"
        "final_return,gamma,gamma_source,first_fix,policy,judged_by\n"
    )
    return header + "".join(rows)


def verdict(diagnosis: Diagnosis) -> str:
    """Write one run's row."""
    run, progress = diagnosis.run, diagnosis.progress
    gamma = diagnosis.horizon.gamma if diagnosis.horizon else None
    fix = next((phrases.diff(each) or each.title for each in diagnosis.fixes), None)
    return _row(
        [
            address.shown(run.path),
            run.attempt,
            diagnosis.library,
            diagnosis.algorithm,
            diagnosis.severity,
            diagnosis.outcome,
            diagnosis.cause,
            progress.failure and progress.failure[0],
            progress.best,
            progress.final,
            gamma and gamma.value,
            gamma and gamma.source,
            fix,
            run.part and run.part.name,
            progress.signal,
        ]
    )


def _row(cells: Iterable[object]) -> str:
    """A spreadsheet takes text that begins with one of these signs for a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
        for cell in cells
    )
    return line.getvalue().removesuffix("\r\n") + "\n"

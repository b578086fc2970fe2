"""Diagnoses in each of the forms that can be asked for."""

from collections.abc import Callable, Iterable

from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.report import as_csv, as_json, html, markdown, outline, text

Format = Callable[[Iterable[Diagnosis]], str]


def _json(diagnoses: Iterable[Diagnosis]) -> str:
    return as_json.dumps(
        {"schema": as_json.SCHEMA, "runs": [*map(as_json.of_diagnosis, diagnoses)]}
    )


def _each(render: Callable[[Iterable[outline.Block]], str]) -> Format:
    return lambda diagnoses: "\n".join(render(outline.of_diagnosis(each)) for each in diagnoses)


FORMATS: dict[str, Format] = {
    "text": _each(text.render),
    "json": _json,
    "markdown": _each(markdown.render),
    "html": html.report,
    "csv": as_csv.verdicts,
}

"""Diagnoses in each of the forms that can be asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.report import as_csv, as_json, html, markdown, outline, text


@dataclass(frozen=True)
class Format:
    """A report is made run by run, so that no diagnosis need be kept, and then put together."""

    part: Callable[[Diagnosis], Any]
    whole: Callable[[Iterable[Any]], str]

    def __call__(self, diagnoses: Iterable[Diagnosis]) -> str:
        return self.whole(map(self.part, diagnoses))


def _json(runs: Iterable[str]) -> str:
    return f'{{"schema": {as_json.SCHEMA}, "runs": [{", ".join(runs)}]}}\n'


FORMATS = {
    "text": Format(lambda each: text.render(outline.of_diagnosis(each)), "\n".join),
    "json": Format(lambda each: as_json.dumps(as_json.of_diagnosis(each)).rstrip(), _json),
    "markdown": Format(lambda each: markdown.render(outline.of_diagnosis(each)), "\n".join),
    "html": Format(html.section, html.page),
    "csv": Format(as_csv.verdict, as_csv.verdicts),
}

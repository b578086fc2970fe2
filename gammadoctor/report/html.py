"""Blocks as HTML, and a self-contained report with plots. It holds no script and loads nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from gammadoctor.folders import resource
from gammadoctor.model.diagnosis import Diagnosis, Severity
from gammadoctor.report import charts, outline, phrases, svg
from gammadoctor.report.outline import Block, Code, Heading, Paragraph, Table


@dataclass(frozen=True)
class Section:
    """One run's part of a page, as HTML."""

    severity: Severity
    title: str
    body: str


def render(blocks: Iterable[Block], links: bool = False) -> str:
    """A fragment, in the subset of HTML that Qt also shows."""
    return "\n".join(_block(block, links) for block in blocks)


def page(sections: Iterable[Section]) -> str:
    """Put a whole page together, worst run first."""
    parts = sorted(sections, key=lambda each: each.severity.rank)
    entries = (f'<li><a href="#run{n}">{each.title}</a></li>' for n, each in enumerate(parts))
    index = "".join(entries) if len(parts) > 1 else ""
    bodies = (
        f'<section id="run{n}" class="{each.severity}">{each.body}</section>'
        for n, each in enumerate(parts)
    )
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; style-src '
        "'unsafe-inline'\">"
        "<title>gammadoctor "
        f"report</title><style>{resource('report.css').read_text('utf-8')}</style>\n"
        + (f"<nav><h1>{len(parts):,} runs, worst first</h1><ol>{index}</ol></nav>" if index else "")
        + "\n".join(bodies)
        + "</html>\n"
    )


def section(diagnosis: Diagnosis) -> Section:
    """Write one run's verdict, plots and details."""
    blocks = [*outline.of_diagnosis(diagnosis), *outline.of_settings(diagnosis)]
    split = next(
        (n for n, block in enumerate(blocks) if n and isinstance(block, Heading)), len(blocks)
    )
    small = [charts.of_check(diagnosis, check) for check in diagnosis.checklist]
    small += filter(None, [charts.of_evidence(diagnosis)])
    plots = svg.render(charts.of_return(diagnosis), 960, 240)
    plots += (
        f'<div class="checks">{"".join(svg.render(c, 470, 170) for c in small if c.lines)}</div>'
    )
    body = f"{render(blocks[:split])}\n{plots}\n{render(blocks[split:])}"
    title = f"{phrases.SEVERITY_MARKS[diagnosis.severity]} {phrases.verdict(diagnosis)}"
    return Section(diagnosis.severity, escape(title), body)


def _block(block: Block, links: bool) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level}>{escape(text)}</h{level}>"
        case Paragraph(text, lead, indented, link):
            opening = '<p class="aside">' if indented else "<p>"
            lead = (
                f'<a href="{link}">{escape(lead)}</a>'
                if links and link is not None
                else escape(lead)
            )
            return opening + (f"<b>{lead}</b> " if lead else "") + f"{escape(text)}</p>"
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Table(header, rows):
            head = "".join(f'<th align="left">{escape(cell)}</th>' for cell in header)
            body = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
            return f"<table>{''.join(f'<tr>{row}</tr>' for row in (head, *body) if row)}</table>"

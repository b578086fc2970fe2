"""A report as a list of blocks, which text, Markdown, HTML and the window each render."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gammadoctor.model.diagnosis import Diagnosis, Finding, Fix, Trial
from gammadoctor.model.environment import Environment
from gammadoctor.model.words import literal
from gammadoctor.report import phrases


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """Text after an emphasised lead. In the window, a lead with a `link` number can be clicked."""

    text: str
    lead: str = ""
    indented: bool = False
    link: int | None = None


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Paragraph | Code | Table


def of_diagnosis(diagnosis: Diagnosis) -> Iterator[Block]:
    """The verdict, then the action, then the evidence. Reports get shared, so paths are cut."""
    mark = phrases.SEVERITY_MARKS[diagnosis.severity]
    yield Heading(f"{mark} {phrases.verdict(diagnosis)}", 1)
    yield Paragraph(
        f"{diagnosis.severity} · {phrases.origin(diagnosis)} · "
        f"{phrases.short_path(diagnosis.run.path)}"
    )
    if diagnosis.horizon is not None:
        yield Paragraph(phrases.gamma_line(diagnosis))
        yield from of_published(diagnosis)
        yield from of_fixes(diagnosis.fixes, diagnosis.trials)
        yield from of_findings(diagnosis.findings, diagnosis.step_unit)
        yield from of_checklist(diagnosis)
    yield from of_advice(diagnosis.advice)
    yield from of_files(diagnosis)
    yield from of_notices(diagnosis.notices)


def of_published(diagnosis: Diagnosis) -> Iterator[Block]:
    if diagnosis.published:
        yield Paragraph(phrases.published(diagnosis))


def of_files(diagnosis: Diagnosis) -> Iterator[Block]:
    """Say why each file was taken for the run's."""
    if diagnosis.files:
        yield Heading("Settings were read from")
    for name, why in diagnosis.files.items():
        yield Paragraph(f"{why}.", f"{name}:")


def of_fixes(fixes: Sequence[Fix], trials: Sequence[Trial] = ()) -> Iterator[Block]:
    if trials:
        yield Heading("Trials")
        yield from (Paragraph(each.summary, f"{each.job}:") for each in trials)
    if fixes:
        is_open = any(fix.changes for fix in fixes) and not any(each.proven for each in trials)
        unproven = " (not yet proven by a trial)" if is_open else ""
        yield Heading(f"Fixes, best first{unproven}")
    for number, fix in enumerate(fixes, 1):
        is_proven = any(phrases.is_all_that_was_tried(fix.changes, t.proven) for t in trials)
        change = f"{phrases.diff(fix)} ({phrases.objective(fix)}). " if fix.changes else ""
        yield Paragraph(change + fix.reason, f"{number}. {fix.title}{' (proven)' * is_proven}:")
        if fix.code:
            yield Code(fix.code)


def of_findings(findings: Sequence[Finding], unit: str = "") -> Iterator[Block]:
    if findings:
        yield Heading("Findings, likeliest cause first")
    for number, finding in enumerate(findings):
        where = f", {phrases.steps(finding.steps, unit)}" if unit else ""
        yield Paragraph(
            finding.evidence,
            f"{phrases.SEVERITY_MARKS[finding.severity]} {finding.title}{where}:",
            link=number if unit else None,
        )
        yield Paragraph(finding.why, "Why it matters:", indented=True)
        if finding.look_alikes:
            yield Paragraph(finding.look_alikes, "What else looks like it:", indented=True)
        for symptom in finding.symptoms:
            yield Paragraph(
                symptom.evidence, f"Followed from it ({symptom.title.lower()}):", indented=True
            )


def of_checklist(diagnosis: Diagnosis) -> Iterator[Block]:
    yield Heading("Checklist")
    for number, check in enumerate(diagnosis.checklist, 1):
        where = f", {phrases.steps(check.steps, diagnosis.step_unit)}" if check.steps else ""
        status = (
            f"{phrases.STATUS_MARKS[check.status]} {number}. {check.title}: "
            f"{phrases.plain(check.status)}"
        )
        yield Paragraph(check.evidence, f"{status}{where}.")
        yield Paragraph(check.rule, "Classic rule:", indented=True)
        if check.how_to_log and diagnosis.cause:
            yield Code(check.how_to_log)


def of_advice(advice: Iterable[str]) -> Iterator[Block]:
    for number, item in enumerate(advice):
        if not number:
            yield Heading("Advice")
        text, _, code = item.partition("\n")
        yield Paragraph(text)
        if code:
            yield Code(code)


def of_notices(notices: Sequence[str]) -> Iterator[Block]:
    if notices:
        yield Heading("Notices")
    yield from map(Paragraph, notices)


def of_settings(diagnosis: Diagnosis) -> Iterator[Block]:
    rows = [
        (
            name,
            Environment(str(each.value)).title if name == "env" else literal(each.value),
            each.source,
        )
        for name, each in sorted(diagnosis.settings.items())
    ]
    if rows:
        yield Heading("Settings")
        yield Table(("Setting", "Value", "From"), rows)


def of_nothing_found(diagnosis: Diagnosis) -> Iterator[Block]:
    """What silence does, and does not, mean."""
    yield Heading("Findings")
    if diagnosis.horizon is None:
        yield Paragraph(
            "Its curves are on the Scalars tab. If this is reinforcement learning after all, say "
            "which tag is the return on the Settings tab."
        )
        return
    unseen = [check.title.lower() for check in diagnosis.checklist if check.status == "not_logged"]
    if diagnosis.behind:
        yield Paragraph("No known fault shows in its own log.")
    elif diagnosis.outcome == "learned":
        yield Paragraph("No known fault shows.", "Nothing to fix.")
        yield Paragraph(
            "A log cannot show how good a return is for its task, or whether other settings "
            "would do better. A search can: Find a fix, or gammadoctor cure --search.",
            indented=True,
        )
    else:
        yield Paragraph("No fault shows, but the log holds too little to call the run healthy.")
    if unseen:
        yield Paragraph(f"{', '.join(unseen)}.", "Not checked:", indented=True)

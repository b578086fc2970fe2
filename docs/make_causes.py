"""Rewrites the generated parts of causes.md, from the app's own tables and the accuracy corpus.

usage: python docs/make_causes.py
"""

import re
import runpy
from pathlib import Path

from gammadoctor.diagnosis import evidence, gate
from gammadoctor.diagnosis.causes import CAUSES
from gammadoctor.diagnosis.checks import STEPS
from gammadoctor.diagnosis.progress import Standing

PAGE = Path(__file__).with_name("causes.md")
SCORER = Path(__file__).parents[1] / "benchmarks/accuracy/score.py"
MARK = "<!-- All below is written by make_causes.py. -->\n"


def _runs(standings):
    if standings == evidence.ANY:
        return "Any"
    missing = evidence.ANY - standings
    is_most = len(missing) < len(standings) and len(missing) <= 3
    listed = missing if is_most else standings
    words = [each.value for each in Standing if each in listed]
    if listed >= evidence.LEARNED:
        words = [each.value for each in Standing if each in listed - evidence.WEAK]
    return f"Unless it {'; '.join(words)}" if is_most else f"It {'; '.join(words)}"


def _listed(symptoms):
    return "; ".join(each.description for each in symptoms)


def _cause(cause):
    rows = [
        f"| {_runs(rule.standings)} | {_listed(rule.required)} | {_listed(rule.supporting)} | "
        f"{_listed(rule.contradicting)} |"
        for rule in evidence.RULES
        if rule.cause == cause.id
    ]
    table = [
        "| Run | Needs all of | Supported by | Ruled out by any of |",
        "|---|---|---|---|",
        *rows,
    ]
    parts = [f"### {cause.title} (`{cause.id}`)", f"{cause.why} {cause.look_alikes}"]
    return "\n\n".join([*parts, "\n".join(table)] if rows else parts)


def page():
    """Return the whole page as it should be."""
    steps = [f"| {n}. {s.title} | {s.rule} | {s.reading} |" for n, s in enumerate(STEPS, 1)]
    against = [
        f"| `{name}` {way.name.lower().replace('to', 'on')} | {_listed(symptoms)} |"
        for (name, way), symptoms in gate.AGAINST.items()
    ]
    parts = [
        "## The checklist",
        "\n".join(["| Step | Classic rule | Our reading |", "|---|---|---|", *steps]),
        "## What bars a fix",
        "\n".join(["| Change | Is not offered with any of |", "|---|---|", *against]),
        "## The causes",
        *map(_cause, CAUSES.values()),
    ]
    scorer = runpy.run_path(str(SCORER))
    accuracy = scorer["table"](scorer["CORPUS"])
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    written = re.sub(r"\| Runs \| Healthy.*?\n\n", f"{accuracy}\n\n", written, flags=re.S)
    return written + MARK + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

"""Rewrites the generated part of causes.md from the text that the app shows.

usage: python docs/make_causes.py
"""

from pathlib import Path

from gammadoctor.diagnosis.causes import CAUSES, UNDETERMINED
from gammadoctor.diagnosis.checks import STEPS

PAGE = Path(__file__).with_name("causes.md")
MARK = "<!-- All below is written by make_causes.py. -->\n"


def page():
    parts = ["## The checklist", "| Step | Classic rule | Our reading |\n|---|---|---|"]
    for number, step in enumerate(STEPS, 1):
        parts[-1] += f"\n| {number}. {step.title} | {step.rule} | {step.reading} |"
    parts.append("## The causes")
    for cause in (*CAUSES, UNDETERMINED):
        parts.append(f"### {cause.title} (`{cause.id}`)")
        parts.append(
            f"- **Seen as:** {cause.looks_for}\n- **Why it matters:** {cause.why}\n"
            f"- **What else looks like it:** {cause.look_alikes}"
        )
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return written + MARK + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

"""Blocks for a terminal."""

import textwrap
from collections.abc import Iterable

from gammadoctor.report.outline import Block, Code, Heading, Paragraph, Table
from gammadoctor.report.phrases import printable

WIDTH = 100


def render(blocks: Iterable[Block]) -> str:
    return printable("\n".join(map(_block, blocks)).strip("\n")) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, 1):
            return "\n" + _wrapped(text, "", "  ")
        case Heading(text):
            return f"\n{text}"
        case Paragraph(text, lead, indented):
            first = "    " if indented else "  "
            return _wrapped(f"{lead} {text}".strip(), first, "    " if lead else first)
        case Code(text):
            return textwrap.indent(text, " " * 8)
        case Table(header, rows):
            widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
            lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows))
            return "\n".join(f"  {line}" for line in lines)


def _wrapped(text: str, first: str, rest: str) -> str:
    """Greedy wrapping, at a twentieth of the cost of textwrap: it shows with 1,000 runs."""
    lines, text = [], first + text.replace("\n", " ")
    while len(text) > WIDTH:
        cut = text.rfind(" ", len(rest) + 1, WIDTH + 1)
        if cut < 0 and (cut := text.find(" ", WIDTH)) < 0:
            break
        lines.append(text[:cut])
        text = rest + text[cut + 1 :]
    return "\n".join([*lines, text])

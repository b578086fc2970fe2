"""Blocks for an issue tracker."""

import re
from collections.abc import Iterable

from gammadoctor.report.outline import Block, Code, Heading, Paragraph, Table
from gammadoctor.report.phrases import printable

# An underscore inside a word is no emphasis, and settings are easier to read without a backslash.
_MARKUP = re.compile(r"[\\`*\[\]|#~$!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", printable(text).replace("\n", " "))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("@", "@&#8203;")  # A tag must not notify anyone.


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {_escaped(text)}"
        case Paragraph(text, lead, indented):
            return "> " * indented + (f"**{_escaped(lead)}** " if lead else "") + _escaped(text)
        case Code(text):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            return f"{fence}\n{text}\n{fence}"
        case Table(header, rows):
            lines = [" | ".join(map(_escaped, row)) for row in (header, *rows)]
            lines.insert(1, " | ".join(["---"] * len(header)))
            return "\n".join(f"| {line} |" for line in lines)

"""Shows a report's blocks as flowing text."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from gammadoctor.report import html
from gammadoctor.report.outline import Block
from gammadoctor.ui.kit import theme


class Reader(QTextBrowser):
    """Links in it only report their number; nothing is ever opened or fetched."""

    followed = Signal(int)
    _html = ""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(0)
        self.anchorClicked.connect(self._follow)

    def show_blocks(self, blocks: Iterable[Block], keep_place: bool = False) -> None:
        text = html.render(blocks, links=True)
        if text != self._html:
            self._html = text
            self._lay_out(keep_place)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self._html:
            self._lay_out(keep_place=True)

    def _lay_out(self, keep_place: bool) -> None:
        colours, place = theme.current(), self.verticalScrollBar().value() if keep_place else 0
        self.document().setDefaultStyleSheet(
            f"h1 {{ font-size: large; }} h2 "
            f"{{ font-size: small; color: {colours.muted}; margin: 10px 0 2px 0; }}"
            f"p {{ margin: 4px 0; }} .aside {{ color: {colours.muted}; margin: 2px 0 2px 12px; }}"
            f"pre {{ background-color: {colours.wash}; white-space: pre-wrap;"
            " font-size: small; margin: 4px 0; }"
            f"a {{ color: {colours.accent}; }} td, th {{ padding: 2px 14px 2px 0; }}"
        )
        self.setHtml(self._html)
        self.verticalScrollBar().setValue(place)

    def _follow(self, url: QUrl) -> None:
        self.followed.emit(int(url.path()))

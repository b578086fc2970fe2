"""A strip for what the user should know but need not answer."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from gammadoctor.ui.kit.widgets import button, card, label, row, set_tone, tooltip

_MOST_SHOWN = 3


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.text = label(wrap=True)
        card(row((self.text, 1), button("Dismiss", self.hide, "link")), self)
        self.hide()

    def say(self, messages: Sequence[str], tone: str = "warn") -> None:
        more = len(messages) - _MOST_SHOWN
        lines = [message[:400] for message in messages[:_MOST_SHOWN]]
        self.text.setText("\n".join(lines) + (f"\n…and {more:,} more." if more > 0 else ""))
        self.text.setToolTip(tooltip("\n".join(messages[:40])) if more > 0 else "")
        set_tone(self, tone)
        self.show()

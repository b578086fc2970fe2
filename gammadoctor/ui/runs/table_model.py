"""The open runs as rows, sorted and filtered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.run import RunKey
from gammadoctor.model.words import count, figure, literal, natural_order
from gammadoctor.remote import address
from gammadoctor.report import phrases
from gammadoctor.ui.kit.widgets import tooltip
from gammadoctor.ui.runs.entry import Entry

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


@dataclass(frozen=True)
class Column:
    """`value` orders the rows; those where it is None come last either way."""

    title: str
    width: int
    value: Callable[[Entry], Any]
    text: Callable[[Entry], str]


def _number(
    title: str, get: Callable[[Diagnosis], float | None], words: Callable[[float], str]
) -> Column:
    return Column(
        title,
        92,
        lambda e: get(e.diagnosis),
        lambda e: "" if (v := get(e.diagnosis)) is None else words(v),
    )


def _verdict(entry: Entry) -> str:
    diagnosis = entry.diagnosis
    outcome = (
        "held back" if diagnosis.cause and diagnosis.outcome == "learned" else diagnosis.outcome
    )
    if outcome == "unknown":
        outcome = "flat return" if diagnosis.progress.signal else "no return"
    elif diagnosis.progress.held and not diagnosis.cause:
        outcome = "holding"
    return f"{phrases.SEVERITY_MARKS[diagnosis.severity]} {phrases.plain(outcome)}"


def _cause(entry: Entry) -> str:
    return entry.diagnosis.findings[0].title if entry.diagnosis.cause else ""


def _gamma(entry: Entry) -> str:
    horizon = entry.diagnosis.horizon
    return (
        ""
        if horizon is None
        else literal(horizon.gamma.value) + ("" if horizon.gamma.known else " (assumed)")
    )


COLUMNS = (
    Column("Run", 230, lambda e: natural_order(e.name), lambda e: e.name),
    Column("Verdict", 104, attrgetter("rank"), _verdict),
    Column("Cause", 214, lambda e: _cause(e) or None, _cause),
    _number("Failed at", lambda d: d.progress.failure[0] if d.progress.failure else None, count),
    _number("Best return", lambda d: d.progress.best, figure),
    _number("Final return", lambda d: d.progress.final, figure),
    Column("Gamma", 116, lambda e: e.diagnosis.horizon and e.diagnosis.horizon.gamma.value, _gamma),
    Column("Return", 60, lambda e: e.spark[-1] if e.spark else None, lambda _: ""),
)
VERDICT, SPARK = 1, 7


class RunTable(QAbstractTableModel):
    """It sorts for itself: a proxy model would call into Python for every comparison."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[RunKey, Entry] = {}
        self._keys: dict[Path, set[RunKey]] = {}
        self.rows: list[Entry] = []
        self._words: list[str] = []
        self._values: dict[Entry, tuple[bool, Any, int]] = {}  # What each listed run sorts by.
        self._places: dict[RunKey, int] = {}  # Ties stay in the order in which they came.
        self._column, self._descending = VERDICT, False

    def update(self, folders: Mapping[Path, Sequence[Entry]]) -> None:
        """Take these as the runs that each folder now has."""
        successors = {}
        for folder, entries in folders.items():
            keys = {entry.key for entry in entries}
            for key in self._keys.get(folder, set()) - keys:
                self._values.pop(self.entries.pop(key), None)
            self._keys[folder] = keys
            for entry in entries:
                if old := self.entries.get(entry.key):
                    successors[old] = entry
                    self._values.pop(old, None)
                self.entries[entry.key] = entry
                self._list(entry)
        self._arrange(successors)

    def clear(self) -> None:
        self.entries, self._keys = {}, {}
        self._list_again()

    def set_filter(self, text: str) -> None:
        """Keep the runs whose name, verdict, cause, library or environment has every word."""
        self._words = text.lower().split()
        self._list_again()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._column, self._descending = max(column, 0), order == Qt.SortOrder.DescendingOrder
        self._list_again()

    def row_of(self, key: RunKey) -> int | None:
        entry = self.entries.get(key)
        return self.rows.index(entry) if entry is not None and entry in self._values else None

    def _list(self, entry: Entry) -> None:
        if all(word in entry.words for word in self._words):
            value = COLUMNS[self._column].value(entry)
            place = self._places.setdefault(entry.key, len(self._places))
            self._values[entry] = (
                (value is None) != self._descending,
                0 if value is None else value,
                place,
            )

    def _list_again(self) -> None:
        self._values, self._places = {}, {}
        for entry in self.entries.values():
            self._list(entry)
        self._arrange({})

    def _arrange(self, successors: Mapping[Entry, Entry]) -> None:
        """Move rows rather than reset them, so that selection and scrolling survive a load."""
        # Kept in order, so that the next sort has only the newcomers to place.
        self._values = dict(
            sorted(self._values.items(), key=itemgetter(1), reverse=self._descending)
        )
        rows = list(self._values)
        before = len(self.rows)
        if len(rows) > before:
            self.beginInsertRows(_ROOT, before, len(rows) - 1)
            self.rows = self.rows + rows[before:]  # Stand-ins, until the rows are put in order.
            self.endInsertRows()
        self.layoutAboutToBeChanged.emit()
        places = dict(zip(rows, range(len(rows)), strict=True))
        old = self.persistentIndexList()
        moved = [
            places.get(successors.get(e, e)) for e in (self.rows[index.row()] for index in old)
        ]
        self.rows = rows + self.rows[len(rows) :]
        new = [
            _ROOT if row is None else self.index(row, i.column())
            for i, row in zip(old, moved, strict=True)
        ]
        self.changePersistentIndexList(old, new)
        self.layoutChanged.emit()
        if len(rows) < before:
            self.beginRemoveRows(_ROOT, len(rows), before - 1)
            self.rows = rows
            self.endRemoveRows()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(
        self, section: int, side: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and side == Qt.Orientation.Horizontal
        return COLUMNS[section].title if shown else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        read = _ROLES.get(role)
        return read(self.rows[index.row()], index.column()) if read else None


_ROLES: dict[int, Callable[[Entry, int], Any]] = {
    Qt.ItemDataRole.DisplayRole: lambda entry, column: COLUMNS[column].text(entry),
    Qt.ItemDataRole.AccessibleTextRole: lambda entry, column: COLUMNS[column].text(entry),
    Qt.ItemDataRole.ToolTipRole: lambda entry, _: tooltip(
        f"{phrases.verdict(entry.diagnosis)}\n{address.shown(entry.diagnosis.run.path)}"
    ),
    Qt.ItemDataRole.AccessibleDescriptionRole: lambda entry, _: entry.diagnosis.headline,
}

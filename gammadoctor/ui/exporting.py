"""Saves reports, figures and tables that the user asks for."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFileDialog, QWidget

from gammadoctor.model.diagnosis import Diagnosis
from gammadoctor.model.errors import InputError
from gammadoctor.report import as_csv, svg
from gammadoctor.report.charts import Chart
from gammadoctor.report.formats import FORMATS
from gammadoctor.report.saving import save, save_bytes
from gammadoctor.ui.kit.background import Background

_PNG_SCALE = 2
_Writer = Callable[[Sequence[Diagnosis]], Iterable[str]]

# Menu entry: suggested file name, and what goes in the file.
REPORTS: dict[str, tuple[str, _Writer]] = {
    "&HTML report…": ("report.html", lambda runs: [FORMATS["html"](runs)]),
    "&Markdown…": ("report.md", lambda runs: [FORMATS["markdown"](runs)]),
    "&Verdicts as CSV…": ("verdicts.csv", lambda runs: [FORMATS["csv"](runs)]),
    "Every &scalar as CSV…": (
        "scalars.csv",
        lambda runs: as_csv.scalars(each.run for each in runs),
    ),
}


def ask_where(parent: QWidget, name: str) -> Path | None:
    """Ask for a file of the same kind as `name`."""
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, "Export", filter=f"{suffix[1:].upper()} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix[1:])
    dialog.selectFile(name)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def export_report(
    parent: QWidget, kind: str, diagnoses: Sequence[Diagnosis], done: Callable[[str], None]
) -> None:
    """Write in the background; a large folder's report takes seconds."""
    name, writer = REPORTS[kind]
    if path := ask_where(parent, name):

        def write() -> str:
            save(writer(diagnoses), path)
            return f"Saved {len(diagnoses):,} run{'s' * (len(diagnoses) != 1)} to {path}"

        Background(parent, done).run(write)


def save_figure(chart: Chart, path: Path) -> None:
    """Save a chart on white whatever the theme, as figures go into papers and slides."""
    drawing = svg.render(chart, background="#ffffff")
    if path.suffix.lower() == ".svg":
        save([drawing], path)
        return
    renderer = QSvgRenderer(QByteArray(drawing.encode(errors="replace")))
    image = QImage(renderer.defaultSize() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        renderer.render(painter)
    encoded = QBuffer()
    if not QImageWriter(encoded, path.suffix[1:].lower().encode()).write(image):
        raise InputError(f"{path} is not named like an image; end its name with .png or .svg.")
    save_bytes([bytes(encoded.data().data())], path)

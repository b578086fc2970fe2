"""Builds this system's installers into dist/: `python packaging/build.py`.

It needs only Python 3.11 and pip. It makes an environment of its own with the pinned versions in
constraints.txt, and carries on inside that.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
ENVIRONMENT = BUILD / "environment"


def run(*command, **options):
    subprocess.run([str(part) for part in command], check=True, **options)


def in_own_environment():
    venv.create(ENVIRONMENT, with_pip=True, clear=True)
    python = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    run(
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "-c",
        HERE / "constraints.txt",
        "-e",
        ROOT,
        "pyinstaller",
    )
    run(python, __file__)


def build():
    import notices
    import wrappers

    from gammadoctor import __version__

    draw_icon(BUILD / "icon.png")
    frozen = BUILD / "frozen"
    places = "--distpath", frozen, "--workpath", BUILD / "work"
    run(
        sys.executable,
        "-m",
        "PyInstaller",
        "--noconfirm",
        "--clean",
        "--log-level=WARN",
        *places,
        HERE / "gammadoctor.spec",
    )
    carried = (BUILD / "carried.txt").read_text(encoding="utf-8").splitlines()
    (frozen / "gammadoctor/THIRD-PARTY-NOTICES.txt").write_text(
        notices.text(carried), encoding="utf-8"
    )
    shutil.copyfile(ROOT / "LICENSE", frozen / "gammadoctor/LICENSE.txt")
    shutil.rmtree(DIST, ignore_errors=True)
    DIST.mkdir()
    wrappers.FOR_SYSTEM[sys.platform](frozen, DIST, __version__)
    made = sorted(DIST.iterdir())
    sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in made]
    (DIST / "SHA256SUMS").write_text("".join(sums), encoding="utf-8", newline="\n")
    for file in made:
        print(f"{file.name}: {file.stat().st_size / 1e6:.0f} MB")


def draw_icon(path):
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "resources/icon.svg")).render(painter)
    image.save(str(path))
    Image.open(path).save(path.with_suffix(".ico"))


if __name__ == "__main__":
    build() if Path(sys.prefix).resolve() == ENVIRONMENT else in_own_environment()

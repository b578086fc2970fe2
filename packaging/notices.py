"""The licences of all that an installer carries."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

_NOT_CARRIED = {
    "gammadoctor",
    "pip",
    "setuptools",
    "grpcio",
    "werkzeug",
    "pillow",
    "altgraph",
    "tensorboard-data-server",
}
_QT = """gammadoctor carries the software below, each under its own licence.

Qt and PySide6 are used, unchanged, under the GNU Lesser General Public License, version 3, whose
text and that of the GPL on which it builds are at the end. They are separate shared libraries in
the app's PySide6 folder, which you may replace with your own builds. Their source, and the notices
of the libraries within Qt, are at https://download.qt.io/official_releases/ and
https://doc.qt.io/qt-6/licenses-used-in-qt.html."""


def text(carried):
    """`carried` lists where each bundled binary came from."""
    sections = {**_packages(), f"Python {sys.version.split()[0]}": _python(), **_system(carried)}
    for licence in sorted((Path(__file__).parent / "licences").iterdir()):
        sections[licence.stem] = licence.read_text(encoding="utf-8")
    return "\n\n".join(
        [_QT, *(f"{'=' * 78}\n{name}\n{'=' * 78}\n{body}" for name, body in sections.items())]
    )


def _packages():
    found = {}
    for each in sorted(metadata.distributions(), key=lambda each: each.name.lower()):
        if each.name.lower().replace("_", "-") not in _NOT_CARRIED:
            files = [
                f
                for f in each.files
                if re.match(r"licen[cs]e|copying|notice", f.name, re.I)
                and f.suffix not in (".py", ".pyc")
            ]
            named = each.metadata.get("License-Expression") or each.metadata.get("License") or ""
            found[f"{each.name} {each.version}"] = "\n\n".join(
                [named, *(f.locate().read_text("utf-8", "replace") for f in files)]
            )
    return found


def _python():
    places = Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")
    return next(place for place in places if place.exists()).read_text("utf-8", "replace")


def _system(carried):
    """Debian keeps each package's licence in its documentation folder."""
    found = {}
    for source in carried if shutil.which("dpkg") else ():
        if source.startswith(("/lib", "/usr/lib")):
            owner = subprocess.run(
                ["dpkg", "-S", f"*/{Path(source).name}"], capture_output=True, text=True, check=True
            )
            package = owner.stdout.partition(":")[0]
            found[package] = Path("/usr/share/doc", package, "copyright").read_text(
                "utf-8", "replace"
            )
    return found

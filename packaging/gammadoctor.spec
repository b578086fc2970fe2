# One PyInstaller spec for Linux, Windows and macOS. packaging/build.py runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from uv import find_uv_bin

import gammadoctor

root = Path(SPECPATH).parent
build = root / "build"

analysis = Analysis(
    [str(root / "packaging/launcher.py")],
    pathex=[str(root)],
    binaries=[(find_uv_bin(), ".")],
    datas=[
        (str(root / "resources"), "gammadoctor/resources"),
        *(  # Other Pythons run the worker.
            (str(path), str(path.parent.relative_to(root)))
            for path in (root / "gammadoctor/worker").rglob("*.py")
        ),
        *copy_metadata("gymnasium"),
        *collect_data_files("gymnasium", includes=["**/*.json"]),
    ],
    # Environments are registered by name, and the worker is loaded from its source.
    hiddenimports=[
        *collect_submodules("gammadoctor", lambda name: "__main__" not in name),
        *collect_submodules("gymnasium.envs.classic_control"),
        *collect_submodules("gymnasium.envs.toy_text"),
        *collect_submodules("gymnasium.envs.box2d", on_error="ignore"),
    ],
    excludes=[
        *("torch", "stable_baselines3", "tensorflow", "matplotlib", "PIL", "grpc", "werkzeug"),
        *("tkinter", "setuptools", "pytest", "pyqtgraph.opengl", "pyqtgraph.examples"),
        *("PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick"),
    ],
    # Numba caches only what it can find the source of.
    module_collection_mode={
        "gammadoctor.logs.scanner": "py",
        "gammadoctor.discount.recurrences": "py",
    },
)

# Qt's plugins for embedded screens, and GTK's theme, would bring in much of a desktop. Graphics,
# font and C++ libraries must be the system's own, to match its drivers and configuration.
UNWANTED = ("eglfs", "egldevice", "linuxfb", "libqvnc", "vkkhr", "minimalegl", "platformthemes/libqgtk")
UNWANTED += ("plugins/generic", "translations", "Qt6Qml", "Qt6Quick", "Qt6Pdf", "libqpdf", "Qt6Network")
UNWANTED += ("VirtualKeyboard", "virtualkeyboard", "tbbpool", "omppool")
CARRIED = ("libxcb-", "libxkbcommon", "libpython", "libffi", "libssl", "libcrypto", "libbz2", "liblzma", "libuuid")
OF_THE_DRIVER = ("libxcb-dri", "libxcb-glx", "libxcb-present")


def wanted(entry):
    name, source, _ = entry
    if any(part in name.replace("\\", "/") or part in source for part in UNWANTED):
        return False
    from_system = sys.platform == "linux" and source.startswith(("/lib", "/usr/lib")) and "python" not in source
    return not from_system or (name.startswith(CARRIED) and not name.startswith(OF_THE_DRIVER))


binaries, datas = ([each for each in table if wanted(each)] for table in (analysis.binaries, analysis.datas))
(build / "carried.txt").write_text("\n".join(source for _, source, _ in binaries), encoding="utf-8")
archive = PYZ(analysis.pure)


def program(name, console):
    icon = None if sys.platform == "linux" else str(build / "icon.png")
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)


# On Windows a program either has a console or opens none, so there is one of each.
programs = [program("gammadoctor", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("gammadoctor-window", console=False))
folder = COLLECT(*programs, binaries, datas, name="gammadoctor")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="gammadoctor.app",
        icon=str(build / "icon.png"),
        bundle_identifier="org.gammadoctor.app",
        version=gammadoctor.__version__,
        info_plist={"NSHighResolutionCapable": True},
    )

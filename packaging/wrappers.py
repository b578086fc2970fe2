"""Wraps the frozen app in each system's kind of installer."""

import os
import platform
import shutil
import tarfile
from pathlib import Path

from build import BUILD, HERE, ROOT, run

from gammadoctor.ui.requirements import DEBIAN_PACKAGES


def linux(frozen, dist, version):
    app = frozen / "gammadoctor"
    shutil.copyfile(ROOT / "resources/icon.svg", app / "gammadoctor.svg")
    for name in ("gammadoctor.desktop", "gammadoctor.xml", "add-to-menu.sh"):
        shutil.copy(HERE / "linux" / name, app)
    with tarfile.open(
        dist / f"gammadoctor-{version}-linux-{platform.machine()}.tar.xz", "w:xz"
    ) as archive:
        archive.add(app, "gammadoctor", filter=_anonymous)
    _deb(app, dist, version)


def _anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _deb(app, dist, version):
    tree = BUILD / "deb"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(app, tree / "opt/gammadoctor", symlinks=True)
    (tree / "opt/gammadoctor/add-to-menu.sh").unlink()
    # dpkg's triggers refresh the menu, icon and file-type caches, so it needs no scripts.
    for name, place in {
        "gammadoctor.desktop": "applications/gammadoctor.desktop",
        "gammadoctor.xml": "mime/packages/gammadoctor.xml",
        "gammadoctor.svg": "icons/hicolor/scalable/apps/gammadoctor.svg",
        "LICENSE.txt": "doc/gammadoctor/copyright",
    }.items():
        (tree / "usr/share" / place).parent.mkdir(parents=True)
        shutil.move(tree / "opt/gammadoctor" / name, tree / "usr/share" / place)
    (tree / "usr/bin").mkdir()
    (tree / "usr/bin/gammadoctor").symlink_to("/opt/gammadoctor/gammadoctor")
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    depends = [
        f"libc6 (>= {platform.libc_ver()[1]})",
        "libstdc++6",
        "zlib1g",
        "libzstd1",
        "libx11-xcb1",
        *DEBIAN_PACKAGES.split(),
    ]
    size = sum(path.lstat().st_size for path in tree.rglob("*")) // 1024
    (tree / "DEBIAN").mkdir()
    control = (HERE / "linux/control").read_text(encoding="utf-8")
    (tree / "DEBIAN/control").write_text(
        control.format(
            version=version, architecture=architecture, size=size, depends=", ".join(depends)
        )
    )
    run("chmod", "-R", "go+rX,go-w", tree)
    run(
        "dpkg-deb",
        "--root-owner-group",
        "-Zxz",
        "--build",
        tree,
        dist / f"gammadoctor_{version}_{architecture}.deb",
    )


def windows(frozen, dist, version):
    compiler = shutil.which("iscc") or Path(
        os.environ["PROGRAMFILES(X86)"], "Inno Setup 6/ISCC.exe"
    )
    defines = (
        f"/DVersion={version}",
        f"/DApp={frozen / 'gammadoctor'}",
        f"/DIcon={BUILD / 'icon.ico'}",
    )
    run(compiler, *defines, f"/O{dist}", HERE / "windows/gammadoctor.iss")


def macos(frozen, dist, version):
    disk = BUILD / "disk"
    shutil.rmtree(disk, ignore_errors=True)
    shutil.copytree(frozen / "gammadoctor.app", disk / "gammadoctor.app", symlinks=True)
    # Beside it: inside would break its signature.
    for name in (
        "LICENSE.txt",
        "THIRD-PARTY-NOTICES.txt",
    ):
        shutil.copy(frozen / "gammadoctor" / name, disk)
    (disk / "Applications").symlink_to("/Applications")
    image = dist / f"gammadoctor-{version}-macos-{platform.machine()}.dmg"
    run(
        "hdiutil", "create", "-volname", "gammadoctor", "-srcfolder", disk, "-format", "UDZO", image
    )


FOR_SYSTEM = {"linux": linux, "win32": windows, "darwin": macos}

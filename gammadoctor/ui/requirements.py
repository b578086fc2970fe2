"""What Qt needs from a Linux system. This module imports no Qt, so it can speak when Qt cannot."""

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core"
)
INSTALL = f"On Debian or Ubuntu, run `sudo apt-get install {DEBIAN_PACKAGES}`."

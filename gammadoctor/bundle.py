"""Undoes what the installed app's bundle adds to the environment of the programs it starts."""

import os
import sys

FROZEN = bool(getattr(sys, "frozen", False))


def system_environment() -> dict[str, str]:
    """Return the user's own environment."""
    found = dict(os.environ)
    if FROZEN:
        found.pop("LD_LIBRARY_PATH", None)
        if "LD_LIBRARY_PATH_ORIG" in found:
            found["LD_LIBRARY_PATH"] = found.pop("LD_LIBRARY_PATH_ORIG")
        for name in {"PATH", "DYLD_LIBRARY_PATH"} & found.keys():
            entries = found[name].split(os.pathsep)
            found[name] = os.pathsep.join(
                e for e in entries if not e.startswith(getattr(sys, "_MEIPASS", "\0"))
            )
        found["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # A copy of the app may outlive this one.
    return found

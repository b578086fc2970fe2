"""Has the system refuse all writes outside some folders: Landlock on Linux, Seatbelt on macOS.

This also holds for C libraries and other programs, which redirection cannot reach.
"""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Sequence

_SEATBELT = "/usr/bin/sandbox-exec"
# From linux/landlock.h. The calls have these numbers on every architecture in use.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH, _NO_NEW_PRIVILEGES = 1, 1, 38
_WRITE_FILE, _REMOVE_AND_MAKE, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14


def is_available() -> bool:
    return _landlock_version() > 1 or (sys.platform == "darwin" and os.path.exists(_SEATBELT))


def is_complete() -> bool:
    """Whether it refuses all that the audit hook would, which costs a fiftieth of a run's time."""
    return is_available() and _landlock_version() > 2


def command(words: Sequence[str], writable: Sequence[str]) -> list[str]:
    """Put a command under Seatbelt, where there is that."""
    if sys.platform != "darwin" or not is_available():
        return list(words)
    allowed = "".join(f'(subpath (param "P{n}"))' for n in range(len(writable)))
    profile = f"(version 1)(allow default)(deny file-write*)(allow file-write* {allowed})"
    folders = [f"-DP{n}={folder}" for n, folder in enumerate(writable)]
    return [_SEATBELT, "-p", profile, *folders, *words]


def confine(writable: Sequence[str]) -> None:
    """Put this process and all that it starts under Landlock, where there is that."""
    version = _landlock_version()
    if sys.platform != "linux" or version < 2:  # Version 1 lets no file move between folders.
        return
    rights = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | (_TRUNCATE if version > 2 else 0)
    rules = _call(_CREATE_RULESET, struct.pack("Q", rights), 8, 0)
    for folder in filter(os.path.isdir, writable):
        descriptor = os.open(folder, os.O_PATH)
        _call(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call(_RESTRICT_SELF, rules, 0)


def _landlock_version() -> int:
    try:
        return _call(_CREATE_RULESET, None, 0, _ASK_VERSION) if sys.platform == "linux" else 0
    except OSError:
        return 0


def _call(number: int, *args: int | bytes | None) -> int:
    wide = (ctypes.c_long(each) if isinstance(each, int) else each for each in (number, *args))
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*wide)
    if result < 0:
        raise OSError(ctypes.get_errno(), "Landlock refused")
    return result

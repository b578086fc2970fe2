"""Ends the processes that an environment or a script started, however this one ends."""

from __future__ import annotations

import os
import subprocess
import sys

_kept: list[subprocess.Popen[bytes]] = []


def watchdog(group: int) -> subprocess.Popen[bytes]:
    """Start what kills a process group once its input ends: with this process, even by SIGKILL."""
    words = ["/bin/sh", "-c", 'read -r _; kill -KILL "-$0" 2>/dev/null', str(group)]
    return subprocess.Popen(words, stdin=subprocess.PIPE, start_new_session=True)


def end_with_this_process() -> None:
    """Have the group that this process leads killed when it ends. Slurm does that by itself."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        _kept.append(process := watchdog(os.getpid()))
        assert process.stdin
        os.register_at_fork(after_in_child=process.stdin.close)

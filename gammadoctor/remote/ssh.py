"""Starts a command on a server with the system's ssh, and says plainly why that failed.

The user's configuration decides all that it speaks of. Host keys are checked as ssh would.
"""

import hashlib
import os
import re
import shlex
import stat
import subprocess
import sys
from functools import cache
from typing import IO

from gammadoctor.bundle import system_environment
from gammadoctor.model.errors import InputError
from gammadoctor.remote.address import Host

SHARED_SECONDS = 600  # For which a connection outlives its last use, so that none asks again.
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 5, 300
ASKING = "GAMMADOCTOR_ASKPASS"  # Set where ssh runs this app to put a question to the user.

# For each option that the configuration leaves at ssh's default: that default, and ours.
_UNLESS_SET = {
    "ConnectTimeout": ("none", "15"),
    "ServerAliveInterval": ("0", "10"),
}
_ALWAYS = ("ClearAllForwardings=yes", "RemoteCommand=none", "ForwardX11=no")
_FAILURES = {
    "IDENTIFICATION HAS CHANGED|Host key for .* has changed": (
        "its host key has changed, so ssh refused to connect. Ask its administrator why, and only "
        "then remove the old key with ssh-keygen -R"
    ),
    "Host key verification failed": (
        "its host key is not known yet. Connect once with ssh, and check the fingerprint"
    ),
    r"Permission denied \(|Too many authentication": (
        "it refused your key or password. Check that ssh lets you in"
    ),
    "Could not resolve hostname": "its name is not known. Check it, and your network or VPN",
    "timed out|No route to host|Network is unreachable|not responding": (
        "it does not answer. Check your network or VPN"
    ),
    "Connection refused": "nothing listens for SSH there. Check the port",
    r"python3.*([Nn]ot found|No such file)|[Uu]nknown command.*python3": (
        "it has no python3 on its PATH. Any Python from 3.6 will do, and nothing is installed in it"
    ),
}

_asker = ""


class Unreachable(InputError):
    """The server could not be reached, or the connection was lost."""


def ask_through(program: str) -> None:
    """Have ssh put its questions to this program, as a window has no terminal."""
    global _asker
    _asker = program


def start(host: Host, command: str, errors: IO[bytes], may_ask: bool) -> subprocess.Popen[bytes]:
    """Run a command of the login shell, with pipes to it. Unless it `may_ask`, it never prompts."""
    options = [*_ALWAYS, *_options(tuple(_program()), host), *["BatchMode=yes"] * (not may_ask)]
    variables = system_environment()
    if not may_ask:
        variables["SSH_ASKPASS_REQUIRE"] = "never"  # BatchMode does not reach a jump host.
    elif _asker:
        variables = {
            "SSH_ASKPASS": _asker,
            **variables,
            "SSH_ASKPASS_REQUIRE": "force",
            ASKING: "1",
        }
    words = [*_program(), "-T", *(e for each in options for e in ("-o", each)), *host.arguments]
    try:
        return subprocess.Popen(
            [*words, command],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=variables,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) if _asker else 0,
        )
    except OSError as error:
        raise Unreachable(f"ssh cannot be run ({error.strerror}); install OpenSSH.") from error


def retry_seconds(failures: int) -> float:
    """Wait longer after each failure, as servers ban those who keep knocking."""
    return float(min(FIRST_RETRY_SECONDS * 2 ** min(failures - 1, 10), LONGEST_RETRY_SECONDS))


def failure(host: Host, said: str, was_connected: bool, could_ask: bool) -> Unreachable:
    """Make the error for what ssh printed."""
    if was_connected:
        return Unreachable(f"The connection to {host.text} was lost.")
    if not could_ask and "Permission denied" in said:
        return Unreachable(f"{host.text} wants you to log in anew; open it again.")
    last = said.strip().rpartition("\n")[2].strip().rstrip(".")[:200] or "ssh ended without a word"
    why = next((plain for sign, plain in _FAILURES.items() if re.search(sign, said)), last)
    return Unreachable(f"{host.text} cannot be reached: {why}.")


def _program() -> list[str]:
    """As Git does with GIT_SSH_COMMAND, a shell reads $GAMMADOCTOR_SSH."""
    if not (own := os.environ.get("GAMMADOCTOR_SSH")):
        return ["ssh"]
    if sys.platform == "win32":
        return [each.strip('"') for each in shlex.split(own, posix=False)]
    return ["/bin/sh", "-c", f'{own} "$@"', "ssh"]


@cache
def _options(program: tuple[str, ...], host: Host) -> list[str]:
    """Choose timeouts and a shared connection, where the configuration has none."""
    try:
        printed = subprocess.run(
            [*program, "-G", *host.arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            env=system_environment(),
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return []
    own = dict(each.partition(" ")[::2] for each in printed.splitlines())
    found = [
        f"{k}={ours}" for k, (usual, ours) in _UNLESS_SET.items() if own.get(k.lower()) == usual
    ]
    if own and "controlpath" not in own and (folder := _private_folder()):
        name = hashlib.sha256(f"{program}{printed}".encode()).hexdigest()[:16]
        found += ["ControlMaster=auto", f"ControlPath={folder}/{name}"]
        found += [f"ControlPersist={SHARED_SECONDS}"]
    return found


def _private_folder() -> str:
    """Make a folder for sockets, whose paths must be short. Windows's OpenSSH shares none."""
    if sys.platform == "win32":
        return ""
    folder = f"{os.environ.get('XDG_RUNTIME_DIR') or '/tmp'}/gammadoctor-{os.getuid()}"
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError:
        return ""
    is_ours = status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700
    return folder if is_ours and re.fullmatch(r"[\w./-]{1,60}", folder) else ""

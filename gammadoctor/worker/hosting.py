"""What a server does for a job: it takes files, starts processes, and says which are alive.

Like `serving.py`, which is taught these deeds, it stands alone and keeps to Python 3.6.
"""

import base64
import contextlib
import glob
import os
import shutil
import signal
import socket
import subprocess
import time
import zlib
from typing import Any, Callable, Dict

Request = Dict[str, Any]
Answer = Dict[str, Any]

_started: "dict[int, subprocess.Popen[bytes]]" = {}


def about(request: Request, beat: Callable[[], None]) -> Answer:
    home = os.environ.get("GAMMADOCTOR_HOME") or "~/.local/share/gammadoctor"
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return {"home": os.path.realpath(os.path.expanduser(home)), "cores": cores or 1}


def find(request: Request, beat: Callable[[], None]) -> Answer:
    """List what some patterns match, and where some programs are."""
    found = [sorted(glob.glob(os.path.expanduser(each))) for each in request["patterns"]]
    programs = [shutil.which(os.path.expanduser(each)) for each in request["programs"]]
    return {"found": found, "programs": [each and os.path.abspath(each) for each in programs]}


def put(request: Request, beat: Callable[[], None]) -> Answer:
    """Remove some paths, and write parts of files. Each takes its name once it is whole."""
    for path in request["remove"]:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.unlink(path)
        beat()
    for part in request["parts"]:
        path = part["path"]
        folder, name = os.path.split(path)
        os.makedirs(folder, exist_ok=True)
        if "link" in part:
            with contextlib.suppress(FileExistsError):
                os.symlink(part["link"], path)
        elif name:
            partial = os.path.join(folder, "." + name + ".sent")
            with open(partial, "ab" if part["start"] else "wb") as file:
                file.write(zlib.decompress(base64.b64decode(part["data"])))
            if part["is_last"]:
                os.chmod(partial, part["mode"])
                os.utime(partial, (part["time"], part["time"]))
                os.replace(partial, path)
    return {}


def run(request: Request, beat: Callable[[], None]) -> Answer:
    """Run a program to its end."""
    pipes: "dict[str, Any]" = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process, given = _started_with(request, pipes), request["input"].encode()
    deadline = time.monotonic() + request["seconds"]
    while time.monotonic() < deadline:
        try:
            said = [each.decode(errors="replace") for each in process.communicate(given, 2)]
            return {"code": process.returncode, "output": said[0], "errors": said[1]}
        except subprocess.TimeoutExpired:
            given = b""
            beat()
    process.kill()
    return {"code": None, "output": "", "errors": ""}


def start(request: Request, beat: Callable[[], None]) -> Answer:
    """Start a program that the end of the connection does not take with it."""
    with open(request["log"], "ab") as log:
        files = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = _started_with(request, files)
    _started[process.pid] = process
    return {"pid": process.pid, "host": socket.gethostname()}


def look(request: Request, beat: Callable[[], None]) -> Answer:
    """Say which processes still work in a folder, or kill them; and how those of ours ended."""
    codes = {str(pid): each.poll() for pid, each in _started.items() if pid in request["pids"]}
    alive = [pid for pid in request["pids"] if request["folder"].encode() in _arguments(pid)]
    for pid in alive if request["kill"] else ():
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    return {"alive": alive, "codes": codes, "host": socket.gethostname(), "time": time.time()}


def _arguments(pid: int) -> bytes:
    if not os.path.isdir("/proc/self"):
        words = ["ps", "-ww", "-o", "args=", "-p", str(pid)]
        return subprocess.run(words, stdout=subprocess.PIPE).stdout
    try:
        with open("/proc/{}/cmdline".format(pid), "rb") as file:
            return file.read()
    except OSError:
        return b""


def _started_with(request: Request, files: "dict[str, Any]") -> "subprocess.Popen[bytes]":
    hidden = tuple(request["hidden"])
    variables = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
    variables = dict(request["defaults"], **variables)
    variables["PATH"] = os.pathsep.join([request["path"], variables.get("PATH", os.defpath)])
    return subprocess.Popen(
        request["words"], cwd=request["cwd"], env=variables, start_new_session=True, **files
    )


DEEDS = {each.__name__: each for each in (about, find, put, run, start, look)}

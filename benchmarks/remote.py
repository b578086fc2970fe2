"""Opening 200 runs over SSH with 50 ms of delay, beside rsync of their folder and a local open.

usage: python benchmarks/remote.py        (a minute; needs sshd and rsync)

Each open begins with no connection and an empty mirror. The folder holds logs alone, and then a
model of 1 MB with each run, as a real one does.
"""

import os
import shutil
import sys
import zipfile
from pathlib import Path

from common import COMMAND, fastest, measure, scratch_home

from gammadoctor.folders import resource
from gammadoctor.logs import mirror
from gammadoctor.logs.loader import Logs
from gammadoctor.remote import address

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.remote.server import Server

RUNS, DELAY, REPEATS = 200, 0.05, 3


def compare(server, runs, copy):
    ours, theirs = [], []
    for _ in range(REPEATS):
        server.cut()
        for each in (address.mirrors(), copy):
            shutil.rmtree(each, ignore_errors=True)
        copying, _ = measure(["rsync", "-az", "-e", server.command, f"lab:{runs}/", copy], 1)
        theirs.append(copying + measure([*COMMAND, "diagnose", copy], 1)[0])
        ours.append(measure([*COMMAND, "diagnose", f"ssh://lab{runs}"], 1)[0])
    size = sum(each.stat().st_size for each in runs.rglob("*")) / 1e6
    print(f"{RUNS} runs, {size:.0f} MB: {min(ours):.2f} s; rsync and open {min(theirs):.2f} s")


def main(scratch):
    server, runs = Server(scratch / "server", DELAY), scratch / "project/runs"
    os.environ["GAMMADOCTOR_SSH"] = server.command
    demos = sorted(each for each in resource("demo").iterdir() if each.is_dir())
    for number in range(RUNS):
        shutil.copytree(demos[number % len(demos)], runs / f"run-{number}")
        for log in (runs / f"run-{number}").glob("*tfevents*"):  # Copies would be read once.
            log.rename(f"{log}{number}")
    measure([*COMMAND, "diagnose", demos[0]], 1)  # It compiles.
    compare(server, runs, scratch / "copy")
    for run in runs.iterdir():
        with zipfile.ZipFile(run / "last.zip", "w") as model:
            model.writestr("data", "{}")
            model.writestr("policy.pth", os.urandom(1 << 20))
    compare(server, runs, scratch / "copy")
    logs = Logs([address.place(f"ssh://lab{runs}")])
    for _ in range(2):
        list(logs.refresh())
    turns, sent = server.turns, server.sent
    seconds = fastest(lambda: list(logs.refresh()), 10)
    turns, sent = (server.turns - turns) / 10, (server.sent - sent) / 10
    print(f"an idle refresh: {turns:g} round trips, {sent:.0f} bytes, {1000 * seconds:.0f} ms")
    mirror.disconnect()
    server.close()


if __name__ == "__main__":
    with scratch_home() as folder:
        main(folder)

"""Reading one large log, and many small ones, beside TensorBoard's two readers.

usage: python benchmarks/reading.py        (about six minutes; Linux)
"""

import resource
import subprocess
import sys
import time

import logs
import psutil
import tensorboard_data_server
from common import COMMAND, fastest, measure, scratch_home

import gammadoctor

ACCUMULATOR = """
import logging, pathlib, sys
logging.disable()
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
for folder in {log.parent for log in pathlib.Path(sys.argv[1]).rglob("*tfevents*")}:
    EventAccumulator(str(folder), {"scalars": 0}).Reload()
"""


def rust_server(folder):
    """Seconds from its start to the end of its first load, and its peak memory in MB."""
    command = [tensorboard_data_server.server_binary(), "--logdir", folder, "--host", "127.0.0.1"]
    command += [
        "--port",
        "0",
        "--reload",
        "once",
        "--samples-per-plugin",
        "scalars=all",
        "--checksum",
        "-v",
    ]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        next(line for line in server.stderr if b"Finished load cycle" in line)
        found = time.perf_counter() - began, psutil.Process(server.pid).memory_info().rss / 2**20
        server.kill()
    return found


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


def one_core():
    psutil.Process().cpu_affinity([0])


def main(scratch):
    def diagnose(folder, repeats=5, **options):
        return measure([*COMMAND, "diagnose", folder], repeats, **options)

    small = logs.many(scratch / "one", 1)
    print(
        f"one typical run: first start {diagnose(small, 1)[0]:.2f} s, then "
        f"{diagnose(small)[0]:.2f} s"
    )

    large = logs.write(scratch / "large", logs.rows(200_000))
    size = sum(file.stat().st_size for file in large.iterdir())
    assert gammadoctor.read(large)[0].points == 2_000_000
    ours, (whole, memory) = fastest(lambda: gammadoctor.read(large)), diagnose(large)
    rust, rust_memory = min(rust_server(large) for _ in range(3))
    python, _ = measure([sys.executable, "-c", ACCUMULATOR, large], 1)
    print(f"2M scalars, {size / 1e6:.0f} MB: read in {ours:.3f} s")
    print(f"  Rust server {rust:.2f} s ({rust / ours:.0f}x), {rust_memory:.0f} MB")
    print(f"  EventAccumulator {python:.1f} s ({python / ours:.0f}x)")
    print(
        f"  diagnose {whole:.2f} s ({whole / rust:.0%} of Rust), {memory:.0f} MB "
        f"({memory / rust_memory:.0%})"
    )
    log = next(large.iterdir())
    print(f"  export {measure([*COMMAND, 'export', log], 1)[0]:.1f} s")
    huge = logs.write(scratch / "huge", logs.rows(2_000_000))
    print("20M scalars: diagnose {:.2f} s, {:.0f} MB".format(*diagnose(huge, 2)))
    print(
        "150 MB of images: diagnose "
        f"{diagnose(logs.write(scratch / 'images', logs.with_images()))[0]:.2f} s"
    )

    mix = logs.mixed(scratch / "mix", 2000)
    ours, memory = diagnose(mix, 3)
    alone, _ = diagnose(mix, 3, preexec_fn=one_core)
    python, _ = measure([sys.executable, "-c", ACCUMULATOR, mix], 1)
    print(f"2,000 mixed runs: EventAccumulator {python:.1f} s")
    print(f"  diagnose {ours:.2f} s ({python / ours:.1f}x), {memory:.0f} MB")
    print(f"  diagnose on one core {alone:.2f} s ({python / alone:.1f}x)")
    for count in (2000, 20_000):
        found = diagnose(logs.many(scratch / str(count), count), 1, preexec_fn=few_files)
        print("{:,} runs under ulimit -n 256: {:.2f} s, {:.0f} MB".format(count, *found))


if __name__ == "__main__":
    with scratch_home() as folder:
        main(folder)

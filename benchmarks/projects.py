"""Diagnosing a project in which each run has a model zip in another folder, and many siblings.

usage: python benchmarks/projects.py [RUNS...]        (about four minutes; Linux)
"""

import json
import sys
import zipfile
from pathlib import Path

import logs
import numpy as np
from common import COMMAND, gammadoctor, measure, scratch_home
from tensorboard.compat.proto.event_pb2 import Event

MODEL = Path(__file__).parents[1] / "tests/fixtures/libraries/sb3-ppo/model.zip"
ROWS, STEPS_A_ROW = 60, 2048
GAMMAS = (0.95, 0.98, 0.99, 0.995)  # Runs with the first learn a quarter as much.


def project(folder, count):
    """Write runs that began five minutes apart, with models whose names say nothing of them."""
    with zipfile.ZipFile(MODEL) as real:
        data = json.loads(real.read("data"))
    (folder / "models").mkdir(parents=True)
    for number in range(count):
        begun, gamma = 1_700_000_000 + 300 * number, GAMMAS[number % len(GAMMAS)]
        (run := folder / f"tb/PPO_{number + 1}").mkdir(parents=True)
        log = run / f"events.out.tfevents.{begun}.host"
        log.write_bytes(b"".join(records(begun, 0.25 if gamma == GAMMAS[0] else 1)))
        data |= {"gamma": gamma, "start_time": begun * 10**9, "num_timesteps": ROWS * STEPS_A_ROW}
        with zipfile.ZipFile(folder / f"models/{number * 7919 % count}.zip", "w") as model:
            model.writestr("data", json.dumps(data, indent=4))
    return folder


def records(begun, gain):
    yield logs.record(Event(wall_time=begun, file_version="brain.Event:2"))
    share, random = np.arange(ROWS) / ROWS, np.random.default_rng(begun)
    columns = {tag: curve(share, random.normal(size=ROWS)) for tag, curve in logs.TAGS.items()}
    columns["rollout/ep_rew_mean"] = 20 + gain * 500 * np.minimum(1, 2 * share)
    columns["rollout/ep_rew_mean"] += random.normal(size=ROWS)
    event = Event()
    value = event.summary.value.add()
    for row in range(ROWS):
        event.step, event.wall_time = STEPS_A_ROW * (row + 1), begun + row + 1
        for value.tag, column in columns.items():
            value.simple_value = column[row]
            yield logs.record(event)


def main(scratch, counts):
    for count in counts:
        folder = project(scratch / str(count) / "project", count)
        runs = gammadoctor("diagnose", folder)["runs"]
        paired = sum(
            run["gamma"]["value"] == GAMMAS[(int(run["name"].rpartition("_")[2]) - 1) % len(GAMMAS)]
            and run["gamma"]["source"].endswith(".zip")
            for run in runs
        )
        trailing = sum(bool(run["behind"]) for run in runs)
        seconds, memory = measure([*COMMAND, "diagnose", folder], 1)
        alone, _ = measure([*COMMAND, "diagnose", folder / "tb/PPO_7"], 1)
        print(
            f"{count:,} runs: {seconds:.1f} s, {memory:.0f} MB; {paired:,} paired rightly, "
            f"{trailing:,} trail; one run's folder alone {alone:.1f} s"
        )


if __name__ == "__main__":
    with scratch_home() as home:
        main(home, [int(each) for each in sys.argv[1:]] or [2000, 20_000])

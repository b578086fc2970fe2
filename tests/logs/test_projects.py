"""Whole projects: what a search passes over, and logs that are there twice or out of order."""

import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from gammadoctor.logs.attempts import assemble
from gammadoctor.logs.file_order import FileData
from gammadoctor.logs.loader import load
from gammadoctor.model.run import Series
from tests.events import EPOCH, ramp, write


@pytest.mark.parametrize(
    ("folder", "mark"),
    [
        ("any-name", "pyvenv.cfg"),
        ("miniforge3", "conda-meta"),
        ("target", "CACHEDIR.TAG"),
        *((name, "") for name in ("lib/site-packages", ".git", ".cache", ".local/share/Trash")),
    ],
)
def test_environments_and_caches_are_skipped_unless_named(tmp_path, folder, mark):
    write(tmp_path / "mine/.summary", ramp(range(3)))
    write(tmp_path / folder / "demo", ramp(range(5)))
    (tmp_path / folder / (mark or "file")).touch()
    assert [run.points for run in load([tmp_path])] == [3]
    assert sorted(run.points for run in load([tmp_path, tmp_path / folder])) == [3, 5]


@pytest.mark.parametrize(
    ("steps", "attempts"),
    [
        (range(160, 5000, 160), 2),
        (range(320, 5000, 160), 2),
        (range(640, 9000, 640), 2),
        (range(660, 9000, 160), 1),
        (range(1140, 9000, 640), 1),
        (range(510, 900, 10), 1),
    ],
)
def test_a_fresh_start_that_logs_less_often_is_no_resume(tmp_path, steps, attempts):
    write(tmp_path, ramp(range(10, 501, 10), time=EPOCH))
    write(tmp_path, ramp(steps, time=EPOCH + 999), 1)
    assert len(list(load([tmp_path]))) == attempts


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_links_and_copies_are_read_once(tmp_path):
    log = write(tmp_path / "run", ramp(range(50), time=EPOCH))
    write(tmp_path / "run", ramp(range(20), time=EPOCH), 1).rename(f"{log} (1)")
    for folder in ("wandb/run-1-abc/files", "run - Copy", "latest"):
        (tmp_path / folder).mkdir(parents=True)
        (os.symlink if folder == "latest" else shutil.copy)(log, tmp_path / folder / log.name)
    assert [(run.name, run.points) for run in load([tmp_path])] == [("run", 50)]


@pytest.mark.parametrize(("behind", "points"), [(3600, [300]), (9 * 86_400, [200, 100])])
def test_a_resume_on_a_machine_whose_clock_is_behind(tmp_path, behind, points):
    for number in (1, 2):
        steps = range(100 * number, 100 * number + 100)
        file = write(tmp_path, ramp(steps, time=EPOCH - behind + steps[0]), number)
        file.rename(file.with_suffix(".node2"))
    write(tmp_path, ramp(range(100), time=EPOCH))
    assert [run.points for run in load([tmp_path])] == points


def test_many_rewinding_restarts_take_linear_time():
    def seconds(count):
        files = []
        for n in range(count):
            steps = np.arange(200 * n, 200 * n + 250)
            series = Series(steps, steps * 1.0, 1000.0 * n + np.arange(250))
            files.append(FileData(str(n), 1000.0 * n, {"x": series}, {}, {}, ()))
        began = time.process_time()
        (run,) = assemble(Path("run"), files)
        spent = time.process_time() - began
        assert np.array_equal(run.scalars["x"].steps, np.arange(200 * count + 50))
        assert (run.points, len(run.notices)) == (250 * count, 6)
        return spent

    assert seconds(4000) < 30 * max(seconds(400), 0.02)

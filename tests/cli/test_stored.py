"""What an earlier release stored still opens whole. Add a folder for each new format version."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from gammadoctor import preferences
from gammadoctor.runtime import processes
from tests import events

STORED = Path(__file__).parents[1] / "fixtures/stored"


def test_version_1(cli, home):
    shutil.copytree(STORED / "version-1", home, dirs_exist_ok=True)
    job = cli.json("jobs", "show", "abcd")
    assert (job["state"], job["settings"]["learning_rate"], job["steps"]) == ("finished", 0.1, 6000)
    assert [(arm["changes"], len(arm["returns"])) for arm in job["arms"]] == [
        ({}, 1),
        ({"learning_rate": 3e-4}, 1),
    ]
    preferences.write("theme", "light")
    assert preferences.read()["recent"] == ["runs"]
    assert preferences.tag_corrections(preferences.read(), ["a", "b"]) == {
        "return": "a",
        "entropy": "",
    }


def test_a_probe_of_version_1(cli, home, tmp_path):
    shutil.copytree(STORED / "version-1", home, dirs_exist_ok=True)
    flat = events.table({"rollout/ep_rew_mean": [-200] * 60})
    events.write(tmp_path, [events.hparams(env="MountainCar-v0"), *flat])
    (run,) = cli.json("diagnose", tmp_path)["runs"]
    assert "A probe of MountainCar-v0" in run["findings"][0]["evidence"]


@pytest.mark.trains
def test_a_job_of_version_1_resumes(cli, home):
    """With today's worker, as the installed app has no other."""
    shutil.copytree(STORED / "version-1", home, dirs_exist_ok=True)
    (folder,) = home.glob("jobs/*")
    shutil.copytree(processes.WORKER, folder / "worker")
    job = json.loads((folder / "job.json").read_text())
    (folder / "job.json").write_text(json.dumps(job | {"python": sys.executable}))
    (folder / "runs/smaller_updates/seed-0/status.json").write_text(
        '{"version": 1, "state": "stopped"}'
    )
    assert [
        len(arm["returns"]) for arm in cli.json("jobs", "resume", "abcd", "--wait")["arms"]
    ] == [1, 1]


def test_version_2(cli, home):
    shutil.copytree(STORED / "version-2", home, dirs_exist_ok=True)
    job = cli.json("jobs", "show", "abcd")
    assert (job["command"], job["verdict"], job["reproduces"]) == (
        ["python", "from_yaml.py"],
        "inconclusive",
        True,
    )
    assert "learning_rate: 0.05" in cli("jobs", "script", "abcd")
    search = cli.json("jobs", "show", "5eac")
    assert search["verdict"] == "improved"
    assert [each["result"] for each in search["search"]["tried"]] == ["measured", "better", "worse"]


def test_version_3(cli, home):
    shutil.copytree(STORED / "version-3", home, dirs_exist_ok=True)
    job = cli.json("jobs", "show", "ab03")
    assert (job["host"], job["state"], len(job["arms"][0]["returns"])) == ("lab", "finished", 1)

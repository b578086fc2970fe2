"""What an earlier release stored still opens whole. Add a folder for each new format version."""

import shutil
from pathlib import Path

from gammadoctor import preferences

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

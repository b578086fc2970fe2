"""Following logs while paths come and go."""

import os
import shutil
import zipfile

import pytest

from gammadoctor.logs.discovery import find
from gammadoctor.logs.loader import Logs
from gammadoctor.model.errors import InputError
from tests.events import EPOCH, ramp, write


def refreshed(logs):
    return [(run.path.name, run.attempt, run.points) for runs in logs.refresh() for run in runs]


def test_the_other_paths_are_followed_when_one_goes(tmp_path):
    write(tmp_path / "a", ramp(range(5)))
    write(tmp_path / "b", ramp(range(5)))
    logs = Logs([tmp_path / "a", tmp_path / "b"])
    refreshed(logs)
    shutil.rmtree(tmp_path / "a")
    write(tmp_path / "b", ramp(range(9)))
    assert (refreshed(logs), logs.gone) == ([("b", 1, 9)], [tmp_path / "a"])
    assert str(tmp_path / "a") in logs.problems[0]
    assert (refreshed(logs), logs.gone) == ([], [])
    write(tmp_path / "a", ramp(range(5)))
    assert (refreshed(logs), logs.problems) == ([("a", 1, 5)], [])


def test_only_a_watch_that_never_read_anything_raises(tmp_path):
    logs = Logs([tmp_path / "a"])
    with pytest.raises(InputError, match="check the path"):
        refreshed(logs)
    write(tmp_path / "a", ramp(range(5)))
    refreshed(logs)
    shutil.rmtree(tmp_path / "a")
    assert (refreshed(logs), logs.gone) == ([], [tmp_path / "a"])


def test_a_folder_that_lost_a_file_is_yielded_with_what_remains(tmp_path):
    first = write(tmp_path / "a", ramp(range(50), time=EPOCH))
    write(tmp_path / "a", ramp(range(40), time=EPOCH + 99), 1)
    write(tmp_path / "a/loss_actor", ramp(range(5), "loss", time=EPOCH + 99))
    logs = Logs([tmp_path])
    assert len(refreshed(logs)) == 2
    first.unlink()
    assert refreshed(logs) == [("a", 1, 45)]
    shutil.rmtree(tmp_path / "a/loss_actor")
    assert (refreshed(logs), logs.gone) == ([("a", 1, 40)], [])


def test_runs_in_a_folder_that_cannot_be_listed_are_not_gone(tmp_path, monkeypatch):
    write(tmp_path / "locked/a", ramp(range(5)))
    logs, scandir = Logs([tmp_path]), os.scandir
    refreshed(logs)

    def refuse(path):
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert (refreshed(logs), logs.gone) == ([], [])
    assert "Permission denied" in logs.problems[0]


def test_settings_files_that_are_named_are_attached(tmp_path):
    log = write(tmp_path, ramp(range(5)))
    named = [tmp_path / name for name in ("model.zip", "a.yaml", "a.yml", "a.json", "a.pkl")]
    for path in named:
        path.touch()
    with zipfile.ZipFile(named[0], "w") as model:
        model.writestr("data", "{}")
    assert find([log, *named]).attached == named
    logs = Logs([log, *named])
    assert (len(refreshed(logs)), logs.attached, logs.problems) == (1, named, [])
    with pytest.raises(InputError, match="holds settings"):
        refreshed(Logs(named[:1]))

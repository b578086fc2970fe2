import shutil
from pathlib import Path

import pytest

from gammadoctor.jobs import control, progress, store


@pytest.fixture(autouse=True)
def no_worker_is_left(home):
    yield
    for job_id in store.ids():
        if (home / "jobs" / job_id / "launch.json").exists() and (
            home / "jobs" / job_id / "runs"
        ).exists():
            try:
                job = store.load(job_id)
            except store.InputError:
                continue
            control.stop(job)
            assert not progress.of(job, fresh=True).active


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Work in a copy of one of the sample projects."""

    def enter(name):
        folder = tmp_path / "my project"
        shutil.copytree(Path(__file__).parent / "projects" / name, folder)
        monkeypatch.chdir(folder)
        return folder

    return enter

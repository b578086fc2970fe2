"""A command sees its own writes, and the user's files never do."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

from gammadoctor.worker import console, protocol, snapshot
from gammadoctor.worker.command import runner, sandbox
from tests.training.waiting import contents

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses links and a shell")
HEAD = "import glob, os, shutil, sqlite3, subprocess, sys, tempfile\nfrom pathlib import Path\n"


@pytest.fixture
def mine(tmp_path):
    for top in ("project", "store"):
        (tmp_path / top / "models/old").mkdir(parents=True)
        for name in ("models/best.zip", "models/old/a", "notes.txt"):
            (tmp_path / top / name).write_text("mine")
        (tmp_path / top / "large").write_text("mine" * 1_500_000)
    (tmp_path / "project/linked").symlink_to(tmp_path / "store")
    (tmp_path / "alias").symlink_to(tmp_path / "project")
    return tmp_path


@pytest.fixture
def run(mine, home, capfd):
    def of_code(code, name="run"):
        job, folder = home / "job", home / "job/runs/arm" / name
        if not job.exists():
            snapshot.take(mine / "project", job / "project", job)
        folder.mkdir(parents=True)
        command = {
            "words": [sys.executable, "-c", HEAD + textwrap.dedent(code)],
            "project": str(mine / "project"),
            "variables": {"TOP": str(mine)},
            "files": {},
            "sb3": False,
            "changes": {},
            "device": "",
            "rehearsal": False,
        }
        protocol.write_json(folder / "spec.json", {"seed": 0, "command": command})
        before = contents(mine)
        end = runner.run_command(job, folder, "cpu", lambda _: None, lambda: False)
        assert contents(mine) == before
        return end["state"], "".join(capfd.readouterr())

    return of_code


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(sandbox, "confine", lambda _: None)
    monkeypatch.setattr(sandbox, "is_available", lambda: False)


@pytest.mark.parametrize(
    "where", [".", "linked", "../store", "$TOP/project", "$TOP/alias", "$TOP/store"]
)
def test_every_way_of_writing_is_redirected_and_read_back(run, no_sandbox, where):
    state, said = run(f"""
        top = Path(os.path.expandvars({where!r}))
        (top / "models/best.zip").write_text("new")
        for name in ("notes.txt", "large"):
            with open(top / name, "a") as file:
                file.write("!")
            assert (top / name).read_text().endswith("mine!")
        shutil.rmtree(top / "models/old")
        assert not (top / "models/old/a").exists()
        os.makedirs(top / "models/old/deep")
        shutil.copy(top / "models/best.zip", top / "models/old/deep")
        os.replace(top / "notes.txt", top / "moved")
        assert not (top / "notes.txt").exists()
        shutil.copytree(top / "models", top / "again")
        os.remove(top / "large")
        sqlite3.connect(top / "study.db").execute("create table t (a)")
        with tempfile.NamedTemporaryFile(dir=top) as file, tempfile.TemporaryDirectory(dir=top):
            assert os.path.exists(file.name)
        assert set(os.listdir(top)) - {{"linked"}} == {{"again", "models", "moved", "study.db"}}
        assert [p.relative_to(top).as_posix() for p in sorted((top / "again").rglob("*.zip"))] == [
            "again/best.zip", "again/old/deep/best.zip"]
        assert (top.resolve() / "again/best.zip").read_text() == "new"
        child = "import sys; open(sys.argv[1], 'w').write('child')"
        subprocess.run([sys.executable, "-c", child, top / "moved"], check=True)
        assert (top / "moved").read_text() == "child"
    """)
    assert state == "finished", said


def test_a_video_can_be_recorded_over_an_old_one(run, mine):
    (mine / "store/old.mp4").write_text("mine")
    (mine / "project/ffmpeg").write_text('#!/bin/sh\nprintf new > "$2"\n')
    (mine / "project/ffmpeg").chmod(0o755)
    code = "path = os.environ['TOP'] + '/store/old.mp4'; subprocess.run(['./ffmpeg', '-y', path])\n"
    assert run(code + "print(open(path).read())") == ("finished", "new\n")


def test_a_link_outside_the_project_can_be_replaced(run, mine):
    (mine / "store/latest").symlink_to(mine / "store/models/old")
    state, said = run("""
        latest = Path(os.environ["TOP"], "store/latest")
        latest.unlink()
        latest.symlink_to(latest.with_name("models"))
        print(sorted(os.listdir(latest)), os.listdir(latest.with_name("models") / "old"))
    """)
    assert (state, said) == ("finished", "['best.zip', 'old'] ['a']\n")


def test_a_shell_that_goes_to_the_real_project_still_runs_the_snapshot(run, mine):
    code = "subprocess.run(f'cd $TOP/project && {sys.executable} -u main.py', shell=True)"
    for name, pay in (("first", 1), ("second", 2)):
        (mine / "project/main.py").write_text(f"print({pay})")
        assert run(code, name) == ("finished", "1\n")


def test_a_write_that_escapes_redirection_is_refused(run, no_sandbox):
    state, said = run("import io; io.FileIO(os.environ['TOP'] + '/store/notes.txt', 'w')")
    assert state == "failed" and "may not change your files" in said


def test_it_is_refused_as_well_where_the_sandbox_stands_in_for_the_hook(run):
    state, said = run("import io; io.FileIO(os.environ['TOP'] + '/store/notes.txt', 'w')")
    assert state == "failed" and "PermissionError" in said


@pytest.mark.skipif(not sandbox.is_available(), reason="needs the system's sandbox")
@pytest.mark.parametrize(
    "line", ["echo x > $TOP/store/notes.txt", "rm $TOP/project/large", "echo x >> linked/large"]
)
def test_another_program_is_refused_by_the_sandbox(run, line):
    assert run(f"subprocess.run({line!r}, shell=True, check=True)")[0] == "failed"


def test_code_outside_the_project_is_the_same_for_every_run(run, mine):
    code = (
        "sys.path += [os.environ['TOP'] + p for p in ('/store', '/project')]; sys.path.remove('')\n"
    )
    code += "import near, far; print(near.PAY, far.PAY)"
    for name, pay in (("first", 1), ("second", 2)):
        for path in ("project/near.py", "store/far.py"):
            (mine / path).write_text(f"PAY = {pay}")
        assert run(code, name) == ("finished", "1 1\n")


def test_data_too_large_to_copy_is_linked_and_must_not_change(run, mine, home, monkeypatch):
    monkeypatch.setattr(snapshot, "LARGEST_COPY", 1000)
    assert (
        run("open('large').read()")[0] == "finished" and (home / "job/project/large").is_symlink()
    )
    (mine / "project/large").write_text("other")
    assert run("open('large').read()", "later")[0] == "failed"


def test_a_snapshot_leaves_out_logs_environments_and_version_control(mine, home, monkeypatch):
    project = mine / "project"
    for name in (
        ".git/HEAD",
        "env/pyvenv.cfg",
        "runs/a/events.out.tfevents.1.h",
        "runs/a/0.monitor.csv",
    ):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    snapshot.take(project, home / "copy", home)
    copied = {Path(top, name).name for top, _, names in os.walk(home / "copy") for name in names}
    assert copied == {"best.zip", "a", "notes.txt", "large"}
    monkeypatch.setattr(snapshot, "MOST_ENTRIES", 5)
    with pytest.raises(snapshot.Refused, match="over 5 files"):
        snapshot.take(project, home / "again", home)


def test_a_long_console_keeps_its_start_and_its_end(tmp_path):
    (path := tmp_path / "console.log").write_text(f"first{'x' * 2 * console.MOST_BYTES}last")
    console.trim(path)
    text = path.read_text()
    assert len(text) < console.MOST_BYTES and text.startswith("first") and text.endswith("last")

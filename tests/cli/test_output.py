"""Saved files are whole or leave the earlier one, and output that fails gets one line."""

import os
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from gammadoctor.model.errors import InputError
from gammadoctor.report.saving import save
from gammadoctor.trials import scripts

resource = pytest.importorskip("resource", reason="needs POSIX files and limits")

COMMAND = [sys.executable, "-m", "gammadoctor"]
ROOM = 200


@contextmanager
def full_disk():
    """Let no file grow past `ROOM` bytes, here or in a child process."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def run(*arguments, unbuffered="", **streams):
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([*COMMAND, *arguments], env=environment, text=True, timeout=60, **streams)


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("earlier")
    return path


@pytest.fixture(params=["plain", "hard link", "unwritable folder", "cannot be renamed over"])
def placed(request, earlier, tmp_path_factory, monkeypatch):
    """An earlier file in each place that is written in its own way."""

    def refuse(*_):
        raise PermissionError

    if request.param == "hard link":
        os.link(earlier, tmp_path_factory.mktemp("links") / "link")
    elif request.param == "cannot be renamed over":
        monkeypatch.setattr(Path, "replace", refuse)
    elif request.param == "unwritable folder":
        earlier.parent.chmod(0o555)
        if os.geteuid() == 0:  # Root may write anywhere.
            monkeypatch.setattr(os, "access", lambda *_: False)
    yield earlier
    earlier.parent.chmod(0o755)


@pytest.mark.parametrize("text", ["", "γ", "a longer text than before\r\n"])
def test_a_file_is_replaced_and_keeps_its_permissions_and_links(placed, text):
    placed.chmod(0o640)
    os.utime(placed, (0, 0))
    links = placed.stat().st_nlink
    save([text], placed)
    assert placed.read_bytes() == text.encode()
    now = placed.stat()
    assert (stat.S_IMODE(now.st_mode), now.st_nlink) == (0o640, links)
    assert now.st_mtime > 0
    assert list(placed.parent.iterdir()) == [placed]


def test_a_full_disk_leaves_the_earlier_file(placed):
    with pytest.raises(InputError, match=r"out\.txt cannot be written \(File too"), full_disk():
        save(["x" * ROOM] * 2, placed)
    assert placed.read_text() == "earlier"
    assert list(placed.parent.iterdir()) == [placed]


def test_an_interrupt_leaves_the_earlier_file(placed):
    def pieces():
        yield "x" * 100_000
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save(pieces(), placed)
    assert placed.read_text() == "earlier"
    assert list(placed.parent.iterdir()) == [placed]


def test_a_failure_while_writing_in_place_is_undone(earlier, monkeypatch):
    os.link(earlier, earlier.with_name("link"))
    failures = [OSError(28, "No space left on device")]

    def fsync(_):
        if failures:
            raise failures.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        save(["a longer text than before"], earlier)
    assert earlier.read_text() == "earlier"


def test_a_new_file_is_whole_or_absent_and_has_the_usual_permissions(earlier):
    new = earlier.with_name("n" * 250)
    with pytest.raises(InputError), full_disk():
        save(["x" * ROOM] * 2, new)
    assert list(earlier.parent.iterdir()) == [earlier]
    save(["new"], new)
    assert new.stat().st_mode == earlier.stat().st_mode


@pytest.mark.parametrize("name", ["out.txt", "absent.txt"])
def test_a_symlink_is_followed(earlier, name):
    link = earlier.with_name("link")
    link.symlink_to(name)
    save(["new"], link)
    assert link.is_symlink()
    assert earlier.with_name(name).read_text() == "new"


def test_a_symlink_to_a_log_is_refused(earlier):
    log = earlier.rename(earlier.with_name("events.out.tfevents.1"))
    earlier.symlink_to(log)
    with pytest.raises(InputError, match="event file"):
        save(["new"], earlier)
    assert log.read_text() == "earlier"


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_file_is_refused(earlier):
    earlier.chmod(0o444)
    with pytest.raises(InputError, match="Permission denied"):
        save(["new"], earlier)
    assert earlier.read_text() == "earlier"


def test_a_named_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        save(["new"], tmp_path / "pipe")
        assert reader.read() == "new"


def test_dev_stdout_is_standard_output(earlier):
    assert run("callback", "--output", "/dev/stdout").stdout == scripts.callback()
    with earlier.open("a") as file:
        run("callback", "--output", "/dev/stdout", stdout=file)
    assert earlier.read_text("utf-8") == "earlier" + scripts.callback()


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("argument", ["callback", "--help"])
def test_standard_output_on_a_full_disk_gets_one_line(earlier, argument, unbuffered):
    with earlier.open("w") as file, full_disk():
        done = run(argument, stdout=file, unbuffered=unbuffered)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert "Standard output cannot be written (File too large)" in line


def test_the_status_tells_when_standard_error_is_full_too(earlier):
    with earlier.open("w") as file, full_disk():
        done = run("callback", stdout=file, stderr=file)
    assert done.returncode == 2


def test_a_reader_that_has_left_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        done = run("callback", stdout=pipe)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<svg")])
def test_a_figure_from_the_window_is_whole_too(request, tmp_path, name, start):
    exporting = pytest.importorskip("gammadoctor.ui.exporting", exc_type=ImportError)
    request.getfixturevalue("qapp")
    path = tmp_path / name
    exporting.save_figure(exporting.Chart("First"), path)
    first = path.read_bytes()
    assert first.startswith(start)
    with pytest.raises(InputError, match="cannot be written"), full_disk():
        exporting.save_figure(exporting.Chart("Second"), path)
    assert path.read_bytes() == first

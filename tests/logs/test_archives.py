"""Archives of logs, and the cache that they are unpacked into."""

import io
import shutil
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from gammadoctor.folders import cache_folder
from gammadoctor.logs import archives
from gammadoctor.logs.loader import load
from gammadoctor.model.errors import InputError
from tests.events import frame, ramp

LOG, NAME = b"".join(map(frame, ramp(range(9)))), "events.out.tfevents.1.host"


@pytest.fixture(autouse=True)
def empty_cache():
    shutil.rmtree(cache_folder() / "archives", ignore_errors=True)


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
            for name, content in members.items():
                file.writestr(name, content)
        return path
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as file:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            file.addfile(info, io.BytesIO(content))
    return path


def cached():
    return [entry for entry in (cache_folder() / "archives").iterdir() if entry.is_dir()]


@pytest.mark.parametrize("name", ["logs.zip", "logs.tar.gz", "logs.tgz", "logs.tar"])
def test_only_what_is_read_is_unpacked(tmp_path, name):
    members = {
        f"a/PPO_1/{NAME}": LOG,
        "a/config.yaml": b"gamma: 0.9",
        "b/monitor.csv": b"r,l,t\n1,5,1\n",
        "video.mp4": b"0",
        "data.csv": b"x,y\n",
        f"v/site-packages/{NAME}": LOG,
    }
    archive = pack(tmp_path / name, members)
    run, table = load([archive])
    assert (run.path, run.points, table.path) == (archive / "a/PPO_1", 9, archive / "b")
    assert run.folder == run.unpacked.top / "a/PPO_1"
    unpacked = {file.name for file in run.unpacked.top.rglob("*") if file.is_file()}
    assert (unpacked, list(tmp_path.iterdir())) == ({NAME, "config.yaml", "monitor.csv"}, [archive])


def test_no_name_or_link_leads_outside(tmp_path):
    bad = [
        f"../../{NAME}",
        f"{tmp_path}/{NAME}",
        f"..\\{NAME}",
        f"C:/{NAME}",
        f"{'x' * 300}/{NAME}",
    ]
    members = {"out": str(tmp_path), f"out/{NAME}": LOG} | dict.fromkeys(bad, LOG)
    archive, problems = pack(tmp_path / "logs.tar", members), []
    (run,) = load([archive], problems.append)
    assert (run.path, list(tmp_path.iterdir())) == (archive / "out", [archive])
    assert "left out 5 of its files" in problems[0]


@pytest.mark.parametrize("name", ["logs.zip", "logs.tgz"])
@pytest.mark.parametrize("limit", ["MOST_MEMBERS", "MOST_UNPACKED_BYTES", "cut"])
def test_a_refused_archive_leaves_nothing(tmp_path, monkeypatch, name, limit):
    archive = pack(tmp_path / name, {f"a/{NAME}": LOG, f"b/{NAME}": LOG})
    if limit == "cut":
        archive.write_bytes(archive.read_bytes()[:150])
    else:
        monkeypatch.setattr(archives, limit, 1)
    with pytest.raises(InputError, match="cannot be opened"):
        list(load([archive]))
    assert cached() == []


def test_a_huge_tar_header_is_refused(tmp_path):
    with pytest.raises(InputError, match="header is too large"):
        list(load([pack(tmp_path / "logs.tgz", {"x" * 3_000_000: b""})]))


def test_readers_share_one_copy_until_the_archive_changes(tmp_path, monkeypatch):
    archive = pack(tmp_path / "logs.zip", {NAME: LOG})
    with ThreadPoolExecutor(4) as pool:
        tops = set(pool.map(lambda _: archives.unpack(archive, lambda *_: True, int), range(8)))
    assert (len(tops), len(cached())) == (1, 1)
    monkeypatch.setattr(archives, "MOST_CACHED_ARCHIVES", 1)
    monkeypatch.setattr(archives, "IN_USE_SECONDS", -1)
    (run,) = load([pack(archive, {f"new/{NAME}": LOG})])
    assert (run.name, len(cached())) == ("new", 1)

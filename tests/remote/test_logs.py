"""Reading logs on a server, through a real sshd."""

import os
import random
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

import gammadoctor
from gammadoctor.folders import resource
from gammadoctor.logs import mirror
from gammadoctor.logs.loader import Logs
from gammadoctor.model.errors import InputError
from gammadoctor.remote import address
from tests import events


def at(path):
    return f"ssh://lab{path}"


def copies(path):
    top = address.place(at(path))
    return sorted(each.relative_to(top).as_posix() for each in top.rglob("*") if each.is_file())


def noisy(steps):
    return [events.scalar("x", step, random.Random(step).random()) for step in steps]


def append(file, more):
    with file.open("ab") as opened:
        opened.write(b"".join(map(events.frame, more)))


def points(logs):
    return {runs[0].name: runs[0].points for runs in logs.refresh()}


def test_a_remote_project_is_diagnosed_as_a_local_one(server, cli, tmp_path):
    project = shutil.copytree(resource("demo"), tmp_path / "实验 é; $(touch ran) 'a'")
    here, there = (cli.json("diagnose", each)["runs"] for each in (project, at(project)))
    assert [each["path"] for each in there] == [at(each["path"]) for each in here]
    for name in ("verdict", "settings", "fixes", "points"):
        assert [each[name] for each in there] == [each[name] for each in here]
    assert not list(server.folder.glob("ran")) and server.connections == 1


def test_only_what_is_read_is_copied(server, tmp_path):
    log = events.write(tmp_path / "runs/a", events.ramp(range(9)))
    events.write(tmp_path / "env/lib", events.ramp(range(9)))
    with zipfile.ZipFile(tmp_path / "runs/model.zip", "w") as model:
        model.writestr("data", '{"gamma": 0.9}')
        model.writestr("policy.pth", os.urandom(3 << 20))
    files = {
        "runs/a/config.yaml": "gamma: 0.9",
        "runs/a/progress.csv": "time/total_timesteps,rollout/ep_rew_mean\n1,2\n",
        "prices.csv": "day,price\n" + "1,2\n" * 10**6,
        "scene-1.json": "{}",
        "video.mp4": "",
        "env/pyvenv.cfg": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = sorted(tmp_path.rglob("*"))
    gammadoctor.read(at(tmp_path))
    assert copies(tmp_path) == [
        "runs/a/config.yaml",
        f"runs/a/{log.name}",
        "runs/a/progress.csv",
        "runs/model.zip",
    ]
    assert zipfile.ZipFile(address.place(at(tmp_path / "runs/model.zip"))).namelist() == ["data"]
    assert server.sent < 50_000 and sorted(tmp_path.rglob("*")) == before


def test_it_follows_new_bytes_and_an_idle_refresh_is_one_round_trip(server, tmp_path):
    file = events.write(tmp_path / "a", noisy(range(20_000)))
    logs = Logs([address.place(at(tmp_path))])
    assert points(logs) == {"a": 20_000} and server.sent > 100_000
    points(logs)
    turns = server.turns
    assert points(logs) == {} and server.turns == turns + 1
    sent = server.sent
    append(file, noisy(range(20_000, 20_010)))
    events.write(tmp_path / "b", noisy(range(5)))
    assert points(logs) == {"a": 20_010, "b": 5} and server.sent < sent + 3000
    shutil.rmtree(tmp_path / "b")
    events.write(tmp_path / "a", noisy(range(7, 30_007)))  # Another log under the same name.
    assert points(logs) == {"a": 30_000} and [each.name for each in logs.gone] == ["b"]
    assert address.place(at(file)).read_bytes() == file.read_bytes()


def test_what_lies_beside_an_address_is_fresh_or_unseen(server, tmp_path):
    log = events.write(tmp_path / "a/logs", events.table(events.healthy_ppo()))

    def gamma(path):
        return gammadoctor.diagnose(at(path))[0].settings["gamma"].value

    (tmp_path / "a/config.yaml").write_text("gamma: 0.3")
    os.utime(tmp_path / "a/config.yaml", (events.EPOCH, events.EPOCH))
    assert (gamma(tmp_path / "a"), gamma(log.parent)) == (0.3, 0.99)
    (tmp_path / "a/config.yaml").rename(log.with_name("config.yaml"))
    assert gamma(log) == 0.3


def test_a_table_that_is_edited_in_the_middle_is_copied_again(server, tmp_path):
    table, rows = tmp_path / "progress.csv", [f"{step},100" for step in range(1, 3000)]
    for best in (100, 999):
        rows[1500] = f"1501,{best}"
        table.write_text("\n".join(["time/total_timesteps,rollout/ep_rew_mean", *rows, ""]))
        assert gammadoctor.read(at(tmp_path))[0].scalars["rollout/ep_rew_mean"].values.max() == best


def test_a_cut_transfer_goes_on_from_where_it_was(server, tmp_path):
    file = events.write(
        tmp_path / "a", [*noisy(range(9)), events.text("t", os.urandom(4 << 20).hex())]
    )
    logs, server.cut_after = Logs([address.place(at(tmp_path))]), 3 << 20
    assert points(logs) == {"a": 9} and "connection to lab was lost" in logs.problems[0]
    assert 0 < address.place(at(file)).stat().st_size < file.stat().st_size
    sent = server.sent
    points(logs)
    assert address.place(at(file)).read_bytes() == file.read_bytes()
    assert logs.problems == [] and server.sent - sent < 3 << 20


def test_a_connection_that_was_dropped_is_made_again_unnoticed(server, tmp_path):
    file = events.write(tmp_path / "a", noisy(range(5)))
    logs = Logs([address.place(at(tmp_path))])
    points(logs)
    server.cut()
    append(file, noisy([5]))
    assert points(logs) == {"a": 6} and logs.problems == []


def test_commands_share_one_connection(server, tmp_path):
    events.write(tmp_path / "a", noisy(range(5)))
    for _ in range(2):
        gammadoctor.read(at(tmp_path))
        mirror.disconnect()
    assert server.connections == 1


def test_a_jump_host_of_the_users_configuration_is_used(server, tmp_path):
    config = server.folder / "config"
    config.write_text(f"Host lab\nProxyJump gate\n{config.read_text()}")
    events.write(tmp_path / "a", noisy(range(5)))
    assert gammadoctor.read(at(tmp_path))[0].points == 5 and server.connections == 2


def refuse_the_key(server):
    (server.folder / "allowed").write_text("")


def forget_the_host(server):
    (server.folder / "known").write_text("")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (refuse_the_key, "refused your key"),
        (lambda server: server.new_key("host"), "host key has changed"),
        (forget_the_host, "host key is not known"),
        (lambda server: setattr(server, "is_away", True), "lab cannot be reached"),
    ],
)
def test_without_the_server_it_says_why_and_shows_its_copy(server, cli, tmp_path, spoil, said):
    for name in "ab":
        events.write(tmp_path / name, events.table(events.healthy_ppo()))
    (first,) = cli.json("diagnose", at(tmp_path / "a"))["runs"]
    spoil(server)
    known = (server.folder / "known").read_text()
    mirror.disconnect()
    server.cut()
    (again,) = cli.json("diagnose", at(tmp_path / "a"))["runs"]
    assert "an earlier copy" in again["notices"].pop(0)["message"] and again == first
    assert said in cli.err and "was copied before" in cli.err
    assert said in cli.refusal("diagnose", at(tmp_path / "b"))
    assert (server.folder / "known").read_text() == known


def test_a_full_disk_loses_nothing(server, cli, tmp_path, monkeypatch):
    file = events.write(tmp_path / "a", noisy(range(100)))
    cli.json("diagnose", at(tmp_path))
    append(file, noisy(range(100, 50_000)))
    words = shlex.join([sys.executable, "-m", "gammadoctor", "export", at(tmp_path)])
    cramped = subprocess.run(f"ulimit -f 1000; {words}", shell=True, capture_output=True, text=True)
    assert "cannot be copied" in cramped.stderr and cramped.stdout.count("\n") > 100
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: type("Usage", (), {"free": 10**6}))
        cli.json("diagnose", at(tmp_path))
        assert "MB free" in cli.err
    assert cli.json("diagnose", at(tmp_path))["runs"][0]["points"] == 50_000


def test_a_folder_that_has_gone_keeps_its_copy(server, cli, tmp_path):
    events.write(tmp_path / "a", noisy(range(5)))
    cli.json("diagnose", at(tmp_path / "a"))
    shutil.rmtree(tmp_path / "a")
    assert cli.json("diagnose", at(tmp_path / "a"))["runs"] and "No such file" in cli.err
    assert "check the path" in cli.refusal("diagnose", at(tmp_path / "b"))
    (tmp_path / "empty").mkdir()
    assert f"No TensorBoard log in {at(tmp_path)}/empty" in cli.refusal(
        "diagnose", at(tmp_path / "empty")
    )


def test_the_home_folder_a_lone_file_and_a_talkative_login(server):
    file = events.write(server.folder / "runs/a", noisy(range(5)))
    (server.folder / ".bashrc").write_text("printf 'Welcome!'")
    (server.folder / "runs/loop").symlink_to("..")
    for path in ("~/runs", f"~/runs/a/{file.name}"):
        assert [run.points for run in gammadoctor.read(f"ssh://lab/{path}")] == [5]


def test_a_name_from_the_server_cannot_write_outside_the_cache(server, cli, tmp_path):
    events.write(tmp_path / "a", noisy(range(5)))
    (tmp_path / "..\\..\\config.yaml").write_text("gamma: 0.5")
    cli.json("diagnose", at(tmp_path))
    assert "left out for its name" in cli.err and len(copies(tmp_path)) == 1
    top = mirror._Mirror(address.parsed(at(tmp_path)))
    assert [top._place(name) for name in ("../x", "/x", "a/../../x", "C:x")] == [None] * 4


def test_a_passphrase_is_asked_for_on_opening_and_never_while_following(
    server, tmp_path, monkeypatch
):
    (server.folder / "allowed").write_text(server.new_key("key", "sesame"))
    asker = tmp_path / "ask"
    asker.write_text(f"#!/bin/sh\necho >>{tmp_path}/asked\necho sesame\n")
    asker.chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(asker))
    events.write(tmp_path / "a", noisy(range(5)))
    logs = Logs([address.place(at(tmp_path))])
    assert points(logs) == {"a": 5}
    server.cut()
    points(logs)
    assert "open it again" in logs.problems[0] and (tmp_path / "asked").read_text() == "\n"


@pytest.mark.parametrize(
    "text",
    [
        "ssh://-oProxyCommand=x/a",
        "ssh://a;b/c",
        "ssh://`x`@b/c",
        "ssh://lab:99999/a",
        "ssh://lab",
        "ssh:///a",
        "ssh://lab/~/../a",
        "ssh://me:secret@lab/a",
    ],
)
def test_what_is_no_address_is_refused(text):
    with pytest.raises(InputError) as refusal:
        address.parsed(text)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "meant", "arguments"),
    [
        ("ssh://me@lab:2222/data/../a b/", "ssh://me@lab:2222/a b", ["-p", "2222", "me@lab"]),
        ("ssh://[::1]/a", "ssh://[::1]/a", ["::1"]),
        ("lab:runs", "ssh://lab/~/runs", ["lab"]),
        (" me@uni.edu@lab:/data ", "ssh://me@uni.edu@lab/data", ["me@uni.edu@lab"]),
    ],
)
def test_an_address_and_its_mirror_name_each_other(typed, meant, arguments):
    found = address.parsed(address.completed(typed))
    assert address.shown(found.mirror) == meant and found.host.arguments == arguments
    assert address.as_given(f"See {found.mirror}.").replace("\\", "/") == f"See {meant}."

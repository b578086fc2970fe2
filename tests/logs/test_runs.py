"""Files to runs: restarts, attempts, sub-folders and odd folders."""

import os

import pytest

import gammadoctor
from gammadoctor.logs.loader import Logs, load
from tests.events import EPOCH, frame, hparams, ramp, scalar, write

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def steps(run, tag="x"):
    return run.scalars[tag].steps.tolist()


def test_a_resume_from_an_earlier_step_supersedes_but_keeps_the_old_branch(tmp_path):
    write(tmp_path, ramp(range(10, 151, 10), value=1))
    write(tmp_path, ramp(range(110, 201, 10), value=2, time=EPOCH + 99), 1)
    (run,) = gammadoctor.read(tmp_path)
    assert (steps(run), run.points) == (list(range(10, 201, 10)), 25)
    assert run.scalars["x"].values.tolist() == [1] * 10 + [2] * 10
    assert run.restarts == {"x": [110]}
    assert run.abandoned["x"][0].steps.tolist() == [110, 120, 130, 140, 150]


def test_files_that_start_over_are_separate_attempts(tmp_path):
    for number, first in enumerate((10, 12, 9)):
        write(
            tmp_path, ramp(range(first, 300 - 100 * number, 10), time=EPOCH + 100 * number), number
        )
    assert [(run.attempt, run.points) for run in gammadoctor.read(tmp_path)] == [
        (1, 29),
        (2, 19),
        (3, 10),
    ]


def test_one_file_that_starts_over_is_two_attempts(tmp_path):
    write(tmp_path, ramp([*range(0, 500, 10)] * 2, time=EPOCH))
    assert [run.points for run in gammadoctor.read(tmp_path)] == [50, 50]


def test_an_older_attempt_is_resumed_after_a_false_start(tmp_path):
    for number, span in enumerate((range(0, 1000, 10), range(0, 30, 10), range(1000, 2000, 10))):
        write(tmp_path, ramp(span, time=EPOCH + 1000 * number), number)
    assert [run.points for run in gammadoctor.read(tmp_path)] == [200, 3]


def test_equal_and_slightly_disordered_steps_are_all_kept(tmp_path):
    logged = [step + shift for step in range(100, 2000, 100) for shift in (0, 0, 30, -20)]
    write(tmp_path, ramp(logged[:39], time=EPOCH))
    write(tmp_path, ramp(logged[39:], time=EPOCH + 99), 1)
    (run,) = gammadoctor.read(tmp_path)
    assert (steps(run), run.restarts, run.notices) == (sorted(logged), {}, ())


def test_concurrent_writers_of_different_tags_are_one_run(tmp_path):
    write(tmp_path, ramp(range(100), "train", time=EPOCH))
    write(tmp_path, ramp(range(0, 100, 10), "eval", time=EPOCH + 1), 1)
    (run,) = gammadoctor.read(tmp_path)
    assert (sorted(run.scalars), run.points) == (["eval", "train"], 110)


def test_a_writer_that_joins_a_live_one_supersedes_nothing(tmp_path):
    write(tmp_path, ramp(range(0, 1000, 10), time=EPOCH))
    write(tmp_path, ramp(range(505, 900, 10), time=EPOCH + 50), 1)
    (run,) = gammadoctor.read(tmp_path)
    assert (len(steps(run)), run.abandoned) == (140, {})


def test_add_scalars_and_add_hparams_folders_belong_to_their_parent(tmp_path):
    write(tmp_path, ramp(range(5), "score"))
    write(tmp_path / "loss_all_actor", ramp(range(5), "loss/all"))
    write(tmp_path / "loss/all/critic", ramp(range(5), "loss/all"))
    write(tmp_path / "17.5", [hparams(gamma=0.9), scalar("score", 0, 99)])
    write(tmp_path / "another", ramp(range(5), "loss/all"))
    another, run = gammadoctor.read(tmp_path)
    assert another.name == "another"
    assert sorted(run.scalars) == [
        "hparams/17.5/score",
        "loss/all/actor",
        "loss/all/critic",
        "score",
    ]
    assert (run.hparams, steps(run, "score")) == ({"gamma": 0.9}, [0, 1, 2, 3, 4])


def test_odd_names_hidden_folders_and_look_alikes(tmp_path):
    folder = tmp_path / "实验 é" / "run[1]" / ".summary"
    log = write(folder, ramp(range(9))).rename(folder / "events.out.tfevents.1.机器")
    (folder / f"{log.name}.meta").write_text("fileFormatVersion: 2\nguid: 0123456789\n")
    (folder / "events.out.tfevents.2.empty").touch()
    (folder / f".{log.name}.rsync").write_bytes(log.read_bytes())
    (run,) = gammadoctor.read(tmp_path)
    assert (run.points, run.notices, run.name) == (9, (), "run[1]/.summary")


@posix
def test_loops_broken_links_and_pipes(tmp_path):
    write(tmp_path / "run", ramp(range(9)))
    (tmp_path / "run/up").symlink_to(tmp_path)
    (tmp_path / "latest").symlink_to("run")
    (tmp_path / "self").symlink_to("self")
    (tmp_path / "run/events.out.tfevents.gone").symlink_to("nowhere")
    os.mkfifo(tmp_path / "run/events.out.tfevents.pipe")
    problems = []
    assert [run.name for run in load([tmp_path], problems.append)] == ["run"]
    assert len(problems) == 2


def test_a_refresh_yields_only_what_changed(tmp_path):
    log = write(tmp_path / "a", ramp(range(5)))
    write(tmp_path / "b", ramp(range(5)))
    logs = Logs([tmp_path])
    assert (len(list(logs.refresh())), list(logs.refresh())) == (2, [])
    copy = tmp_path / "copy"  # As a sync tool does it.
    copy.write_bytes(log.read_bytes() + frame(scalar("x", 5, 5)))
    copy.replace(log)
    write(tmp_path / "c", ramp(range(2)))
    assert [(run.name, run.points) for runs in logs.refresh() for run in runs] == [
        ("a", 6),
        ("c", 2),
    ]


def test_a_host_that_is_named_like_an_archive(tmp_path):
    write(tmp_path, ramp(range(5))).rename(tmp_path / "events.out.tfevents.1700000000.xz")
    (tmp_path / "events.out.tfevents.1700000000.host.xz").write_bytes(b"\xfd7zXZ")
    (run,) = load([tmp_path])
    assert (run.points, run.notices) == (5, ())

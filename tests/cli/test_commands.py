"""`diagnose`, `export` and starting the window, as scripts see them."""

import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import gammadoctor
from gammadoctor import preferences
from gammadoctor.folders import resource
from gammadoctor.model.errors import InputError
from gammadoctor.report.formats import FORMATS
from tests.events import EPOCH, frame, healthy_ppo, ramp, scalar, table, write

DEMO = resource("demo")
COMMAND = [sys.executable, "-m", "gammadoctor"]


def test_the_json_of_a_run(cli):
    result = cli.json("diagnose", DEMO / "cartpole-learning-rate")
    (run,) = result["runs"]
    assert (result["schema"], run["attempt"], run["points"], run["notices"]) == (1, 1, 699, [])
    assert run["gamma"] == {"value": 0.99, "source": "settings.json"}
    assert (run["outcome"], run["severity"], run["cause"]) == (
        "collapsed",
        "critical",
        "update_too_large",
    )
    assert [each["check"] for each in run["checklist"]] == [
        "explained_variance",
        "value_loss",
        "entropy",
        "gradient_norm",
    ]
    assert run["checklist"][3]["status"] == "not_logged"
    assert (run["fixes"][0]["changes"], run["fixes"][0]["changes_objective"]) == (
        {"learning_rate": 3e-4},
        False,
    )


@pytest.mark.parametrize(
    ("run", "level", "status"),
    [
        ("cartpole-healthy", "warning", 0),
        ("mountaincar", "warning", 1),
        ("mountaincar", "critical", 0),
        ("cartpole-learning-rate", "warning", 1),
    ],
)
def test_fail_on(cli, run, level, status):
    assert run in cli("diagnose", DEMO / run, "--fail-on", level)
    assert cli.status == status


def test_unusable_input_gets_one_line_and_loses_nothing(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    (notes := tmp_path / "notes.txt").write_text("not a log, but long enough to hold a header")
    log = write(tmp_path / "run", ramp(range(3)))
    for arguments, why in (
        (["diagnose", tmp_path / "missing", "--output", notes], "check the path"),
        (["export", tmp_path / "empty", "--output", notes], "No TensorBoard log"),
        (["diagnose", notes], "Is it a TensorBoard log?"),
        (["diagnose", log, "--gamma", "1.2"], "between 0 and 1"),
        (["diagnose", log, "--map", "return=nope"], "No run has the tag"),
        (["diagnose", log, "--map", "nope=x"], "not a signal"),
        (["export", log, "--output", log], "named like an event file"),
        (["export", log, "--output", tmp_path], "cannot be written"),
        (["diagnose"], "--help"),
        (["diagnoze"], "neither a command nor a path"),
    ):
        assert why in cli.refusal(*arguments)
        assert cli.err.count("\n") == 1
    assert notes.read_text().startswith("not a log")


def test_export_has_every_point_with_the_abandoned_marked(cli, tmp_path):
    write(tmp_path, ramp(range(10, 151, 10), value=np.nan))
    write(tmp_path, ramp(range(110, 201, 10), time=EPOCH + 99), 1)
    rows = list(csv.DictReader(io.StringIO(cli("export", tmp_path))))
    assert (len(rows), sum(row["superseded"] == "1" for row in rows)) == (25, 5)
    assert rows[0] == {
        "run": str(tmp_path),
        "tag": "x",
        "step": "10",
        "wall_time": "1700000000.01",
        "value": "nan",
        "attempt": "1",
        "superseded": "0",
    }


def test_watch_reports_a_change_of_verdict(tmp_path):
    log = write(tmp_path, table(healthy_ppo()))
    command = [
        *COMMAND,
        "diagnose",
        tmp_path,
        "--watch",
        "0.1",
        "--format",
        "json",
        "--fail-on",
        "critical",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["runs"][0]["outcome"] == "learned"
            with log.open("ab") as file:
                file.write(frame(scalar("train/value_loss", 200_000, np.nan)))
            assert process.wait(30) == 1
        finally:
            process.kill()
        assert json.loads(process.stdout.readline())["runs"][0]["outcome"] == "non_finite"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
@pytest.mark.parametrize("display", [{}, {"DISPLAY": ":4321"}])
def test_without_a_display_it_points_to_diagnose(display):
    rest = {
        k: v
        for k, v in os.environ.items()
        if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    done = subprocess.run(
        [*COMMAND, "--demo"], env=rest | display, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 2
    assert "gammadoctor diagnose" in done.stderr and "Traceback" not in done.stderr


def test_without_qts_libraries_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gammadoctor.ui.app", None)
    assert "libegl1" in cli.refusal("--demo")


def test_the_api_needs_neither_qt_nor_torch_and_caches_outside_the_install(home):
    code = (
        "import sys, gammadoctor; gammadoctor.diagnose(sys.argv[1]); print(*{m.split('.')[0] for "
        "m in sys.modules})"
    )
    modules = subprocess.run(
        [sys.executable, "-c", code, DEMO], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "numba" in modules and not {"PySide6", "pyqtgraph", "torch", "gymnasium"} & set(modules)
    assert any((home / "cache/numba").glob("*/scanner.scan*"))


@pytest.mark.parametrize("content", ['{"version": 2, "theme": "x"}', "{broken"])
def test_preferences_that_cannot_be_understood_are_never_overwritten(home, content):
    (home / "preferences.json").write_text(content)
    assert preferences.read() == {}
    with pytest.raises(InputError):
        preferences.write("theme", "dark")
    assert (home / "preferences.json").read_text() == content


def test_a_large_sweep_reads_the_same_on_several_cores(tmp_path):
    for number in range(130):
        write(tmp_path / f"run{number}", table({"reward": np.arange(12.0) * (number % 3)}))
        write(tmp_path / f"run{number}/reward_best", table({"reward": np.ones(3)}))
    command = [sys.executable, "-m", "gammadoctor", "diagnose", tmp_path, "--format", "json"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed == FORMATS["json"](gammadoctor.diagnose(tmp_path))
    assert len(json.loads(printed)["runs"]) == 130

"""A trial of the user's own script, from the verdict and back to it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from gammadoctor.jobs import store
from tests.ui.conftest import SLOW_MS
from tests.ui.test_pages import retype


@pytest.fixture
def open_form(tmp_path, drop):
    project = tmp_path / "project"
    shutil.copytree(Path(__file__).parents[1] / "training/projects/bandit", project)
    (project / "flags.py").rename(project / "train.py")
    subprocess.run([sys.executable, "train.py", "--seed=9"], cwd=project, check=True)
    verdict = drop(project / "logs").diagnosis.verdict

    def opened():
        verdict.fix.launch_wanted.emit("cure")
        return QApplication.activeModalWidget()

    return opened


def test_the_script_is_proposed_tried_and_remembered(window, open_form, qtbot):
    form = open_form()
    assert form.command.command.text() == "python train.py" and not store.ids()
    form.where.set_interpreter(sys.executable)
    retype(qtbot, form.command.command, "python train.py --pause 0")
    retype(qtbot, form.own, "learning_rate=0.05")
    with qtbot.waitSignal(form.launched, timeout=SLOW_MS):
        form.start.click()
    detail = window.jobs.detail
    qtbot.waitUntil(lambda: "Improved" in detail.headline.text(), timeout=SLOW_MS)
    assert "reproduces project/logs" in detail.remarks.text()
    assert detail.code.toPlainText().endswith("train.py --pause 0 --lr=0.05")
    assert detail.figure.plot.chart.lines[-1].label == "your run, project/logs"
    window.show_page("Runs")
    qtbot.waitUntil(
        lambda: "Improved" in window.runs.diagnosis.verdict.trial.text(), timeout=SLOW_MS
    )
    again = open_form()
    assert again.command.command.text() == "python train.py --pause 0"
    again.reject()


def test_cancelling_while_it_is_checked_starts_nothing(open_form, qtbot, home):
    form = open_form()
    form.where.set_interpreter(sys.executable)
    form.start.click()
    qtbot.waitUntil(lambda: any(home.glob("jobs/*/rehearsal")), timeout=SLOW_MS)
    form.reject()
    qtbot.waitUntil(lambda: not any(home.glob("jobs/2*")), timeout=SLOW_MS)


def test_a_fix_is_found_from_a_run_that_learned(window, open_form, qtbot):
    bar = window.runs.diagnosis.verdict.fix
    assert bar.search.isVisible() and bar.search.objectName() == "primary"
    bar.search.click()
    form = QApplication.activeModalWidget()
    form.where.set_interpreter(sys.executable)
    retype(qtbot, form.command.command, "python train.py --lr 0.001")
    retype(qtbot, form.budget, "6")
    assert "6 runs" in form.cost.text()
    with qtbot.waitSignal(form.launched, timeout=SLOW_MS):
        form.start.click()
    detail = window.jobs.detail
    qtbot.waitUntil(lambda: "Training" in detail.remarks.text(), timeout=SLOW_MS)
    assert detail.tabs.currentWidget() is detail.tried
    qtbot.waitUntil(
        lambda: "Improved: with learning_rate" in detail.headline.text(), timeout=SLOW_MS
    )
    assert "--lr 0.00" in detail.code.toPlainText() and detail.tried.rowCount() > 3


def test_the_horizon_page_leads_to_a_sweep_of_the_open_run(window, open_form):
    window.show_page("Horizon")
    window.horizon.sweep.click()
    form = QApplication.activeModalWidget()
    request = form.request()
    assert (request.kind, request.gammas, request.command[-1]) == ("sweep", [], "train.py")
    assert "up to 7 gammas" in form.cost.text()
    form.reject()

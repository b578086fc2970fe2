"""The probe, horizon and jobs pages."""

import os
import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from gammadoctor.folders import resource
from gammadoctor.jobs.probing import running
from gammadoctor.ui.environment_form import pairs
from gammadoctor.ui.jobs.launch import LaunchDialog
from gammadoctor.ui.kit.notify import notify
from gammadoctor.ui.main_window import MainWindow
from tests.environments import FILE
from tests.probe.tasks import FILE as TASKS
from tests.probe.test_commands import OWN_LOOP
from tests.ui.conftest import SLOW_MS


def retype(qtbot, edit, text):
    edit.selectAll()
    qtbot.keyClicks(edit, text)


def probed(window, qtbot, name, kwargs=""):
    window.welcome.probe.click()
    page = window.probe
    page.setup.where.name.setEditText(name)
    page.setup.where.kwargs.setText(kwargs)
    page.setup.start.click()
    qtbot.waitUntil(lambda: not page.playing.busy, timeout=SLOW_MS)
    return page


def test_the_slider_judges_the_same_recording_again(window, qtbot, monkeypatch):
    results = probed(window, qtbot, "Pendulum-v1").results
    assert "too large" in results.headline.text() and results.fix.isVisible()
    monkeypatch.setattr(running, "record", None)
    results.gamma.slider.setValue(100)
    assert (results.verdict.gamma, results.verdict.cause, results.gamma.seconds.text()) == (
        0.9,
        None,
        "0.5",
    )
    assert results.figures[1].plot.chart.lines[0].label.startswith("mean -5")


def test_the_plots_show_the_chosen_policy_and_its_reward_terms(window, qtbot):
    results = probed(window, qtbot, f"{TASKS}:Tank").results
    before = results.figures[2].plot.chart.lines[0].label
    qtbot.keyClick(results.policy, Qt.Key.Key_Down)
    assert results.policy.currentText() == "do nothing"
    assert results.figures[2].plot.chart.lines[0].label != before
    assert "wear_cost" in [each.label for each in results.figures[1].plot.chart.lines]
    assert "episodes of “do nothing”" in results.details.toPlainText()
    results.view.setCurrentIndex(1)
    assert results.figures[0].plot.chart.title == "Size of the value targets"


def test_a_command_is_probed_for_the_open_run_and_swept(window, drop, qtbot, tmp_path):
    project = shutil.copytree(resource("demo") / "pendulum-gamma-0.3", tmp_path / "runs/a").parents[
        1
    ]
    (project / "train.py").write_text(OWN_LOOP)
    drop(project / "runs")
    window.show_page("Probe")
    setup = window.probe.setup
    setup.of_run.click()
    assert setup.command.command.text() == "python train.py" and setup.command.command.isVisible()
    setup.start.click()
    qtbot.waitUntil(lambda: not window.probe.playing.busy, timeout=SLOW_MS)
    assert "Tank at γ 0.3: observations share one array" in window.probe.results.headline.text()

    def findings():
        return [each.id for each in window.runs.selected()[0].diagnosis.findings]

    qtbot.waitUntil(lambda: "observation_aliased" in findings(), timeout=SLOW_MS)
    window.probe.results.sweep.click()
    request = window.findChild(LaunchDialog).request()
    assert (request.kind, request.command, request.gammas) == ("sweep", ["python", "train.py"], [])


def test_a_crash_is_explained_and_its_episodes_are_shown(window, qtbot):
    page = probed(window, qtbot, f"{FILE}:Toy", "fault='raise', from_seed=9")
    assert "the arm broke" in page.setup.status.text()
    assert page.results.isVisible() and page.traceback.isVisible()


def test_arguments_as_they_are_typed():
    assert pairs('a=1, b = [2, 3] c="x, y=z"\nd=e') == [
        ("a", "1"),
        ("b", "[2, 3]"),
        ("c", '"x, y=z"'),
        ("d", "e"),
    ]


def test_gamma_and_the_horizon_set_each_other(window, drop, qtbot):
    drop(resource("demo") / "pendulum-gamma-0.3")
    window.show_page("Horizon")
    page, control = window.horizon, window.horizon.gamma
    assert (control.value, page.figure.plot.chart.marks[0]) == (0.3, (200, "episode ends"))
    retype(qtbot, control.steps, "20")
    assert (control.gamma.text(), control.seconds.text()) == ("0.95", "0.4")
    retype(qtbot, control.seconds, "2")
    assert control.gamma.text() == "0.99"
    retype(qtbot, control.gamma, "1.2")
    assert "between 0 and 1" in control.problem.text()
    retype(qtbot, page.fields["delay"], "1,000")
    assert "0.9977" in page.answer.text()


def test_the_reward_design_check(window, qtbot):
    window.show_page("Horizon")
    contest = window.horizon.contest
    qtbot.waitUntil(lambda: "Below γ 0.8706" in contest.answer.text())
    for text, said in (
        ("a\tb\n1\t0\n0\t2\n", "Above γ 0.5, “b” wins"),
        ("1, x\n2", "not a reward"),
    ):
        contest.text.setPlainText(text)
        qtbot.waitUntil(lambda said=said: said in contest.answer.text())


@pytest.mark.trains
def test_a_trial_from_the_verdict_outlives_the_window(window, drop, qtbot, saved_in):
    qtbot.mouseClick(
        drop(resource("demo") / "cartpole-learning-rate").diagnosis.verdict.fix.test,
        Qt.MouseButton.LeftButton,
    )
    form = QApplication.activeModalWidget()
    assert form.where.name.currentText() == "CartPole-v1"
    assert form.fixes.item(0).text() == "smaller_updates: learning_rate 0.1 → 3e-4"
    assert [form.fixes.item(n).checkState() for n in range(2)] == [Qt.CheckState.Checked] * 2
    form.fixes.item(1).setCheckState(Qt.CheckState.Unchecked)
    retype(qtbot, form.steps, "lots")
    form.start.click()
    assert "whole number" in form.message.text()
    retype(qtbot, form.steps, "4k")
    with qtbot.waitSignal(form.launched, timeout=SLOW_MS):
        form.start.click()
    qtbot.waitUntil(window.strip.isVisible, timeout=SLOW_MS)
    window.close()

    again = MainWindow()
    again.show()
    again.show_page("Jobs")
    detail = again.jobs.detail
    qtbot.waitUntil(
        lambda: detail.arms.rowCount() == 2 and "Finished" in detail.console.toPlainText(),
        timeout=2 * SLOW_MS,
    )
    assert [line.label for line in detail.figure.plot.chart.lines] == [
        "baseline",
        "smaller_updates",
        "your run, cartpole-learning-rate",
    ]
    again.jobs.script.click()
    assert "'n_envs': 8" in (saved_in / "train.py").read_text("utf-8")
    again.close()
    qtbot.waitUntil(lambda: not again.monitor.looking.busy)
    again.deleteLater()


@pytest.mark.skipif(os.name != "posix", reason="stands a shell script in for notify-send")
def test_a_notification_passes_its_text_as_text(window, qtbot, tmp_path, monkeypatch):
    program, heard = tmp_path / "notify-send", tmp_path / "heard"
    program.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > '{heard}'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    notify(window, "-title", "<b>$(run)</b>")
    qtbot.waitUntil(lambda: heard.exists() and heard.read_text().count("\n") == 4)
    assert heard.read_text().splitlines()[1:] == ["--", "-title", "&lt;b&gt;$(run)&lt;/b&gt;"]

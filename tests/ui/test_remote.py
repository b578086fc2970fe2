"""Opening logs on a server from the window."""

import os
import sys

from PySide6.QtWidgets import QInputDialog, QLineEdit

from gammadoctor import preferences
from gammadoctor.trials.request import Request
from gammadoctor.ui.askpass import Question
from gammadoctor.ui.jobs.launch import LaunchDialog
from tests import events
from tests.ui.conftest import SLOW_MS


def opened(window, qtbot, typed):
    window.welcome.server.click()
    dialog = window.findChildren(QInputDialog)[-1]
    dialog.setTextValue(typed)
    dialog.accept()
    qtbot.waitUntil(lambda: not window.desk.opening, timeout=SLOW_MS)


def test_a_remote_folder_is_opened_followed_and_remembered(server, window, qtbot):
    events.write(server.folder / "runs/a", events.table(events.healthy_ppo()))
    opened(window, qtbot, "lab:runs")
    assert preferences.recent("recent") == ["ssh://lab/~/runs"]
    events.write(server.folder / "runs/b", events.table(events.healthy_ppo(rows=50)))
    qtbot.waitUntil(lambda: len(window.runs.table.rows) == 2, timeout=SLOW_MS)
    assert sorted(each.name for each in window.runs.table.rows) == ["a", "b"]


def test_a_changed_host_key_is_said_in_the_window(server, window, qtbot):
    server.new_key("host")
    with qtbot.waitSignal(window.desk.problems, timeout=SLOW_MS) as told:
        opened(window, qtbot, "ssh://lab/data")
    assert "host key has changed" in told.args[0][0] and not window.desk.has_runs


def test_the_launch_form_lists_the_servers_pythons_and_sends_the_job_there(server, window, qtbot):
    python = server.folder / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.symlink_to(os.path.realpath(sys.executable))
    window.launch(Request(environment="CartPole-v1"))
    dialog = window.findChild(LaunchDialog)
    dialog.where.host.setText("lab")
    dialog.where.host.editingFinished.emit()
    qtbot.waitUntil(lambda: f"{python} needs" in dialog.trainer.status.text(), timeout=SLOW_MS)
    assert (dialog.request().host, dialog.request().python) == ("lab", str(python))
    assert dialog.trainer.slurm.isEnabled() and not dialog.trainer.create.isVisible()
    dialog.reject()


def test_only_a_secret_is_hidden_as_it_is_typed(qtbot):
    prompts = "Verification code:", "Are you sure you want to continue connecting (yes/no)?"
    questions = [Question(each) for each in prompts]
    modes = [each.answer.echoMode() for each in questions]
    assert modes == [QLineEdit.EchoMode.Password, QLineEdit.EchoMode.Normal]

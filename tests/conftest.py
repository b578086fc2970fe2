"""Keeps tests out of the user's data, seeds property tests, and loads Qt if it can start."""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gammadoctor.cli.main import main
from gammadoctor.ui.requirements import INSTALL

_SESSION_HOME = tempfile.TemporaryDirectory(prefix="gammadoctor-tests-")
os.environ["GAMMADOCTOR_HOME"] = _SESSION_HOME.name
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["PYTEST_QT_API"] = "pyside6"
os.environ.pop("GAMMADOCTOR_PYTHON", None)

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

QT_STARTS = not subprocess.run(
    [sys.executable, "-c", "import PySide6.QtWidgets"], capture_output=True
).returncode
pytest_plugins = ["pytestqt.plugin"] if QT_STARTS else []
collect_ignore = [] if QT_STARTS else ["ui"]


def pytest_configure(config):
    config.addinivalue_line("markers", "trains: needs the train extra")


def pytest_unconfigure():
    _SESSION_HOME.cleanup()


def pytest_terminal_summary(terminalreporter):
    if not QT_STARTS:
        terminalreporter.write_line(f"Qt cannot load, so the window was not tested. {INSTALL}")


def pytest_runtest_setup(item):
    if item.get_closest_marker("trains") and not find_spec("stable_baselines3"):
        pytest.skip("needs the train extra")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A data folder for each test. Compiled code is shared, where links can be made."""
    folder, cache = tmp_path_factory.mktemp("home"), Path(_SESSION_HOME.name, "cache")
    cache.mkdir(exist_ok=True)
    if os.name == "posix":
        (folder / "cache").symlink_to(cache)
    monkeypatch.setenv("GAMMADOCTOR_HOME", str(folder))
    return folder


@pytest.fixture
def tmp_path(tmp_path):
    """A folder in a project of its own, as a run's files are looked for all over its project."""
    (tmp_path / ".git").mkdir()
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


class Command:
    """Runs the command line in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        self.status = main([str(each) for each in arguments])
        self.out, self.err = self._capsys.readouterr()
        return self.out

    def json(self, *arguments, status=0):
        text = self(*arguments, "--format", "json")
        assert self.status == status, self.err + text
        return json.loads(text, parse_constant=pytest.fail)

    def refusal(self, *arguments):
        """The one line that unusable input must get."""
        assert self(*arguments) == ""
        assert self.status == 2
        assert "Traceback (most" not in self.err.splitlines()[-1]
        return self.err.splitlines()[-1]


@pytest.fixture
def cli(capsys):
    return Command(capsys)


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    """An sshd that ssh://lab reaches."""
    from gammadoctor.logs import mirror
    from gammadoctor.runtime import server as servers
    from tests.remote.server import SSHD, Server

    if not os.path.exists(SSHD):
        pytest.skip("needs OpenSSH's server")
    started = Server(tmp_path_factory.mktemp("server"))
    monkeypatch.setenv("GAMMADOCTOR_SSH", started.command)
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")  # Never the terminal of whoever tests.
    monkeypatch.setenv("SSH_ASKPASS", "false")
    monkeypatch.setattr("gammadoctor.remote.ssh.FIRST_RETRY_SECONDS", 0)
    yield started
    mirror.disconnect()
    servers.named("lab").disconnect()
    servers.named.cache_clear()
    started.close()
